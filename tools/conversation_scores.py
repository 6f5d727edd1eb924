"""Scores the hints that conversations were given. docs/routing.md defines the measures."""

from typing import NamedTuple

from fitting.examples import label_of

CONFIDENCE_BANDS = ((0, 0.65), (0.65, 0.75), (0.75, 0.85), (0.85, 1.01))


class Outcome(NamedTuple):
    """One prompt's labels, and the confidence of each hint that it got."""

    conversation: str
    language: str
    gold: list
    ok: list
    hints: dict


def _percent(hits):
    return round(100 * sum(hits) / len(hits)) if hits else None


def _wants_kind(outcome):
    return any(label.main and not label.products for label in map(label_of, outcome.gold))


def measures(outcomes):
    right, wrong, wanting = set(), 0, []
    for outcome in outcomes:
        acceptable = outcome.hints.keys() & {*outcome.gold, *outcome.ok}
        right |= {(outcome.conversation, name) for name in acceptable}
        wrong += len(outcome.hints) - len(acceptable)
        if outcome.gold:
            wanting.append((outcome, any((outcome.conversation, name) in right for name in outcome.gold)))
    return {
        "prompts": len(outcomes),
        "want a skill": len(wanting),
        "reached": _percent([reached for _, reached in wanting]),
        "precise": _percent([True] * len(right) + [False] * wrong),
        "wrong per 20": round(20 * wrong / len(outcomes), 2),
        "hints per 20": round(20 * sum(len(outcome.hints) for outcome in outcomes) / len(outcomes), 1),
        "want a kind": sum(_wants_kind(outcome) for outcome, _ in wanting),
        "kinds reached": _percent([reached for outcome, reached in wanting if _wants_kind(outcome)]),
        "subjects reached": _percent([reached for outcome, reached in wanting if not _wants_kind(outcome)]),
        "on the turn": _percent([not outcome.hints.keys().isdisjoint(outcome.gold) for outcome, _ in wanting]),
    }


def report(results):
    """Lines for each setting, then for the first one by language and by confidence."""
    outcomes = next(iter(results.values()))
    languages = sorted({outcome.language for outcome in outcomes})
    by_language = {code: [outcome for outcome in outcomes if outcome.language == code] for code in languages}
    for title, found in {**results, **by_language}.items():
        yield f"{title}: " + ", ".join(f"{name} {value}" for name, value in measures(found).items())
    hints = [(sure, name in one.gold + one.ok) for one in outcomes for name, sure in one.hints.items()]
    for low, high in CONFIDENCE_BANDS:
        band = [is_acceptable for sure, is_acceptable in hints if low <= sure < high]
        yield f"confidence {low} to {min(high, 1)}: {_percent(band)}% of {len(band)} hints are acceptable"
