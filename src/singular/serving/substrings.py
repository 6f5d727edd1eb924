"""Finding the skills that have some text in their name or description, which the index's terms cannot do.

`search_records` needs no listing, so it is the quicker for one search. `JoinedTexts` is the quicker for many.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

from singular.library.library import Library
from singular.search.index.segment import DamagedIndexError, Segment
from singular.skills.skill import Skill

# Looking up more names than this one by one costs more than listing a large library whole.
_MAX_LOOKUPS = 1000


def _searched_text(skill: Skill) -> str:
    return f"{skill.name} {skill.description}".lower()


class JoinedTexts:
    """The searched texts of a listing as one string, so that a search is a single scan."""

    def __init__(self, skills: list[Skill]) -> None:
        # No UTF-8 text has this byte, so no match spans two skills.
        texts = [_searched_text(skill).encode("utf-8", "surrogatepass") + b"\xff" for skill in skills]
        self._skills, self._joined, self._ends = skills, b"".join(texts), list(accumulate(map(len, texts)))

    def search(self, wanted: str) -> list[Skill]:
        needle = wanted.encode("utf-8", "surrogatepass")
        return [self._skills[number] for number in _parts_with(self._joined, self._ends, needle)]


def search_records(library: Library, wanted: str) -> list[Skill] | None:
    """The skills that contain this lowercase ASCII text, by name. None if a listing would do better."""
    # Word by word, as a record keeps name and description apart and a match may span both.
    words = sorted(wanted.encode().split(), key=len, reverse=True) or [b""]
    names = set()
    try:
        for index in library.indexes:
            for segment in index.segments:
                for doc in _docs_with(segment, words):
                    names.add(Skill.unpacked(segment.record(doc), index.roots).name)
                    if len(names) > _MAX_LOOKUPS:
                        return None
    except DamagedIndexError:
        return None
    candidates = (skill for name in sorted(sorted(names), key=str.casefold) for skill in library.named(name))
    return [skill for skill in candidates if wanted in _searched_text(skill)]


def _docs_with(segment: Segment, words: list[bytes]) -> Iterator[int]:
    """The live docs whose record has all the words, in any letter case. The rarest word should come first."""
    records, ends = segment.records_unchecked()
    records = records.lower()
    for doc in _parts_with(records, ends, words[0]):
        record = records[ends[doc - 1] if doc else 0 : ends[doc]]
        if doc not in segment.dead and all(map(record.__contains__, words)):
            yield doc


def _parts_with(joined: bytes, ends: list[int], needle: bytes) -> Iterator[int]:
    """The numbers of the parts in which `needle` starts. `ends` says where each part of `joined` ends."""
    position = 0
    while 0 <= (position := joined.find(needle, position)) < len(joined):
        number = bisect_right(ends, position)
        yield number
        position = ends[number]
