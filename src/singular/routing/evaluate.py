"""Scoring decisions against labelled prompts, for `singular eval`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from singular.library.library import Library
from singular.routing.decision import Decision

RANKED = 10
RATES = {
    "passed": "Prompts that pass",
    "shown": "Right skill shown",
    "silent": "Silent when it should be",
    "precision": "Shown names that are right",
    "hit1": "Hit@1",
    "hit3": "Hit@3",
}


class Labelled(NamedTuple):
    """A prompt and its right skills. With none it wants silence: about `unwanted` if that is set, or altogether."""

    id: object
    prompt: str
    gold: tuple[str, ...]
    kind: str = ""
    unwanted: str = ""


class CaseResult(NamedTuple):
    """What one prompt was given. `why` explains a miss, and is empty otherwise."""

    case: Labelled
    ranked: list[str]
    shown: list[str]
    why: str


def skills_meant(library: Library, labels: set[str]) -> dict[str, str]:
    """The usable skill that each label means. A label may leave out a plugin's prefix, or differ in case."""
    usable = [skill.name for skill in library.listing() if not skill.excluded]
    loosely = {name.rpartition(":")[2].lower(): name for name in usable} | {name.lower(): name for name in usable}
    exact = labels.intersection(usable)
    return {label: label if label in exact else loosely[label.lower()] for label in labels if label.lower() in loosely}


def outcome_of(case: Labelled, decision: Decision, usable: set[str]) -> CaseResult:
    matches = decision.matches[:RANKED]
    ranked, shown = [match.item.name for match in matches], decision.shown

    def with_terms(name: str) -> str:
        return f"{name} (on {', '.join(term for term, _ in matches[ranked.index(name)].terms[:3])})"

    if not case.gold:
        wrong = [name for name in shown if name == case.unwanted or not case.unwanted]
        return CaseResult(case, ranked, shown, f"showed {with_terms(wrong[0])}" if wrong else "")
    place = next((place for place, name in enumerate(ranked, 1) if name in case.gold), 0)
    if any(name in case.gold for name in shown):
        why = ""
    elif usable.isdisjoint(case.gold):
        why = "no usable skill has that name"
    elif not ranked:
        why = decision.silence
    elif place == 1:
        why = f"ranked first, but {decision.silence}"
    else:
        position = f"ranked {place}" if place else f"not in the top {RANKED}"
        why = f"{position}; {'showed' if shown else 'first was'} {with_terms(ranked[0])}"
    return CaseResult(case, ranked, shown, why)


def _rates(outcomes: Sequence[CaseResult]) -> dict[str, dict[str, Any]]:
    asking = [outcome for outcome in outcomes if outcome.case.gold]
    results = {
        "passed": [not outcome.why for outcome in outcomes],
        "shown": [not outcome.why for outcome in asking],
        "silent": [not outcome.why for outcome in outcomes if not outcome.case.gold],
        "precision": [name in outcome.case.gold for outcome in asking for name in outcome.shown],
        "hit1": [any(name in outcome.case.gold for name in outcome.ranked[:1]) for outcome in asking],
        "hit3": [any(name in outcome.case.gold for name in outcome.ranked[:3]) for outcome in asking],
    }
    return {
        rate: {"count": sum(hits), "of": len(hits), "percent": round(100 * sum(hits) / len(hits), 1) if hits else None}
        for rate, hits in results.items()
    }


def report_of(outcomes: Sequence[CaseResult], thresholds: Sequence[tuple[str, float]]) -> dict[str, Any]:
    rates = _rates(outcomes)
    kinds = sorted({outcome.case.kind for outcome in outcomes} - {""})
    failures = []
    for rate, least in thresholds:
        if not rates[rate]["of"]:
            failures.append(f"{rate} cannot reach {least:g}%: no prompt counts towards it")
        elif 100 * rates[rate]["count"] < least * rates[rate]["of"]:
            failures.append(f"{rate} is {rates[rate]['percent']:g}%, under {least:g}%")
    return {
        "prompts": len(outcomes),
        "rates": rates,
        "kinds": {kind: _rates([outcome for outcome in outcomes if outcome.case.kind == kind]) for kind in kinds},
        "misses": [
            {"id": case.id, "prompt": case.prompt, "gold": [*case.gold], "ranked": ranked, "shown": shown, "why": why}
            for case, ranked, shown, why in outcomes
            if why
        ],
        "failures": failures,
    }
