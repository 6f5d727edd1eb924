"""Ranks the docs of some segments against a prompt, and decides which are sure enough to name."""

from __future__ import annotations

from math import log

from singular.routing.terms import stems

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Generic, TypeVar

    from singular.routing.segment import Segment

    T = TypeVar("T")
else:
    # Generic for the type checker alone: importing typing would double the prompt hook's time.
    T = None
    Generic = {T: object}

THRESHOLDS = {"quiet": 0.6, "normal": 0.5, "eager": 0.4}


class Match(Generic[T]):
    __slots__ = ("confidence", "item", "score", "shown", "terms")

    def __init__(self, item: T, score: float, confidence: float, shown: bool, terms: list[tuple[str, float]]) -> None:
        self.item = item
        self.score = score
        self.confidence = confidence
        self.shown = shown
        self.terms = terms


class Ranking(Generic[T]):
    __slots__ = ("matches", "silence", "terms")

    def __init__(self, matches: list[Match[T]], terms: list[str], silence: str) -> None:
        self.matches = matches
        self.terms = terms
        self.silence = silence


def rank(
    prompt: str,
    segments: Sequence[Segment],
    admit: Callable[[Segment, int], T | None],
    *,
    stack: Sequence[str] = (),
    sensitivity: str = "normal",
    limit: int = 10,
) -> Ranking[T]:
    """The best `limit` docs that `admit` lets in, best first."""
    words = stems(prompt if len(prompt) < 4000 else f"{prompt[:2000]} {prompt[-2000:]}")
    terms = list(dict.fromkeys(words))
    pairs = list(dict.fromkeys(f"{first} {second}" for first, second in zip(words, words[1:])))
    total = sum(segment.count for segment in segments) + 1000
    parts: dict[tuple[int, int], dict[str, float]] = {}
    for term in terms + pairs:
        found = [segment.postings(term) for segment in segments]
        idf = log(total / (sum(count for count, _ in found) + 10)) * (0.35 if " " in term else 1) * 2.2 / 255
        for place, (_, postings) in enumerate(found):
            for posting in memoryview(postings).cast("I")[: max(limit, 200)]:
                parts.setdefault((place, posting & 0xFFFFFF), {})[term] = idf * (posting >> 24)
    matches: list[Match[T]] = []
    for (place, doc), part in sorted(parts.items(), key=lambda entry: -sum(entry[1].values())):
        if len(matches) >= limit:
            break
        item = None if doc in segments[place].dead else admit(segments[place], doc)
        if item is not None:
            score = sum(part.values())
            confidence = score / (score + 8.5 * len(terms) ** 0.25)
            shown = confidence >= THRESHOLDS[sensitivity] and (not matches or score > 0.8 * matches[0].score)
            matches.append(Match(item, score, confidence, shown, sorted(part.items(), key=lambda p: -p[1])[:6]))
    if not matches:
        return Ranking(matches, terms, "no skill shares a word with the prompt")
    return Ranking(matches, terms, "" if matches[0].shown else "the best match is too weak")
