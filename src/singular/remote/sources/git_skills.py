"""The skills of a repository at one commit."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from singular.remote.budget import NetworkBudget
from singular.remote.failures import NOT_FOUND, NoSuchSkillError, UnavailableError
from singular.remote.records import MAX_NOTICE_BYTES, Fetched, SkillVersion, github_url
from singular.remote.sources import repository_layout as layout
from singular.remote.sources.read_ahead import ReadAhead, expected_of
from singular.remote.sources.registered import Source
from singular.remote.sources.registry import AUDITS_PER_REQUEST, Registry
from singular.remote.sources.repository_layout import RepoSkill
from singular.remote.sources.repository_links import CommitTree
from singular.remote.transport.repository import Entry, open_repository
from singular.system.errors import SingularError
from singular.trust import tree
from singular.trust.references import Reference
from singular.trust.tree import MAX_DOCUMENT_BYTES, MAX_TREE_BYTES, SKILL_FILE, File, check_size, content_hash

MAX_SKILLS_IN_REPOSITORY = 10_000
# With more skills than this, a folder named like the skill is tried before every SKILL.md is fetched.
_FEW_SKILLS = 24
_BATCH_BYTES = 8 * 1024 * 1024
_MAX_LINK_BYTES = 4096
_FILE_MODES = (tree.REGULAR, tree.EXECUTABLE)
_LICENCE = re.compile(r"(?:LICEN[CS]E|COPYING)(?:\.md|\.txt)?", re.I)


class _Opened(dict[tuple[object, ...], "GitSkills"]):
    """The commits whose skills a command has looked at."""


def open_skills(network: NetworkBudget, reference: Reference, source: Source | None, branch: str = "") -> GitSkills:
    opened, key = network.shared(_Opened), (reference._replace(skill=""), source, branch)
    if key not in opened:
        opened[key] = GitSkills(network, key[0], source, branch)
    return opened[key]


class GitSkills:
    """A repository's skills at the reference's commit or branch, or the default one. `source` is None for GitHub."""

    def __init__(
        self, network: NetworkBudget, reference: Reference, source: Source | None = None, branch: str = ""
    ) -> None:
        self._network, self._reference, self._source = network, reference, source
        self._origin = source.url if source else github_url(reference.repository)
        self._repository = repository = open_repository(network, self._origin, registered=source is not None)
        self.branch, self.commit, self.folder = branch, reference.commit, ""
        self._parsed: dict[str, RepoSkill] = {}
        self._link_targets: dict[str, str] = {}
        self._ahead: ReadAhead | None = None
        if reference.commit:
            if repository.is_tag(branch) and (now := repository.tips[branch]) != reference.commit:
                network.note(f"the tag {branch} of {repository.name} has moved from {self.commit[:7]} to {now[:7]}")
            repository.require_reachable(reference.commit)
        elif reference.place or branch:
            is_ref = reference.is_ref or not reference.place
            self.branch, self.commit, self.folder = repository.locate(reference.place or branch, is_ref=is_ref)
        else:
            self.commit = repository.head[1]

    @cached_property
    def _tree(self) -> dict[str, Entry]:
        return self._repository.tree(self.commit)

    @cached_property
    def _folders(self) -> tuple[list[str], list[str]]:
        """The skill folders in search order: those in the usual places, and the others."""
        files = (path for path, entry in self._tree.items() if entry.mode in _FILE_MODES)
        folders = [posixpath.dirname(path) for path in files if posixpath.basename(path) == SKILL_FILE]
        if len(folders) > MAX_SKILLS_IN_REPOSITORY:
            raise SingularError(f"{self._repository.name} has more than {MAX_SKILLS_IN_REPOSITORY:,} skills")
        if self.folder:
            return layout.outermost([folder for folder in folders if f"{folder}/".startswith(f"{self.folder}/")]), []
        manifests = dict(self._read([path for path in layout.MANIFESTS if path in self._tree]))
        usual, others = layout.search_order(folders, manifests)
        if "" in folders:
            usual.insert(0 if self._parse_skills([""])[0].complete else len(usual), "")
        return usual, others

    @cached_property
    def listing(self) -> list[RepoSkill]:
        usual, others = self._folders
        skills = self._parse_skills(usual)
        if not any(skill.complete and skill.path for skill in skills):
            skills += self._parse_skills(others)
        return list(layout.told_apart(skills))

    @cached_property
    def _by_id(self) -> dict[str, RepoSkill]:
        return {skill.id: skill for skill in layout.distinct(self.listing)}

    def offered(self) -> list[RepoSkill]:
        """The skills, except those that their author marked internal, which have to be asked for by name."""
        return [skill for skill in self._by_id.values() if not skill.internal]

    def choices(self) -> list[RepoSkill]:
        """What is offered, without templates: those with no description, beside skills that have one."""
        offered = self.listing if self._folders[0] == [self.folder] and self.folder else self.offered()
        return [skill for skill in offered if skill.id and skill.description] or [one for one in offered if one.id]

    def find(self, wanted: str) -> RepoSkill:
        """The skill that `wanted` names. With no name, the skill at the root, or else the only one."""
        if not wanted:
            root = self._parse_skills([""]) if self._folders[0][:1] == [""] else []
            only = [skill for skill in root if skill.id and skill.complete] or self.choices()
            if len(only) == 1:
                return only[0]
            if not only:
                raise UnavailableError(NOT_FOUND, f"a {SKILL_FILE} in {self._reference}")
        elif skill := self._named(wanted):
            return skill
        place = f"this repository ({self._repository.name})"
        place += f" at {self._reference.place}" if self._reference.is_ref else ""
        raise NoSuchSkillError(wanted, place, sorted(skill.id for skill in self.choices()), str(self._reference))

    def _named(self, wanted: str) -> RepoSkill | None:
        if len(self._folders[0]) > _FEW_SKILLS and len(expected_of(self._network, self._reference.repository)) <= 2:
            likely = [folder for folder in self._folders[0] if layout.match_rank(wanted, "", folder) is not None]
            if same := [skill for skill in self._parse_skills(likely) if skill.complete and skill.id == wanted.lower()]:
                return same[0]
        exact = self._by_id.get(wanted)
        return exact if exact and exact.complete else layout.choose(wanted, self.listing)

    def at(self, path: str) -> RepoSkill | None:
        self._read_ahead()
        found = self._parse_skills([path]) if posixpath.join(path, SKILL_FILE) in self._tree else []
        return found[0] if found and found[0].id else None

    def _read_ahead(self) -> ReadAhead | None:
        """Start on the expected skills that are here, if there are several."""
        repository = self._reference.repository
        if not self._ahead and len(expected := expected_of(self._network, repository)) > 1:
            found = dict.fromkeys(filter(None, map(self._named, expected)))
            skills = [skill for skill in found if not self._network.gates.blocked(repository, [skill.id])]
            self._ahead = ReadAhead(skills, self.fetch_audited(skills))
        return self._ahead

    def fetch(self, skill: RepoSkill, *, follow_links: bool = True) -> Fetched:
        if follow_links and (ahead := self._read_ahead()) and (fetched := ahead.take(skill)):
            return fetched
        entries = self._entries(skill, follow_links)
        check_size(skill.id, len(entries), 0)
        self._repository.sizes([*_blobs(entries), *self._licence], MAX_TREE_BYTES + MAX_DOCUMENT_BYTES)
        result = next(self.fetch_all([skill], follow_links=follow_links))[1]
        if isinstance(result, SingularError):
            raise result
        return result

    def fetch_audited(self, skills: Sequence[RepoSkill]) -> Iterator[tuple[RepoSkill, Fetched | SingularError]]:
        """`fetch_all`, with the audits of public skills brought into the registry's cache ahead of each."""
        registry, repository = Registry(self._network), self._reference.repository
        public_ids = [] if self._source else [skill.id for skill in skills]
        registry.audit_together(repository, public_ids)
        for done, outcome in enumerate(self.fetch_all(skills)):
            # In groups, so that progress shows, and install counts are asked for before any rate limit is reached.
            if done % AUDITS_PER_REQUEST == 0:
                registry.audit(repository, public_ids[done : done + AUDITS_PER_REQUEST])
            yield outcome

    def fetch_all(
        self, skills: Sequence[RepoSkill], *, follow_links: bool = True
    ) -> Iterator[tuple[RepoSkill, Fetched | SingularError]]:
        """Fetch the skills in one request, and yield each one or its error. Few are in memory at a time."""
        folders = {skill.path: self._entries(skill, follow_links) for skill in skills}
        sizes = self._repository.sizes([*self._licence, *(b for entries in folders.values() for b in _blobs(entries))])
        small = [blob for blob in self._licence if sizes[blob] <= MAX_NOTICE_BYTES]
        notice = b"".join(self._repository.read(small).values())
        batch: list[RepoSkill] = []
        batch_bytes = 0
        for position, skill in enumerate(skills, 1):
            size = sum(sizes[blob] for blob in _blobs(folders[skill.path]))
            try:
                check_size(skill.id, len(folders[skill.path]), size)
                batch.append(skill)
                batch_bytes += size
            except SingularError as error:
                yield skill, error
            if batch_bytes > _BATCH_BYTES or position == len(skills):
                contents = self._repository.read(blob for one in batch for blob in _blobs(folders[one.path]))
                yield from ((one, self._fetched(one, folders[one.path], contents, notice)) for one in batch)
                batch, batch_bytes = [], 0

    def _fetched(
        self, skill: RepoSkill, entries: dict[str, Entry], contents: dict[str, bytes], notice: bytes
    ) -> Fetched:
        files = [File(path, entry.mode, contents.get(entry.blob, b"")) for path, entry in sorted(entries.items())]
        record = SkillVersion(
            f"{self._reference.repository}@{skill.id}",
            skill.name,
            content_hash(files),
            origin=self._origin,
            commit=self.commit,
            path=skill.path,
            branch=self.branch,
            source=self._source.name if self._source else "",
            tag=self.branch if self._repository.is_tag(self.branch) else "",
        )
        return Fetched(record, files, notice)

    @cached_property
    def _licence(self) -> list[str]:
        named = (entry for path, entry in self._tree.items() if _LICENCE.fullmatch(path))
        return [entry.blob for entry in named if entry.mode in _FILE_MODES][:1]

    @cached_property
    def _commit_tree(self) -> CommitTree:
        return CommitTree(self._tree, self._link_target)

    def _entries(self, skill: RepoSkill, follow_links: bool) -> dict[str, Entry]:
        return self._commit_tree.without_links(skill.path) if follow_links else self._commit_tree.below(skill.path)

    def _link_target(self, path: str) -> str:
        """Where a link points. The first call fetches all the repository's links, to need only one request."""
        if not self._link_targets:
            sizes = self._repository.sizes(entry.blob for entry in self._tree.values() if entry.mode == tree.SYMLINK)
            targets = self._repository.read(blob for blob, size in sizes.items() if size <= _MAX_LINK_BYTES)
            self._link_targets = {blob: targets.get(blob, b"").decode("utf-8", "replace") for blob in sizes}
        return self._link_targets[self._tree[path].blob]

    def _parse_skills(self, folders: Sequence[str]) -> list[RepoSkill]:
        for path, data in self._read([posixpath.join(one, SKILL_FILE) for one in folders if one not in self._parsed]):
            folder = posixpath.dirname(path)
            self._parsed[folder] = layout.parse_skill(folder, data, self._reference.repo)
        return [self._parsed[folder] for folder in folders if folder in self._parsed]

    def _read(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Each path with its content. A file over the limit reads as empty, and is refused later if it is fetched."""
        blobs = {path: self._tree[path].blob for path in paths if self._tree[path].mode in _FILE_MODES}
        sizes = self._repository.sizes(blobs.values())
        contents = self._repository.read(blob for blob, size in sizes.items() if size <= MAX_DOCUMENT_BYTES)
        return ((path, contents.get(blob, b"")) for path, blob in blobs.items())


def _blobs(entries: dict[str, Entry]) -> list[str]:
    return [entry.blob for entry in entries.values() if entry.mode != tree.SUBMODULE]
