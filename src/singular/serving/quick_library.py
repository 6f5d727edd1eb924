"""What a large library needs: short cuts for a process's first search, and indexing that happens elsewhere."""

from __future__ import annotations

import os
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, Callable

from singular.config.context import Context
from singular.library.root_index import RootIndex
from singular.search.index.segment import DamagedIndexError, Segment
from singular.serving.served_library import ServedLibrary
from singular.serving.substrings import searched_text
from singular.skills.skill import Skill, stamp_of
from singular.system.files import make_directory, remove_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.library.root_index_update import Progress

# Brings a shelf's files up to date, from nothing if the flag is set, and says whether it could.
ShelfIndexer = Callable[[RootIndex, bool], bool]

LARGE_INDEX = 2000
# Python keeps the memory that indexing took, which up to here is a few megabytes.
MAX_FILES_INDEXED_HERE = 200
# Looking up more names than this one by one costs more than listing a large library whole.
_MAX_LOOKUPS = 1000
_SKILL_FILE = os.sep + "SKILL.md"


class QuickLibrary(ServedLibrary):
    def __init__(self, context: Context, *, indexer: ShelfIndexer | None = None, **options: Any) -> None:
        super().__init__(context, **options)
        self._indexer = indexer

    def _refresh_index(self, index: RootIndex, rebuild: bool, progress: Progress | None = None) -> None:
        if self._indexer and self._on_disk and not index.is_empty_place():
            if not rebuild and _is_current(index):
                remove_file(index.behind_marker)
                return
            if _is_work_for_the_indexer(index) and self._indexer(index, rebuild) and index.open():
                return
        super()._refresh_index(index, rebuild, progress)

    def size(self) -> int:
        """About how many skills there are."""
        return sum(segment.count - len(segment.dead) for index in self._indexes for segment in index.segments)

    def refresh_for_search(self, progress: Progress | None = None) -> None:
        """As `refresh`, but in a large folder it may miss a new skill that sits inside another skill's folder."""
        self.find_subprojects()
        for index in self._indexes:
            if not (self._on_disk and index.open() and _is_large_and_unchanged(index)):
                self._refresh_index(index, False, progress)

    def containing(self, text: str) -> list[Skill] | None:
        """As Haystack, but it unpacks only the records that may match. None if that would be wrong or slower."""
        wanted = text.lower()
        names = self._healing(lambda: self._candidates(wanted)) if text.isascii() else None
        if names is None:
            return None
        namesakes = map(self.named, sorted(sorted(names), key=str.casefold))
        return [skill for skills in namesakes for skill in skills if wanted in searched_text(skill)]

    def _candidates(self, wanted: str) -> set[str] | None:
        # Word by word, as a record keeps name and description apart and a match may span both.
        words = sorted(wanted.encode().split(), key=len, reverse=True) or [b""]
        names = set()
        for index in self._indexes:
            for segment in index.segments:
                for doc in _docs_with(segment, words):
                    names.add(Skill.unpacked(segment.record(doc), index.roots).name)
                    if len(names) > _MAX_LOOKUPS:
                        return None
        return names


def _is_current(index: RootIndex) -> bool:
    try:
        return bool(index.head or index.open()) and index.is_current()
    except DamagedIndexError:
        return False


def _is_work_for_the_indexer(index: RootIndex) -> bool:
    """Whether the shelf is large, and its index can be saved."""
    from singular.skills.scanning import Scan

    folder = os.path.dirname(index.path)
    try:
        make_directory(folder)
    except OSError:
        return False
    was_large = sum(segment.count for segment in index.segments) > MAX_FILES_INDEXED_HERE
    return os.access(folder, os.W_OK) and (was_large or len(Scan(index.roots).files) > MAX_FILES_INDEXED_HERE)


def _docs_with(segment: Segment, words: list[bytes]) -> Iterator[int]:
    """The live docs whose record has all the words, in any letter case. The rarest word should come first."""
    records, ends = segment.records_unchecked()
    records, position = records.lower(), 0
    while 0 <= (position := records.find(words[0], position)) < len(records):
        doc = bisect_right(ends, position)
        record = records[ends[doc - 1] if doc else 0 : ends[doc]]
        if doc not in segment.dead and all(map(record.__contains__, words)):
            yield doc
        position = ends[doc]


def _is_large_and_unchanged(index: RootIndex) -> bool:
    """Leaves out each skill's own folder, which halves the calls to the system."""
    if not index.base or index.base.count < LARGE_INDEX or not index.looks_current():
        return False
    try:
        stamps = index.manifest()[0]
    except DamagedIndexError:
        return False
    return all(path + _SKILL_FILE in stamps or stamp_of(path) == stamp for path, stamp in stamps.items())
