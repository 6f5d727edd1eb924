"""Finds descriptions too alike for a model or the router to tell apart."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator

from singular.lint.skill_checks import WARNING, Problem
from singular.search.text.terms import stems
from singular.skills.skill import Skill

# The share of two descriptions' words that they have in common.
COLLIDING_SHARE = 0.6
_MAX_COMPARED = 500


def check_collisions(linted: list[Skill], installed: list[Skill]) -> Iterator[tuple[str, Problem]]:
    # An installed copy of a linted skill is no collision.
    names, real_paths = {skill.name for skill in linted}, {os.path.realpath(skill.path) for skill in linted}
    skills = linted + [
        skill
        for skill in installed
        if not (skill.excluded or skill.name.rpartition(":")[2] in names or os.path.realpath(skill.path) in real_paths)
    ]
    for skill, other, share in _most_similar(skills, len(linted)):
        message = f"the description collides with that of {other.name} ({other.path})"
        message += f": {share:.0%} of the words are shared"
        yield skill.path, Problem(WARNING, "collision", message, os.path.basename(skill.path))


def _most_similar(skills: list[Skill], count: int) -> Iterator[tuple[Skill, Skill, float]]:
    """Each of the first `count` skills that collides, with the most similar skill and their share of words."""
    words = [frozenset(stems(skill.description[:2000])) for skill in skills]
    holders: dict[str, list[int]] = {}
    for position, own in enumerate(words):
        for word in own:
            holders.setdefault(word, []).append(position)
    for position, own in enumerate(words[:count]):
        # A colliding description lacks few of these words, so it has one of the rarest.
        rarest = sorted(own, key=lambda word: (len(holders[word]), word))[: int(len(own) * (1 - COLLIDING_SHARE)) + 1]
        others = Counter(other for word in rarest for other in holders[word][:_MAX_COMPARED] if other != position)
        shares = [(len(own & words[other]) / len(own | words[other]), other) for other, _ in others.most_common(50)]
        share, closest = max(shares, default=(0, 0))
        if share >= COLLIDING_SHARE:
            yield skills[position], skills[closest], share
