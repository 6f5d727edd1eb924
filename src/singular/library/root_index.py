"""The index of one group of roots, for reading. Readers take no lock.

It has a small head file, which every change replaces. A large index also has an immutable base file; the head names it
and lists its outdated docs. The head's last doc is the manifest of all files, which the prompt hook seldom needs.
"""

from __future__ import annotations

import marshal
import os

from singular import __version__
from singular.search.index.segment import FORMAT, DamagedIndexError, Segment, open_segment
from singular.skills.skill import Root, stamp_of
from singular.system.cache import short_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.config.context import Context

# The manifest gives a doc in the base by its number, and one in the head as FIRST_IN_HEAD minus its number.
NO_DOC, FIRST_IN_HEAD = -1, -2
# Checking more paths than this would delay the start of a session; the background job does it.
MAX_PATHS_CHECKED_AT_START = 30_000
# The levels of `is_current`. TOP_FOLDERS takes a few stats, and notices a skill added to or removed from a root.
# SKILL_FILES halves the stats of a large index by skipping each skill's own folder, so it misses a new skill in there.
TOP_FOLDERS, SKILL_FILES, ALL_PATHS = range(3)
LARGE_INDEX = 2000


class RootIndex:
    """The search index of one group of roots: a head segment, perhaps a base, and changes held in memory.

    One that is not `is_ranked` has only the records and the names, and is never saved.
    """

    def __init__(self, context: Context, roots: list[Root], is_ranked: bool = True) -> None:
        self.roots, self.is_ranked = roots, is_ranked
        self.formats = context.settings["skillFormats"] if roots[0].layout == "library" else []
        # Whatever changes what is indexed gives another file, so versions and projects can share one cache.
        self.identity = repr((__version__, FORMAT, [(r.path, r.layout, r.prefix) for r in roots], self.formats))
        self.key = short_key(self.identity)
        self.path = context.environment.cache_path("index", self.key)
        self.head: Segment | None = None
        self.base: Segment | None = None
        # Skills that changed since the files were written, in memory only.
        self.extra: Segment | None = None
        self.meta: dict[str, Any] = {}
        self._manifest: Any = None

    @property
    def segments(self) -> list[Segment]:
        return [segment for segment in (self.base, self.head, self.extra) if segment]

    def open(self) -> bool:
        """Read the files afresh. False if there is no usable index."""
        self.close()
        try:
            head = self.head = open_segment(self.path)
            meta = marshal.loads(head.meta)
            if meta["identity"] != self.identity:
                raise DamagedIndexError("the index is of other folders")
            self.use_segments(head, open_segment(f"{self.path}.{meta['base']}") if meta["base"] else None)
        except (OSError, DamagedIndexError):
            self.close()
        return self.head is not None

    def use_segments(self, head: Segment, base: Segment | None) -> None:
        self.head, self.base, self.extra, self._manifest = head, base, None, None
        self.meta = marshal.loads(head.meta)
        head.dead = {head.count - 1}
        if base:
            base.dead = set(self.meta["dead"])

    def close(self) -> None:
        for segment in self.segments:
            segment.close()
        self.head = self.base = self.extra = self._manifest = None
        self.meta = {}

    def manifest(self) -> tuple[dict[str, int], dict[str, int]]:
        """The stamp of every file and folder, and where each file's doc is."""
        if self._manifest is None:
            self._manifest = marshal.loads(self.head.record(self.head.count - 1)) if self.head else ({}, {})
        return self._manifest  # type: ignore[no-any-return]

    def has_no_roots(self) -> bool:
        return all(stamp_of(root.path) == -1 for root in self.roots)

    def is_current(self, level: int = ALL_PATHS) -> bool:
        """Whether the index is open and matches the files, as far as a check at this level shows."""
        if self.head is None:
            return False
        if level == TOP_FOLDERS:
            is_marked = os.access(self.behind_marker, os.F_OK)
            return not is_marked and all(stamp_of(path) == stamp for path, stamp in self.meta["watched"])
        try:
            stamps = self.manifest()[0]
        except DamagedIndexError:
            return False
        if level == SKILL_FILES and self.base and self.base.count >= LARGE_INDEX and self.is_current(TOP_FOLDERS):
            return all(f"{path}{os.sep}SKILL.md" in stamps or stamp_of(path) == stamp for path, stamp in stamps.items())
        return list(map(stamp_of, stamps)) == list(stamps.values())

    def is_damaged(self) -> bool:
        try:
            for segment in self.segments:
                segment.verify()
        except DamagedIndexError:
            return True
        return False

    @property
    def behind_marker(self) -> str:
        """The path of an empty file that marks a change which TOP_FOLDERS would miss. The next update removes it."""
        return f"{self.path}.behind"

    def mark_if_behind(self) -> None:
        try:
            if self.open() and len(self.manifest()[0]) <= MAX_PATHS_CHECKED_AT_START and not self.is_current():
                open(self.behind_marker, "wb").close()
        except (OSError, DamagedIndexError):
            pass
