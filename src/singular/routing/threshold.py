"""Which of a ranking's matches are likely enough to be named."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from singular.search.rank.ranking import Match, Ranking

    T = TypeVar("T")

MAX_SHOWN = 3
# A runner-up is named beside the best skill if it scores within this margin, which narrows as confidence rises.
MARGIN, NARROWING = 2.8, 1.4


def confident_matches(ranking: Ranking[T]) -> list[Match[T]]:
    """The best match and its close runners-up, if the confidence reaches the threshold."""
    matches = ranking.matches
    return close_to_best(matches) if matches and matches[0].confidence >= ranking.threshold else []


def close_to_best(matches: list[Match[T]]) -> list[Match[T]]:
    """The matches within the margin, less copies of a better one and skills that rule this prompt out."""
    close: list[Match[T]] = []
    for match in matches[:MAX_SHOWN]:
        is_close = match.score >= matches[0].score - MARGIN + NARROWING * matches[0].confidence
        if is_close and not match.is_ruled_out and not any(map(match.resembles, close)):
            close.append(match)
    return close


def why_unsure(ranking: Ranking[T]) -> str:
    if not ranking.terms:
        return "the prompt has no word to match on"
    if not ranking.matches:
        return "no skill shares a word with the prompt"
    best = ranking.matches[0]
    if best.is_ruled_out:
        return "the best match says that it is not for this"
    rounded_down = int(best.confidence * 100) / 100
    return f"confidence in the best match is {rounded_down:.2f}, and {ranking.threshold:.2f} is needed"
