"""A shelf: the index of one group of roots, as it is read.

It is a small head, replaced on every change, and for a big shelf an immutable base that the head names, with the
base's outdated docs. The head's last doc is the manifest of all files, which the prompt hook seldom needs.
Readers take no lock.
"""

from __future__ import annotations

import marshal
import os

from singular import __version__
from singular.search.index.segment import FORMAT, DamagedIndexError, Segment
from singular.skills.skill import Root, stamp_of
from singular.system.cache import short_key
from singular.system.files import open_regular

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.config.context import Context

# The manifest gives a doc in the base by its number, and one in the head as FIRST_IN_HEAD minus its number.
NO_DOC, FIRST_IN_HEAD = -1, -2
# Checking more paths than this would delay the start of a session; the background job does it.
MAX_PATHS_CHECKED_AT_START = 30_000


class RootIndex:
    __slots__ = ("_manifest", "base", "extra", "formats", "head", "identity", "key", "meta", "path", "roots")

    def __init__(self, context: Context, roots: list[Root]) -> None:
        self.roots = roots
        self.formats = context.settings["skillFormats"] if roots[0].layout == "library" else []
        # Whatever changes what is indexed gives another file, so versions and projects can share one cache.
        self.identity = repr((__version__, FORMAT, [(r.path, r.layout, r.prefix) for r in roots], self.formats))
        self.key = short_key(self.identity)
        self.path = context.environment.cache_path("index", self.key)
        self.head: Segment | None = None
        self.base: Segment | None = None
        # Skills too new for the files, read for this run alone.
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
            head = self.head = _open_segment(self.path)
            meta = marshal.loads(head.meta)
            if meta["identity"] != self.identity:
                raise DamagedIndexError("the index is of other folders")
            self.take(head, _open_segment(f"{self.path}.{meta['base']}") if meta["base"] else None)
        except (OSError, DamagedIndexError):
            self.close()
        return self.head is not None

    def take(self, head: Segment, base: Segment | None) -> None:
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

    def is_empty_place(self) -> bool:
        """Whether none of the roots exists, so that there is nothing to index."""
        return all(stamp_of(root.path) == -1 for root in self.roots)

    def looks_current(self) -> bool:
        """A few stats, which notice a skill added to or removed from a root."""
        if self.head is None or os.access(self.behind_marker, os.F_OK):
            return False
        return all(stamp_of(path) == stamp for path, stamp in self.meta["watched"])

    @property
    def behind_marker(self) -> str:
        """A file that says what a few stats would not show. The next update removes it."""
        return f"{self.path}.behind"

    def mark_if_behind(self) -> None:
        try:
            if self.open() and len(self.manifest()[0]) <= MAX_PATHS_CHECKED_AT_START and not self.is_current():
                open(self.behind_marker, "wb").close()
        except (OSError, DamagedIndexError):
            pass

    def drop(self, doc: int) -> None:
        """Leave out a doc of the manifest, for this run."""
        segment, number = (self.base, doc) if doc >= 0 else (self.head, FIRST_IN_HEAD - doc)
        if segment and doc != NO_DOC:
            segment.dead.add(number)

    def is_current(self) -> bool:
        stamps = self.manifest()[0]
        return self.head is not None and list(map(stamp_of, stamps)) == list(stamps.values())


def _open_segment(path: str) -> Segment:
    stream = open_regular(path)
    try:
        return Segment(stream)
    except DamagedIndexError:
        stream.close()
        raise
