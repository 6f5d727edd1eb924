"""Skills that the `skills` CLI or `gh skill` installed, from their locks and provenance. These are only ever read."""

from __future__ import annotations

import hashlib
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from singular.config.environment import Environment
from singular.hosts.claude import CLAUDE
from singular.remote.installed.lock_file import project_lock
from singular.remote.records import is_hash
from singular.skills.frontmatter import decode, split_frontmatter
from singular.system.errors import SingularError
from singular.system.files import open_regular
from singular.system.json_files import read_object
from singular.trust.names import cli_folder, folder_name
from singular.trust.sanitizer import sanitize_line
from singular.trust.tree import EXECUTABLE, REGULAR, SKILL_FILE, SUBMODULE, File, is_text

MAX_FOLDERS_READ = 5000
_NOT_INSTALLED = frozenset(("metadata.json", ".git", "__pycache__", "__pypackages__"))
_LOCK_VERSIONS = {"user": (3,), "project": (1, 2)}
_PROVENANCE_BYTES = 16 * 1024
_ASCII = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_RANKS = {character: rank for rank, character in enumerate(_ASCII)}
# These locales order even ASCII in their own way: Czech has "ch" after "h", and Danish "aa" last.
_OTHER_ORDERS = (
    "az blo br bs ceb cs cy da dsb ee et fil fo fy ha haw hr hsb hu ig lt lv mt nb nn no om sk sq sr th to tr uz yo"
)


class ForeignSkill(NamedTuple):
    """A skill that another tool installed. `folder` is "" if it is not on disk.

    `fingerprint` is a git tree id or one of the CLI's two hashes. `in_locale_order` marks the first of those.
    """

    name: str
    tool: str
    scope: str
    origin: str
    path: str | None
    branch: str
    fingerprint: str
    folder: str
    in_locale_order: bool = False

    def has_uncertain_hash(self, files: Sequence[File], environment: Environment) -> bool:
        paths = [file.path for file in _in_first_hash(files)]
        return self.in_locale_order and not is_order_certain(paths, environment.variables)

    def as_json(self) -> dict[str, Any]:
        return {"name": self.name, "tool": self.tool, "scope": self.scope, "source": self.origin, "folder": self.folder}


def foreign_skills(environment: Environment) -> tuple[list[ForeignSkill], list[str]]:
    """Find other tools' skills. Returns them, and what is wrong with any lock that could not be read."""
    root, home = project_lock(environment).root, environment.home
    state_home = environment.variables.get("XDG_STATE_HOME", "")
    lock_folders = [os.path.join(state_home, "skills")] if os.path.isabs(state_home) else []
    locks = [("user", os.path.join(one, ".skill-lock.json")) for one in (*lock_folders, os.path.join(home, ".agents"))]

    def skill_folders(project: str | None, *others: str) -> list[str]:
        theirs = (os.path.join(project or home, name, "skills") for name in others)
        return [CLAUDE.skills_folder(environment, project), *theirs]

    folders = {"user": skill_folders(None, ".agents", ".copilot")}
    if root != os.path.realpath(home):
        folders["project"] = skill_folders(root, ".agents", ".github")
    skills: dict[tuple[str, str], ForeignSkill] = {}
    problems = []
    for scope, places in folders.items():
        for skill in _with_provenance(scope, places):
            skills.setdefault((scope, folder_name(skill.name)), skill)
    for scope, path in [*locks, ("project", os.path.join(root, "skills-lock.json"))]:
        try:
            for skill in _from_lock(scope, path, folders.get(scope, folders["user"])):
                skills.setdefault((scope, folder_name(skill.name)), skill)
        except SingularError as error:
            problems.append(error.message)
    return sorted(skills.values(), key=lambda skill: (skill.scope, skill.name)), problems


def _text(entry: dict[str, Any], *keys: str) -> str:
    return next((sanitize_line(entry[key], 300) for key in keys if isinstance(entry.get(key), str) and entry[key]), "")


def _without_secret(url: str) -> str:
    return re.sub(r"(?<=://)[^/]*@" if not url.startswith("ssh://") else r":[^/@]*(?=@)", "", url.partition("?")[0])


def _from_lock(scope: str, path: str, places: list[str]) -> Iterator[ForeignSkill]:
    content = read_object(path)
    if content and (content.get("version") not in _LOCK_VERSIONS[scope] or not isinstance(content.get("skills"), dict)):
        raise SingularError(f"{path} is not of a version that Singular can read")
    for key, entry in content.get("skills", {}).items():
        if not isinstance(entry, dict):
            continue
        origin = _text(entry, "sourceBaseUrl", "sourceUrl", "source")
        if entry.get("sourceType") == "github" and re.fullmatch(r"[\w-]+/[\w.-]+", origin):
            origin = f"https://github.com/{origin}"
        folders = (os.path.join(place, cli_folder(key)) for place in places if cli_folder(key))
        skill_path = _text(entry, "skillPath")
        fingerprint = _text(entry, "skillFolderHash", "computedHash")
        yield ForeignSkill(
            _text(entry, "skillName") or sanitize_line(key, 100),
            "skills CLI",
            scope,
            _without_secret(origin),
            skill_path.removesuffix(SKILL_FILE).strip("/") if skill_path else None,
            _text(entry, "ref"),
            fingerprint,
            next(filter(os.path.isdir, folders), ""),
            is_hash(fingerprint) and content["version"] != 2,
        )


def _with_provenance(scope: str, places: list[str]) -> Iterator[ForeignSkill]:
    for place in filter(os.path.isdir, places):
        for name in sorted(os.listdir(place))[:MAX_FOLDERS_READ]:
            try:
                with open_regular(os.path.join(place, name, SKILL_FILE)) as file:
                    start = file.read(_PROVENANCE_BYTES)
            except OSError:
                continue
            metadata = split_frontmatter(decode(start)).fields.get("metadata") if b"github-repo" in start else None
            if isinstance(metadata, dict) and (origin := _text(metadata, "github-repo")):
                # A tag or commit never moves, so those are compared with the default branch.
                ref = _text(metadata, "github-ref")
                branch = ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else ""
                path, tree = _text(metadata, "github-path") or None, _text(metadata, "github-tree-sha")
                details = (_without_secret(origin), path, branch, tree, os.path.join(place, name))
                yield ForeignSkill(sanitize_line(name, 100), "gh skill", scope, *details)


def as_installed(files: Sequence[File]) -> list[File]:
    """`files` without those that the `skills` CLI leaves out of an install."""
    return [file for file in files if not _NOT_INSTALLED & set(file.path.split("/"))]


def _in_first_hash(files: Sequence[File]) -> list[File]:
    regular = (file for file in files if file.mode in (REGULAR, EXECUTABLE))
    return [file for file in regular if not {".git", "node_modules"} & set(file.path.split("/")[:-1])]


def fingerprints(files: Sequence[File]) -> set[str]:
    """Each way in which those tools identify a folder: its git tree id, and the CLI's first and second hash."""
    first, first_on_windows, second = hashlib.sha256(), hashlib.sha256(), hashlib.sha256()
    for file in sorted(_in_first_hash(files), key=lambda file: locale_key(file.path)):
        first.update(file.path.encode() + file.data)
        # As git checks it out with `core.autocrlf`, which leaves a file alone that has a CR already.
        converts = is_text(file.data) and b"\r" not in file.data
        first_on_windows.update(file.path.encode() + (file.data.replace(b"\n", b"\r\n") if converts else file.data))
    for file in sorted(as_installed(files), key=lambda file: file.path.encode()):
        data = file.data.replace(b"\r\n", b"\n") if is_text(file.data) else file.data
        second.update(b"%s\0%d\0%s" % (file.path.encode(), len(data), data))
    return {_tree_id(files).hex(), first.hexdigest(), first_on_windows.hexdigest(), second.hexdigest()}


def _object_id(kind: bytes, data: bytes) -> bytes:
    return hashlib.sha1(b"%s %d\0%s" % (kind, len(data), data), usedforsecurity=False).digest()


def _tree_id(files: Sequence[File]) -> bytes:
    entries: dict[bytes, bytes] = {}
    below: dict[str, list[File]] = {}
    for file in files:
        name, slash, rest = file.path.partition("/")
        if slash and rest.count("/") < 100:
            below.setdefault(name, []).append(file._replace(path=rest))
        elif file.mode != SUBMODULE:
            entries[name.encode()] = b"%o %s\0%s" % (file.mode, name.encode(), _object_id(b"blob", file.data))
    for name, inside in below.items():
        entries[f"{name}/".encode()] = b"40000 %s\0%s" % (name.encode(), _tree_id(inside))
    return _object_id(b"tree", b"".join(entry for _, entry in sorted(entries.items())))


def locale_key(text: str) -> tuple[list[int], list[bool], list[bool]]:
    """A sort key like JavaScript's `localeCompare`, by which the `skills` CLI orders paths for its first hash.

    For ASCII it is exact: punctuation, digits, then letters, and case only breaks a tie. Beyond that it is a guess.
    """
    decomposed = unicodedata.normalize("NFD", text)
    accents = [bool(unicodedata.combining(character)) for character in decomposed]
    letters = [character for character, accent in zip(decomposed, accents) if not accent]
    ranks = [_RANKS.get(letter, len(_RANKS) + ord(letter)) for letter in "".join(letters).lower()]
    return ranks, accents, [letter.isupper() for letter in letters]


def is_order_certain(texts: Iterable[str], variables: Mapping[str, str]) -> bool:
    """Whether plain ASCII settles every comparison, for a user with these variables."""
    starts = sorted((start.lower(), start == text) for text in texts for start in re.split("[^ -~]", text)[:1])
    locale = next(filter(None, map(variables.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    if len(starts) > 1 and re.split("[^a-z]", locale)[0] in _OTHER_ORDERS.split():
        return False
    pairs = zip(starts, starts[1:])
    return not any(later.startswith(start) and not is_whole for (start, is_whole), (later, _) in pairs)
