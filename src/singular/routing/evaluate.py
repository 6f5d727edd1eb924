"""Scoring decisions against labelled prompts, for `singular eval`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from singular.library.library import Library
from singular.routing.decision import Decision

RANKED = 10
# These are listed only for a file that has conversations.
CONVERSATION_RATES = {"reached": "Reached, then or earlier", "precise": "Precise"}
RATES = {
    "passed": "Prompts that pass",
    "shown": "Right skill shown",
    "silent": "Silent when it should be",
    "precision": "Shown names that are right",
    "hit1": "Hit@1",
    "hit3": "Hit@3",
    **CONVERSATION_RATES,
}


class Labelled(NamedTuple):
    """A prompt and its right skills. With none it wants silence: about `unwanted` if that is set, or altogether.

    Skills that are `ok` may be named and need not be. With no `conversation`, the prompt is one by itself.
    """

    id: object
    prompt: str
    gold: tuple[str, ...]
    kind: str = ""
    unwanted: str = ""
    ok: tuple[str, ...] = ()
    conversation: str = ""

    def is_wrong(self, name: str) -> bool:
        return name == self.unwanted if self.unwanted else name not in self.gold + self.ok


class CaseResult(NamedTuple):
    """What one prompt was given. `why` explains a miss, and is empty otherwise.

    `newly_right` has the right names that its conversation had not been given before.
    """

    case: Labelled
    ranked: list[str]
    shown: list[str]
    newly_right: set[str]
    why: str


def skills_meant(library: Library, labels: set[str]) -> dict[str, str]:
    """The usable skill that each label means. A label may leave out a plugin's prefix, or differ in case."""
    usable = [skill.name for skill in library.listing() if not skill.excluded]
    loosely = {name.rpartition(":")[2].lower(): name for name in usable} | {name.lower(): name for name in usable}
    exact = labels.intersection(usable)
    return {label: label if label in exact else loosely[label.lower()] for label in labels if label.lower() in loosely}


def outcome_of(case: Labelled, decision: Decision, usable: set[str], right_before: set[str]) -> CaseResult:
    """`right_before` has the skills that were rightly named earlier in the conversation."""
    matches = {match.item.name: match for match in decision.matches}
    ranked, shown = list(matches)[:RANKED], decision.shown
    newly_right = set(shown).intersection(case.gold + case.ok) - right_before

    def with_cause(name: str) -> str:
        return f"{name} ({decision.kind_of(name) or 'on ' + ', '.join(term for term, _ in matches[name].terms[:3])})"

    place = next((place for place, name in enumerate(ranked, 1) if name in case.gold), 0)
    if not case.gold:
        why = next((f"showed {with_cause(name)}" for name in shown if case.is_wrong(name)), "")
    elif (newly_right | right_before).intersection(case.gold):
        why = ""
    elif usable.isdisjoint(case.gold):
        why = "no usable skill has that name"
    elif not ranked:
        why = decision.silence
    elif place == 1 and decision.silence:
        why = f"ranked first, but {decision.silence}"
    else:
        position = f"ranked {place}" if place else f"not in the top {RANKED}"
        why = f"{position}; {'showed' if shown else 'first was'} {with_cause((shown or ranked)[0])}"
    return CaseResult(case, ranked, shown, newly_right, why)


def _wrong_hints(outcomes: Sequence[CaseResult]) -> int:
    return sum(outcome.case.is_wrong(name) for outcome in outcomes for name in outcome.shown)


def _rates(outcomes: Sequence[CaseResult]) -> dict[str, dict[str, Any]]:
    asking = [outcome for outcome in outcomes if outcome.case.gold]
    results = {
        "passed": [not outcome.why for outcome in outcomes],
        "shown": [any(name in outcome.case.gold for name in outcome.shown) for outcome in asking],
        "silent": [not outcome.why for outcome in outcomes if not outcome.case.gold],
        "precision": [not outcome.case.is_wrong(name) for outcome in asking for name in outcome.shown],
        "hit1": [any(name in outcome.case.gold for name in outcome.ranked[:1]) for outcome in asking],
        "hit3": [any(name in outcome.case.gold for name in outcome.ranked[:3]) for outcome in asking],
        "reached": [not outcome.why for outcome in asking],
        "precise": [True for outcome in outcomes for _ in outcome.newly_right] + [False] * _wrong_hints(outcomes),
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
        "conversations": len({outcome.case.conversation for outcome in outcomes} - {""}),
        "rates": rates,
        "wrongPer20": round(20 * _wrong_hints(outcomes) / len(outcomes), 2),
        "hintsPer20": round(20 * sum(len(outcome.shown) for outcome in outcomes) / len(outcomes), 2),
        "kinds": {kind: _rates([outcome for outcome in outcomes if outcome.case.kind == kind]) for kind in kinds},
        "misses": [
            {"id": case.id, "prompt": case.prompt, "gold": [*case.gold], "ranked": ranked, "shown": shown, "why": why}
            for case, ranked, shown, _, why in outcomes
            if why
        ],
        "failures": failures,
    }
