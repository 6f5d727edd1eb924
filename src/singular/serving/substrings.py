"""Finding the skills that have some text in their name or description, which the index's terms cannot."""

from __future__ import annotations

from bisect import bisect_right
from itertools import accumulate

from singular.skills.skill import Skill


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
