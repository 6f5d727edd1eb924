"""Finding the skills that have some text in their name or description, which the index's terms cannot."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from singular.routing.library import Library
from singular.routing.segment import Segment
from singular.skills.skill import Skill

# Looking up more names than this one by one costs more than listing a large library whole.
_MAX_LOOKUPS = 1000


def searched_text(skill: Skill) -> str:
    return f"{skill.name} {skill.description}".lower()


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class Haystack:
    """For many searches: the texts of all skills, joined, so that a search is a few scans."""

    def __init__(self, skills: list[Skill]) -> None:
        texts = [_encoded(searched_text(skill)) for skill in skills]
        self._skills = skills
        # No UTF-8 text has this byte, so no match spans two skills.
        self._joined = b"\xff".join(texts)
        self._ends = list(accumulate(len(text) + 1 for text in texts))

    def containing(self, text: str) -> list[Skill]:
        needle, found, position = _encoded(text.lower()), [], 0
        while self._skills and (position := self._joined.find(needle, position)) >= 0:
            number = bisect_right(self._ends, position)
            found.append(self._skills[number])
            position = self._ends[number]
        return found


class SiftedLibrary(Library):
    """For one search: looks through the stored records, and unpacks only those that may match."""

    def size(self) -> int:
        """About how many skills there are."""
        return sum(segment.count - len(segment.dead) for shelf in self._shelves for segment in shelf.segments)

    def containing(self, text: str) -> list[Skill] | None:
        """In the order of `listing`. None if this way would be wrong or slower."""
        wanted = text.lower()
        names = self._healing(lambda: self._candidates(wanted)) if text.isascii() else None
        if names is None:
            return None
        namesakes = map(self.named, sorted(sorted(names), key=str.casefold))
        return [skill for skills in namesakes for skill in skills if wanted in searched_text(skill)]

    def _candidates(self, wanted: str) -> set[str] | None:
        # A record keeps name and description apart, and a match may begin in one and end in the other.
        words = sorted(wanted.encode().split(), key=len, reverse=True) or [b""]
        longest, names = words[0], set()
        for shelf in self._shelves:
            for record in (record for segment in shelf.segments for record in _live_records(segment)):
                lowered = record.lower()
                if longest in lowered and all(word in lowered for word in words):
                    names.add(Skill.unpacked(record, shelf.roots).name)
                    if len(names) > _MAX_LOOKUPS:
                        return None
        return names


def _live_records(segment: Segment) -> list[bytes]:
    return [record for doc, record in enumerate(segment.records()) if doc not in segment.dead]
