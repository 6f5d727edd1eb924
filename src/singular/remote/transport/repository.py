"""A remote git repository, of which only what is asked for is fetched. Nothing is checked out, so no filter runs."""

from __future__ import annotations

import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from singular.remote.budget import NetworkBudget
from singular.remote.failures import BROKEN, UnavailableError
from singular.remote.records import GITHUB
from singular.remote.transport.git_process import MAX_FETCH_BYTES, MAX_SILENCE_SECONDS, Git, other_hash_error
from singular.system.errors import SingularError
from singular.trust.references import HEAD, is_commit

_ALL_REFS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# A repository on this machine is served by our own git, which then has to be told to send parts.
_LOCAL_SERVER = "-c uploadpack.allowFilter=true -c uploadpack.allowAnySHA1InWant=true upload-pack"
_SSH_OPTIONS = f"-o BatchMode=yes -o ConnectTimeout={MAX_SILENCE_SECONDS}"
_NO_BRANCH = (
    "a commit needs 40 digits, and a page's #anchor has to be left out; "
    "to leave a branch that is gone, pass --update with a `tree/HEAD/…` URL"
)


class Entry(NamedTuple):
    mode: int
    blob: str


class _OpenRepositories(dict[tuple[str, bool], "Repository"]):
    """The repositories that a command has connected to, by URL and by whether they got credentials."""


def open_repository(network: NetworkBudget, url: str, *, registered: bool) -> Repository:
    opened = network.shared(_OpenRepositories)
    if (url, registered) not in opened:
        opened[url, registered] = Repository(network, url, registered)
    return opened[url, registered]


class Repository:
    def __init__(self, network: NetworkBudget, url: str, registered: bool) -> None:
        self._network, self._registered = network, registered
        self.name = url.removeprefix(GITHUB)
        if not os.path.isabs(url):
            network.require_network(self.name)
        base = network.environment.test_overrides.get("SINGULAR_GIT_BASE")
        self._url = _join_ignoring_case(base, self.name.split("/")) if base and url.startswith(GITHUB) else url
        self._git = self._connect()
        self._trees: dict[str, dict[str, Entry]] = {}
        self._sizes: dict[str, int] = {}
        self._failure: UnavailableError | None = None

    def _connect(self) -> Git:
        git = Git(self._network, self.name, credentials=self._registered)
        git.configure(f"remote.origin.url={self._url}")
        target = git.run("ls-remote", "--get-url", "origin").decode("utf-8", "replace").strip()
        if os.path.isabs(target) or target.startswith("file://"):
            git.configure(f"remote.origin.uploadpack={shlex.quote(git.program)} {_LOCAL_SERVER}")
            return git
        self._network.require_network(self.name)
        if not target.startswith(("http://", "https://")) and b"core.sshcommand" not in git.run("config", "--list"):
            # Git for Windows brings its own, and puts it first on the PATH that it was given.
            ssh = "ssh" if sys.platform == "win32" else shlex.quote(git.require_program("ssh"))
            git.configure(f"core.sshCommand={ssh} {_SSH_OPTIONS}")
        return git

    def _list_refs(self, *arguments: str) -> str:
        """Run `git ls-remote`. Every use starts here, so a failure is remembered and not waited for again."""
        if self._failure:
            raise self._failure
        try:
            listing = self._git.run("ls-remote", *arguments).decode("utf-8", "replace")
        except UnavailableError as error:
            self._failure = error
            raise
        if re.search(r"^[0-9a-f]{64}\t", listing, re.M):
            raise other_hash_error(self.name)
        return listing

    @cached_property
    def head(self) -> tuple[str, str]:
        """The default branch, and its commit."""
        listing = self._list_refs("--symref", "origin", "HEAD")
        branch = re.search(r"^ref: refs/heads/(\S+)\tHEAD$", listing, re.M)
        if commit := re.search(r"^([0-9a-f]{40})\tHEAD$", listing, re.M):
            return branch[1] if branch else "", commit[1]
        raise SingularError(f"{self.name} is empty, or has no default branch")

    @cached_property
    def _refs(self) -> list[tuple[str, str, str]]:
        """Commit, "heads" or "tags", and name. An annotated tag's commit follows the line of the tag itself."""
        listing = self._list_refs("--heads", "--tags", "origin")
        return re.findall(r"^([0-9a-f]{40})\trefs/(heads|tags)/([^\s^]+)(?:\^\{\})?$", listing, re.M)

    @cached_property
    def tips(self) -> dict[str, str]:
        """The commit of each branch and tag. A branch hides a tag of the same name."""
        return {name: commit for wanted in ("tags", "heads") for commit, kind, name in self._refs if kind == wanted}

    def is_tag(self, name: str) -> bool:
        return bool(name) and {kind for _, kind, other in self._refs if other == name} == {"tags"}

    @cached_property
    def _history(self) -> set[str]:
        # In a repository of its own, or git would later think that it has the files of these commits too.
        git = self._connect()
        _fetch(git, _ALL_REFS, [["--filter=tree:0"], ["--filter=blob:none"], []])
        return set(git.run("rev-list", "--branches", "--tags").decode().split())

    def require_reachable(self, commit: str) -> None:
        """Refuse a commit outside the repository's history: GitHub serves those of forks under the parent's name."""
        if commit not in self.tips.values() and not (self.tips and commit in self._history):
            raise SingularError(
                f"refused commit {commit}: it is not reachable from any branch or tag of {self.name}",
                "it may belong to a fork or a pull request; use a commit from the repository's own history",
            )

    def locate(self, place: str, *, is_ref: bool) -> tuple[str, str, str]:
        """Split a URL's `branch/path` into branch ("" for the default), commit and path. `is_ref` means no path."""
        parts = [place] if is_ref else place.split("/")
        if is_commit(parts[0].lower()):
            self.require_reachable(parts[0].lower())
            return "", parts[0].lower(), "/".join(parts[1:])
        for length in [1] if parts[0] == HEAD else range(len(parts), 0, -1):
            branch, path = "/".join(parts[:length]), "/".join(parts[length:])
            if branch in (HEAD, self.head[0]):
                return "", self.head[1], path
            if branch in self.tips:
                return branch, self.tips[branch], path
        raise SingularError(f'the branch or tag "{parts[0]}" was not found in {self.name}', _NO_BRANCH)

    def tree(self, commit: str) -> dict[str, Entry]:
        """Every path at `commit`, without the files' contents where the server can leave them out."""
        if commit not in self._trees:
            self._fetch_objects([commit], [["--depth=1", "--filter=blob:none"], ["--depth=1"]])
            entries: dict[str, Entry] = {}
            for line in self._git.run("ls-tree", "-r", "-z", commit).split(b"\0")[:-1]:
                details, _, path = line.decode("utf-8", "replace").partition("\t")
                mode, _, blob = details.split()
                entries[path] = Entry(int(mode, 8), blob)
            self._trees[commit] = entries
        return self._trees[commit]

    def sizes(self, blobs: Iterable[str], limit: int = MAX_FETCH_BYTES) -> dict[str, int]:
        """Fetch these blobs, in one request of at most `limit` bytes, and give their sizes."""
        wanted = set(blobs)
        if missing := wanted.difference(self._sizes):
            self._fetch_objects(sorted(missing), [["--filter=blob:none"]], limit)
        if not wanted.issubset(self._sizes):
            raise UnavailableError(BROKEN, self.name, "(it did not send the files that were asked for)")
        return {blob: self._sizes[blob] for blob in wanted}

    def read(self, blobs: Iterable[str]) -> dict[str, bytes]:
        """The contents of blobs that `sizes` has fetched. The caller has checked those sizes."""
        wanted = sorted(set(blobs))
        output = self._git.run("cat-file", "--batch", given="\n".join([*wanted, ""]).encode()) if wanted else b""
        contents, position = {}, 0
        for blob in wanted:
            start = output.index(b"\n", position) + 1
            contents[blob] = output[start : start + self._sizes[blob]]
            position = start + self._sizes[blob] + 1
        return contents

    def _fetch_objects(self, wanted: Sequence[str], attempts: list[list[str]], limit: int = MAX_FETCH_BYTES) -> None:
        """Fetch `wanted`, or everything from a server that sends only whole branches, and note the blobs' sizes."""
        try:
            _fetch(self._git, wanted, attempts, limit)
        except UnavailableError as error:
            if error.state != BROKEN:
                raise
            self._git = self._connect()
            _fetch(self._git, _ALL_REFS, [[]])
        listing = self._git.run("cat-file", "--batch-all-objects", "--unordered", "--batch-check").decode()
        rows = map(str.split, listing.splitlines())
        self._sizes = {row[0]: int(row[2]) for row in rows if row[1] == "blob"}


def _fetch(git: Git, wanted: Sequence[str], attempts: list[list[str]], limit: int = MAX_FETCH_BYTES) -> None:
    """Try each set of options until the server accepts one."""
    given = "\n".join([*wanted, ""]).encode()
    for options in attempts if git.fetches_parts else attempts[-1:]:
        if not git.fetches_parts:
            # With no filter every file has come with its commit, so `wanted` is never a long list of them.
            words = [*(option for option in options if not option.startswith("--filter")), "origin", *wanted]
        elif any(option.startswith("--filter") for option in options):
            words = ["--stdin", *options, "origin"]
        else:
            # Git remembers a filter, and would apply it to a later fetch that names none.
            words = ["--stdin", *options, "--no-filter", "origin"]
        try:
            git.run("fetch", "--quiet", "--no-tags", *words, given=given, limit=limit)
            return
        except UnavailableError as error:
            if error.state != BROKEN:
                raise
            refusal = error
    raise refusal


def _join_ignoring_case(folder: str, names: list[str]) -> str:
    """A repository's path in the tests' stand-in for GitHub, which ignores letter case as GitHub does."""
    for name in names:
        present = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        wanted = name.lower().removesuffix(".git")
        same = (entry for entry in present if entry.lower().removesuffix(".git") == wanted)
        folder = os.path.join(folder, next(same, name))
    return folder
