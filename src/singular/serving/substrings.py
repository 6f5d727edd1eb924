"""A substring search of names and descriptions that needs no listing, for a process that may search only once."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator

from singular.library.library import Library
from singular.search.index.segment import DamagedIndexError, Segment
from singular.skills.skill import Skill

# Looking up more names than this one by one costs more than listing a large library whole.
_MAX_LOOKUPS = 1000


def searched_text(skill: Skill) -> str:
    return f"{skill.name} {skill.description}".lower()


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
    return [skill for skill in candidates if wanted in searched_text(skill)]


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
