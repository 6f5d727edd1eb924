"""The library: every skill that a host or a library folder offers. Hooks, commands and the server all search it."""

from __future__ import annotations

import time

from singular.hosts.host import Host, HostSkills
from singular.library.policy import Policy
from singular.library.project.survey import Project, survey_project
from singular.library.root_index import ALL_PATHS, TOP_FOLDERS, RootIndex
from singular.search.index.segment import DamagedIndexError, Segment
from singular.search.rank.ranking import Ranking, rank
from singular.skills.skill import Root, Skill, stamp_of
from singular.system.files import remove_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    from singular.config.context import Context
    from singular.library.root_index_update import Progress

    Accept = Callable[[Skill], bool]
    T = TypeVar("T")

# The longest that a prompt waits for skills that are not in the index yet.
DEADLINE_SECONDS = 0.8


class Library:
    """The skills of one host and of the library folders. Call `refresh` first, or `open_with_deadline` from a hook.

    `host` is None for library folders alone. `project` saves a survey if the caller has just made one. `serving` also
    audits the host's own skills. `with_inactive` adds disabled plugins and folders, so that they can be listed.
    `with_folders=False` leaves the library folders out, and `on_disk=False` skips the cache. With `ranked=False`
    it is far quicker to refresh, but no search finds anything. Not safe to share between threads.

    If it is set, `indexer(index, rebuild)` may update an index's files in another process, and returns whether it did.
    """

    def __init__(
        self,
        context: Context,
        host: Host | None,
        *,
        extra_folders: Sequence[str] = (),
        project: Project | None = None,
        serving: bool = False,
        with_inactive: bool = False,
        with_folders: bool = True,
        on_disk: bool = True,
        ranked: bool = True,
    ) -> None:
        self.context = context
        self.host = host
        self.host_skills = host.own_skills(context.environment) if host else HostSkills()
        self.project = project or survey_project(context, reuse=context.in_host and not serving, on_disk=on_disk)
        self.indexes: list[RootIndex] = []
        # Set when the index on disk is found to be older than the files.
        self.is_behind = False
        self._scope = (extra_folders, serving, with_inactive, with_folders)
        self._on_disk = on_disk and ranked and context.settings["cache.indexEnabled"]
        self._ranked = ranked
        self.indexer: Callable[[RootIndex, bool], bool] | None = None
        # With a deadline, the changes to outdated indexes are read into memory, and no file is updated.
        self._deadline = 0.0
        self._outdated: list[RootIndex] = []
        self._find_roots()

    def _find_roots(self) -> None:
        context = self.context
        extra_folders, serving, with_inactive, with_folders = self._scope
        groups = self.host_skills.roots(self.project.subprojects)
        if with_folders and (extra_folders or context.settings["folders"]):
            from singular.library.folder_roots import library_roots

            groups += [[root] for root in library_roots(context, extra_folders)]
        every_root = [root for group in groups for root in group]
        self.policy = Policy(context, self.host_skills, every_root, serving=serving)
        groups = [group for group in groups if with_inactive or not group[0].off]
        self.roots = [root for group in groups for root in group]
        for position, root in enumerate(self.roots):
            root.rank = position
        self.close()
        self.indexes = [RootIndex(context, group, self._ranked) for group in groups]

    def as_routed(self) -> Library:
        """A view of a serving library's indexes in which the host's own skills are not audited, as in the hooks."""
        import copy

        view = copy.copy(self)
        view.policy = copy.copy(self.policy)
        view.policy.serving = False
        return view

    def size(self) -> int:
        """About how many skills there are."""
        return sum(segment.count - len(segment.dead) for index in self.indexes for segment in index.segments)

    def find_subprojects(self) -> None:
        """Search the whole project for packages with skills of their own, and save the result for the hooks."""
        if self.host_skills.has_subprojects:
            known = self.project.subprojects
            self.project.search_fully()
            if self.project.subprojects != known:
                self._find_roots()

    def is_current(self, level: int = ALL_PATHS) -> bool:
        return all(index.is_current(level) if index.head else index.has_no_roots() for index in self.indexes)

    def refresh(
        self, level: int = ALL_PATHS, *, rebuild: bool = False, verify: bool = False, progress: Progress | None = None
    ) -> None:
        """Update each index that a check at this level finds outdated.

        `verify` also reads each one whole, and rebuilds it if it is damaged or was audited under other settings.
        """
        self.find_subprojects()
        for index in self.indexes:
            self._refresh_index(index, level, rebuild, progress)
            if verify and index.head and (index.is_damaged() or index.meta["audit"] != self.policy.audit_key):
                self._refresh_index(index, level, True, progress)

    def _refresh_index(self, index: RootIndex, level: int, rebuild: bool, progress: Progress | None) -> None:
        try:
            if index.has_no_roots():
                index.close()
            elif rebuild or not ((index.head or (self._on_disk and index.open())) and index.is_current(level)):
                if self.indexer and self._on_disk and self.indexer(index, rebuild) and index.open():
                    return
                from singular.library.root_index_update import update_index

                update_index(self.context, index, self.policy, progress, rebuild=rebuild, on_disk=self._on_disk)
            elif self._on_disk:
                remove_file(index.behind_marker)
        except DamagedIndexError:
            if rebuild:
                raise
            self._refresh_index(index, level, True, progress)

    def open_with_deadline(
        self, prompt: str = "", *, read_new_skills: bool = True, seconds: float = DEADLINE_SECONDS
    ) -> None:
        """Use the index as it is, and read what is new for at most `seconds`. Never waits for a lock."""
        self._prompt, self._deadline = prompt, time.monotonic() + seconds
        if self.host_skills.has_subprojects and not self.project.is_searched:
            self.is_behind = self._on_disk
        for index in self.indexes:
            if not (index.is_current(TOP_FOLDERS) if self._on_disk and index.open() else index.has_no_roots()):
                self._outdated.append(index)
        if read_new_skills:
            self._with_repair(self._read_changes)

    def _read_changes(self) -> None:
        if self._outdated:
            from singular.library.recent_changes import index_changes

            self.is_behind = self._on_disk
            index_changes(self._outdated, self._prompt, self._deadline)
            self._outdated = []

    def take_segments(self, other: Library) -> None:
        """Start from what another library holds in memory of the same folders, so that only changes are read."""
        earlier = {index.identity: index for index in other.indexes}
        for index in self.indexes:
            if (same := earlier.get(index.identity)) and same.head:
                index.use_segments(same.head, same.base)
                same.head = same.base = None

    def note_edits(self) -> None:
        """Mark the outdated indexes, so that prompts read edited skills even before the background job is done."""
        for index in self.indexes if self._on_disk else ():
            index.mark_if_behind()

    def close(self) -> None:
        for index in self.indexes:
            index.close()

    def problems(self) -> list[tuple[str, str]]:
        """The library folders that are not there, with a message for each."""
        missing = (root for root in self.roots if root.origin == "library" and stamp_of(root.path) == -1)
        return [(root.path, "the folder does not exist") for root in missing if not root.off]

    def listing(self) -> list[Skill]:
        """Every skill, usable or not, sorted by name. Among skills of one name, the one in use comes first."""
        skills = self._with_repair(self._listing)
        if self.host_skills.has_subprojects and self.project.search_limit:
            # One entry stands for the skills that the limit may hide.
            start = self.context.environment.start_dir
            cause = f"the search for packages' own skills stopped at the limit of {self.project.search_limit}"
            entry = Skill(".claude/skills", start, f"{cause}; start in a subfolder to get the rest")
            entry.root, entry.excluded = Root(start, "skills", "project"), entry.skipped
            skills.append(entry)
        return skills

    def some_usable(self, most: int) -> list[Skill]:
        """The usable skills among the first `most` of each segment."""
        return [skill for skill in self._with_repair(lambda: self._listing(most)) if not skill.excluded]

    def _listing(self, most: int | None = None) -> list[Skill]:
        by_name: dict[str, list[Skill]] = {}
        for index in self.indexes:
            for segment in index.segments:
                for doc, record in enumerate(segment.records(most)):
                    if doc not in segment.dead:
                        skill = Skill.unpacked(record, index.roots)
                        by_name.setdefault(skill.name, []).append(skill)
        names, apply = sorted(sorted(by_name), key=str.casefold), self.policy.apply
        return [skill for name in names for skill in apply(by_name[name], lambda other: by_name.get(other, []))]

    def named(self, name: str) -> list[Skill]:
        """The skills with this name that exist now, usable or not. The one in use comes first."""
        return self._with_repair(lambda: self.policy.apply(self._look_up(name), self._look_up))

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        accept: Accept | None = None,
        stack: Sequence[str] = (),
        kinds: Sequence[str] = (),
        with_cued: bool = False,
    ) -> Ranking[Skill]:
        """The usable skills that fit `query` best or serve one of `kinds`, among those that `accept` lets through."""

        def search() -> Ranking[Skill]:
            segments, admit = self._admission(accept)
            return rank(query, segments, admit, stack=stack, kinds=kinds, with_cued=with_cued, limit=limit)

        ranking = self._with_repair(search)
        if not self._outdated:
            return ranking
        # A candidate was edited, so its score was that of its old text.
        self._with_repair(self._read_changes)
        return self._with_repair(search)

    def _admission(self, accept: Accept | None) -> tuple[list[Segment], Callable[[Segment, int], Skill | None]]:
        """The segments to search, and the function that gives a doc's skill if it may be in the result."""
        roots = {segment: index.roots for index in self.indexes for segment in index.segments}
        admitted = set()

        def admit(segment: Segment, doc: int) -> Skill | None:
            stored = Skill.unpacked(segment.record(doc), roots[segment])
            same_name = self._look_up(stored.name, {(segment, doc): stored})
            skill = next(iter(self.policy.apply(same_name, self._look_up)), None)
            if not skill or skill.excluded or skill.root is not stored.root or skill.path != stored.path:
                return None
            if skill.name in admitted or (accept and not accept(skill)):
                return None
            admitted.add(skill.name)
            return skill

        return list(roots), admit

    def _look_up(self, name: str, unpacked: dict[tuple[Segment, int], Skill] | None = None) -> list[Skill]:
        """The skills with this name, before the policy is applied. `unpacked` holds records that were just read."""
        skills = []
        for index in self.indexes:
            for segment in index.segments:
                for doc in segment.keyed(name):
                    if doc not in segment.dead:
                        known = unpacked and unpacked.get((segment, doc))
                        skill = self._check_file(known or Skill.unpacked(segment.record(doc), index.roots), index)
                        if skill and skill.name == name:
                            skills.append(skill)
        return skills

    def _check_file(self, skill: Skill, index: RootIndex) -> Skill | None:
        """The skill as its file is now, so that one just deleted or switched off is never named."""
        stamp = stamp_of(skill.path)
        if stamp == skill.stamp:
            return skill
        self.is_behind = self._on_disk
        if stamp == -1:
            return None
        if self._deadline and not index.extra and index not in self._outdated:
            self._outdated.append(index)
        from singular.skills.reading import read_again

        return read_again(skill, index.formats)

    def _with_repair(self, read: Callable[[], T]) -> T:
        """Call `read`. If it meets a damaged index, replace that and call it again."""
        try:
            return read()
        except DamagedIndexError as error:
            self.context.log("warn", "index damaged", error=str(error))
        for index in filter(RootIndex.is_damaged, self.indexes):
            if self._deadline:
                index.close()
                remove_file(index.path)
                self._outdated += [] if index in self._outdated else [index]
            else:
                self._refresh_index(index, ALL_PATHS, True, None)
        self._read_changes()
        return read()
