"""Descriptions so alike that neither a model nor the router can tell their skills apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from singular.search.text.terms import stems

# The share of two descriptions' words that they have in common.
COLLIDING_SHARE = 0.6
_MAX_COMPARED = 500


def closest_twins(descriptions: Sequence[str], first_count: int) -> dict[int, tuple[int, float]]:
    """For each of the first `first_count` descriptions that collides: its closest twin's position, and the share."""
    words = [frozenset(stems(description[:2000])) for description in descriptions]
    holders: dict[str, list[int]] = {}
    for position, own in enumerate(words):
        for word in own:
            holders.setdefault(word, []).append(position)
    twins = {}
    for position, own in enumerate(words[:first_count]):
        # A twin lacks only so many of these words, so it has one of the rarest.
        rarest = sorted(own, key=lambda word: (len(holders[word]), word))[: int(len(own) * (1 - COLLIDING_SHARE)) + 1]
        others = Counter(other for word in rarest for other in holders[word][:_MAX_COMPARED] if other != position)
        shares = [(len(own & words[other]) / len(own | words[other]), other) for other, _ in others.most_common(50)]
        if shares and max(shares)[0] >= COLLIDING_SHARE:
            twins[position] = max(shares)[::-1]
    return twins
