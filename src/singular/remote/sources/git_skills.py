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
from singular.remote.sources.registered import Source
from singular.remote.sources.repository_layout import RepoSkill
from singular.remote.transport.repository import Entry, open_repository
from singular.system.errors import SingularError
from singular.trust import tree
from singular.trust.references import Reference
from singular.trust.tree import MAX_DOCUMENT_BYTES, MAX_TREE_BYTES, SKILL_FILE, File, check_size, content_hash

MAX_SKILLS_IN_REPOSITORY = 10_000
# With more skills than this, a folder named like the skill is tried before every SKILL.md is fetched.
_FEW_SKILLS = 24
_BATCH_BYTES = 8 * 1024 * 1024
_FILE_MODES = (tree.REGULAR, tree.EXECUTABLE)
_LICENCE = re.compile(r"(?:LICEN[CS]E|COPYING)(?:\.md|\.txt)?", re.I)


class GitSkills:
    """A repository's skills at the reference's commit or branch, or the default one. `source` is None for GitHub."""

    def __init__(
        self, network: NetworkBudget, reference: Reference, source: Source | None = None, branch: str = ""
    ) -> None:
        self._reference, self._source = reference, source
        self._origin = source.url if source else github_url(reference.repository)
        self._repository = repository = open_repository(network, self._origin, registered=source is not None)
        self.branch, self.commit, self.folder = branch, reference.commit, ""
        if reference.commit:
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
    def _folders(self) -> list[str]:
        """The skill folders, in search order."""
        files = (path for path, entry in self._tree.items() if entry.mode in _FILE_MODES)
        folders = [posixpath.dirname(path) for path in files if posixpath.basename(path) == SKILL_FILE]
        if len(folders) > MAX_SKILLS_IN_REPOSITORY:
            raise SingularError(f"{self._repository.name} has more than {MAX_SKILLS_IN_REPOSITORY:,} skills")
        if self.folder:
            return layout.outermost([folder for folder in folders if f"{folder}/".startswith(f"{self.folder}/")])
        if "" in folders and any(skill.complete for skill in self._parse_skills([""])):
            return [""]
        manifests = dict(self._read([path for path in layout.MANIFESTS if path in self._tree]))
        return layout.search_order(folders, manifests) + ([""] if "" in folders else [])

    @cached_property
    def listing(self) -> list[RepoSkill]:
        return self._parse_skills(self._folders)

    def offered(self) -> list[RepoSkill]:
        """The skills, except those that their author marked internal, which have to be asked for by name."""
        return [skill for skill in layout.distinct(self.listing) if not skill.internal]

    def find(self, wanted: str) -> RepoSkill:
        """The skill that `wanted` names. With no name, the only skill in the repository."""
        if wanted and len(self._folders) > _FEW_SKILLS:
            likely = [folder for folder in self._folders if layout.match_rank(wanted, "", folder) is not None]
            if same := [skill for skill in self._parse_skills(likely) if skill.complete and skill.id == wanted.lower()]:
                return same[0]
        if wanted and (skill := layout.choose(wanted, self.listing)):
            return skill
        if not wanted:
            only = layout.distinct(self.listing) if self._folders == [self.folder] else self.offered()
            if len(only) == 1:
                return only[0]
            if not only:
                raise UnavailableError(NOT_FOUND, f"a {SKILL_FILE} in {self._reference}")
        place = f"this repository ({self._repository.name})"
        present = sorted(skill.id for skill in self.offered())
        if self._reference.is_ref:
            raise NoSuchSkillError(wanted, f"{place} at {self._reference.place}", present, f"{self._reference}@skill")
        raise NoSuchSkillError(wanted, place, present)

    def at(self, path: str) -> RepoSkill | None:
        found = self._parse_skills([path]) if posixpath.join(path, SKILL_FILE) in self._tree else []
        return found[0] if found and found[0].id else None

    def fetch(self, skill: RepoSkill) -> Fetched:
        entries = self._entries([skill])[skill.path]
        check_size(skill.id, len(entries), 0)
        self._repository.sizes([*_blobs(entries), *self._licence], MAX_TREE_BYTES + MAX_DOCUMENT_BYTES)
        result = next(self.fetch_all([skill]))[1]
        if isinstance(result, SingularError):
            raise result
        return result

    def fetch_all(self, skills: Sequence[RepoSkill]) -> Iterator[tuple[RepoSkill, Fetched | SingularError]]:
        """Fetch the skills in one request, and yield each one or its error. Few are in memory at a time."""
        folders = self._entries(skills)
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
        )
        return Fetched(record, files, notice)

    @cached_property
    def _licence(self) -> list[str]:
        named = (entry for path, entry in self._tree.items() if _LICENCE.fullmatch(path))
        return [entry.blob for entry in named if entry.mode in _FILE_MODES][:1]

    def _entries(self, skills: Sequence[RepoSkill]) -> dict[str, dict[str, Entry]]:
        folders: dict[str, dict[str, Entry]] = {skill.path: {} for skill in skills}
        for path, entry in self._tree.items():
            for cut in (0, *(match.end() for match in re.finditer("/", path))):
                if (folder := path[: max(cut - 1, 0)]) in folders:
                    folders[folder][path[cut:]] = entry
        return folders

    def _parse_skills(self, folders: Sequence[str]) -> list[RepoSkill]:
        texts = self._read([posixpath.join(folder, SKILL_FILE) for folder in folders])
        return [layout.parse_skill(posixpath.dirname(path), data, self._reference.repo) for path, data in texts]

    def _read(self, paths: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Each path with its content. A file over the limit reads as empty, and is refused later if it is fetched."""
        blobs = {path: self._tree[path].blob for path in paths if self._tree[path].mode in _FILE_MODES}
        sizes = self._repository.sizes(blobs.values())
        contents = self._repository.read(blob for blob, size in sizes.items() if size <= MAX_DOCUMENT_BYTES)
        return ((path, contents.get(blob, b"")) for path, blob in blobs.items())


def _blobs(entries: dict[str, Entry]) -> list[str]:
    return [entry.blob for entry in entries.values() if entry.mode != tree.SUBMODULE]
