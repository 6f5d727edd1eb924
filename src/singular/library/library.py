"""The library: every skill that a host or a folder offers here, under today's policy. All doors search through it."""

from __future__ import annotations

import time

from singular.hosts.host import HostSkills
from singular.library.policy import Policy
from singular.library.project.survey import survey_project
from singular.library.root_index import RootIndex
from singular.search.index.segment import DamagedIndexError
from singular.search.rank.ranking import rank
from singular.skills.skill import Root, Skill, stamp_of
from singular.system.files import remove_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import TypeVar

    from singular.config.context import Context
    from singular.hosts.host import Host
    from singular.library.root_index_update import Progress
    from singular.search.index.segment import Segment
    from singular.search.rank.ranking import Ranking

    T = TypeVar("T")

# The longest that a prompt waits for skills that are not in the index yet.
DEADLINE_SECONDS = 0.8


class Library:
    """Call `refresh` first, or `open_with_deadline` from a hook. Not safe to share between threads.

    `host` is None for library folders alone. `serving` also audits the host's own skills,
    `with_inactive` adds disabled plugins and folders so that they can be listed, and `on_disk=False` skips the cache.
    """

    def __init__(
        self,
        context: Context,
        host: Host | None,
        *,
        extra_folders: Sequence[str] = (),
        serving: bool = False,
        with_inactive: bool = False,
        on_disk: bool = True,
    ) -> None:
        self._context = context
        self._on_disk = on_disk and context.settings["cache.indexEnabled"]
        self._has_deadline = False
        self._waiting: list[RootIndex] = []
        # Set when the index on disk was found to lag behind the files.
        self.is_behind = False
        self.project = survey_project(context, reuse=context.in_host and not serving, on_disk=on_disk)
        self.host = host
        self.host_skills = host.own_skills(context.environment) if host else HostSkills()
        self._scope = (extra_folders, serving, with_inactive)
        self._indexes: list[RootIndex] = []
        self._arrange_indexes()

    def _arrange_indexes(self) -> None:
        context = self._context
        extra_folders, serving, with_inactive = self._scope
        groups = self._root_groups(extra_folders)
        every_root = [root for group in groups for root in group]
        self.policy = Policy(context.settings, self.host_skills, every_root, serving=serving)
        groups = [group for group in groups if with_inactive or not group[0].off]
        self.roots = [root for group in groups for root in group]
        for position, root in enumerate(self.roots):
            root.rank = position
        self.close()
        self._indexes = [RootIndex(context, group) for group in groups]

    @property
    def index_keys(self) -> list[str]:
        """The names of its files in cache/index/, up to the dot."""
        return [index.key for index in self._indexes]

    def find_subprojects(self) -> None:
        """Search the whole project for packages with skills of their own, and tell the hooks of them."""
        if self.host_skills.has_subprojects:
            known = self.project.subprojects
            self.project.search_fully()
            if self.project.subprojects != known:
                self._arrange_indexes()

    def _root_groups(self, extra_folders: Sequence[str]) -> list[list[Root]]:
        groups = self.host_skills.roots(self.project.subprojects)
        if extra_folders or self._context.settings["folders"]:
            from singular.library.folder_roots import library_roots

            groups += [[root] for root in library_roots(self._context, extra_folders)]
        return groups

    def refresh(self, *, rebuild: bool = False, only: str | None = None, progress: Progress | None = None) -> None:
        """Bring the index up to date. With `only`, a root's path, `rebuild` applies to that root alone."""
        self.find_subprojects()
        for index in self._indexes:
            wanted = rebuild and (only is None or any(root.path == only for root in index.roots))
            self._refresh_index(index, wanted, progress)

    def _refresh_index(self, index: RootIndex, rebuild: bool, progress: Progress | None = None) -> None:
        try:
            if index.is_empty_place():
                index.close()
            elif rebuild or not ((index.head or (self._on_disk and index.open())) and index.is_current()):
                from singular.library.root_index_update import update_index

                options = {"rebuild": rebuild, "on_disk": self._on_disk}
                update_index(self._context, index, self.policy, progress=progress, **options)
            elif self._on_disk:
                remove_file(index.behind_marker)
        except DamagedIndexError:
            if rebuild:
                raise
            self._refresh_index(index, True, progress)

    def refresh_thoroughly(self) -> None:
        """For the background job, which has time to find damage and to redo audits that new settings outdated."""
        self.refresh()
        for index in self._indexes:
            if index.head and (_is_damaged(index) or index.meta["audit"] != self.policy.audit_key):
                self._refresh_index(index, True)

    def open_with_deadline(self, prompt: str = "", *, read_new_skills: bool = True) -> None:
        """Use the index as it is, and read what is new for at most HURRIED_SECONDS. Never waits for a lock."""
        self._has_deadline, self._prompt = True, prompt
        self._deadline = time.monotonic() + DEADLINE_SECONDS
        if self.host_skills.has_subprojects and not self.project.is_searched:
            self.is_behind = self._on_disk
        for index in self._indexes:
            if not (index.looks_current() if self._on_disk and index.open() else index.is_empty_place()):
                self._waiting.append(index)
        if read_new_skills:
            self._healing(self._index_changes)

    def _index_changes(self) -> None:
        while self._waiting:
            from singular.library.index_changes import index_changes

            self.is_behind = self._on_disk
            now = time.monotonic()
            index_changes(
                self._waiting[0], self._prompt, now + (self._deadline - now) * (0.7 if self._waiting[1:] else 1)
            )
            del self._waiting[0]

    def note_edits(self) -> None:
        """At a session's start: have its prompts read edited skills, even before the background job is done."""
        for index in self._indexes if self._on_disk else ():
            index.mark_if_behind()

    def looks_current(self) -> bool:
        return all(index.looks_current() if index.head else index.is_empty_place() for index in self._indexes)

    def is_current(self) -> bool:
        try:
            return all(index.is_current() if index.head else index.is_empty_place() for index in self._indexes)
        except DamagedIndexError:
            return False

    def close(self) -> None:
        for index in self._indexes:
            index.close()

    def problems(self) -> list[tuple[str, str]]:
        """The library folders that are not there, with a message for each."""
        missing = (root for root in self.roots if root.origin == "library" and stamp_of(root.path) == -1)
        return [(root.path, "the folder does not exist") for root in missing if not root.off]

    def listing(self) -> list[Skill]:
        """Every skill, usable or not, by name; of namesakes the one in use comes first."""
        return self._healing(self._listing) + self._unsearched()

    def _unsearched(self) -> list[Skill]:
        """An entry that stands for the skills that a limit may hide."""
        if not (self.host_skills.has_subprojects and self.project.search_limit):
            return []
        start = self._context.environment.start_dir
        cause = f"the search for packages' own skills stopped at the limit of {self.project.search_limit}"
        entry = Skill(".claude/skills", start, f"{cause}; start in a subfolder to get the rest")
        entry.root, entry.excluded = Root(start, "skills", "project"), entry.skipped
        return [entry]

    def named(self, name: str) -> list[Skill]:
        """The skills with this name that exist now, usable or not; the one in use comes first."""
        return self._healing(lambda: self._named(name))

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        accept: Callable[[Skill], bool] | None = None,
        stack: Sequence[str] = (),
    ) -> Ranking[Skill]:
        """The usable skills that fit `query` best, among those that `accept` lets through."""
        ranking = self._healing(lambda: self._search(query, limit, accept, stack))
        if self._waiting:
            # A candidate was edited, so its score was that of its old text.
            self._healing(self._index_changes)
            return self._healing(lambda: self._search(query, limit, accept, stack))
        return ranking

    def _search(
        self, query: str, limit: int, accept: Callable[[Skill], bool] | None, stack: Sequence[str]
    ) -> Ranking[Skill]:
        indexes = {segment: index for index in self._indexes for segment in index.segments}
        admitted = set()

        def admit(segment: Segment, doc: int) -> Skill | None:
            stored = Skill.unpacked(segment.record(doc), indexes[segment].roots)
            skill = next(iter(self._named(stored.name, (segment, doc, stored))), None)
            if not skill or skill.excluded or skill.root is not stored.root or skill.path != stored.path:
                return None
            if skill.name in admitted or (accept and not accept(skill)):
                return None
            admitted.add(skill.name)
            return skill

        sensitivity = self._context.settings["sensitivity"]
        return rank(query, list(indexes), admit, stack=stack, sensitivity=sensitivity, limit=limit)

    def _listing(self) -> list[Skill]:
        by_name: dict[str, list[Skill]] = {}
        for index in self._indexes:
            for segment in index.segments:
                for doc, record in enumerate(segment.records()):
                    if doc not in segment.dead:
                        skill = Skill.unpacked(record, index.roots)
                        by_name.setdefault(skill.name, []).append(skill)
        names = sorted(sorted(by_name), key=str.casefold)
        return [
            skill for name in names for skill in self._apply_policy(by_name[name], lambda other: by_name.get(other, []))
        ]

    def _named(self, name: str, at_hand: tuple[Segment, int, Skill] | None = None) -> list[Skill]:
        return self._apply_policy(self._stored(name, at_hand), self._stored)

    def _stored(self, name: str, at_hand: tuple[Segment, int, Skill] | None = None) -> list[Skill]:
        skills = []
        for index in self._indexes:
            for segment in index.segments:
                for doc in segment.keyed(name):
                    if doc in segment.dead:
                        continue
                    is_at_hand = at_hand and at_hand[0] is segment and at_hand[1] == doc
                    stored = at_hand[2] if at_hand and is_at_hand else Skill.unpacked(segment.record(doc), index.roots)
                    skill = self._as_it_is_now(stored, index)
                    if skill and skill.name == name:
                        skills.append(skill)
        return skills

    def _as_it_is_now(self, skill: Skill, index: RootIndex) -> Skill | None:
        """A deleted skill is never named, nor one that was switched off a moment ago."""
        stamp = stamp_of(skill.path)
        if stamp == skill.stamp:
            return skill
        self.is_behind = self._on_disk
        if stamp == -1:
            return None
        if self._has_deadline and not index.extra and index not in self._waiting:
            self._waiting.append(index)
        from singular.skills.reading import read_again

        return read_again(skill, index.formats)

    def _apply_policy(self, namesakes: list[Skill], with_name: Callable[[str], list[Skill]]) -> list[Skill]:
        for skill in namesakes:
            skill.excluded = self.policy.exclusion(skill)
            if skill.other_name and (others := with_name(skill.other_name)):
                from singular.skills.clashes import yield_to_host

                yield_to_host([skill], others)
        if len(namesakes) < 2:
            return namesakes
        from singular.skills.clashes import settle_clash

        return settle_clash(namesakes, self._context.settings["versionPolicy"])

    def _healing(self, read: Callable[[], T]) -> T:
        try:
            return read()
        except DamagedIndexError as error:
            self._context.log("warn", "index damaged", error=str(error))
        for index in filter(_is_damaged, self._indexes):
            if self._has_deadline:
                index.close()
                remove_file(index.path)
                self._waiting += [] if index in self._waiting else [index]
            else:
                self._refresh_index(index, True)
        self._index_changes()
        return read()


def _is_damaged(index: RootIndex) -> bool:
    try:
        for segment in index.segments:
            segment.verify()
    except DamagedIndexError:
        return True
    return False
