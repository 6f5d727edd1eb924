"""`singular eval`: route labelled prompts as the hook would, and report the rates and the misses."""

from __future__ import annotations

from argparse import ArgumentTypeError
from collections.abc import Sequence
from typing import Any, NamedTuple

from singular.commands.authors.labelled_prompts import Labelled, labelled_prompts
from singular.commands.framework.call import CWD, FOLDER, Action, Argument, Call, Result, flag
from singular.commands.framework.columns import columns
from singular.commands.framework.json_lines import read_input
from singular.commands.framework.opening import HOST, library_as_routed
from singular.library.library import Library
from singular.routing.decision import Decision, decide
from singular.system.errors import SingularError, UsageError
from singular.system.text import counted, one_line

RANKED = 10
MISSES_LISTED = 20
RATES = {
    "passed": "Prompts that pass",
    "shown": "Right skill shown",
    "silent": "Silent when it should be",
    "precision": "Shown names that are right",
    "hit1": "Hit@1",
    "hit3": "Hit@3",
}


class Outcome(NamedTuple):
    """`why` is empty when the prompt passes."""

    case: Labelled
    ranked: list[str]
    shown: list[str]
    why: str


def _evaluate(call: Call) -> Result:
    args = call.args
    if args.file == "-" and not call.console.in_terminal:
        raise UsageError("there is no standard input here", "give the file's name")
    cases = labelled_prompts(read_input(call.context, args.file), args.file, args.skill or "")
    library = library_as_routed(call, args.folder, args.host)
    names = _host_names(library, {name for case in cases for name in (*case.gold, case.unwanted) if name})
    if args.skill and args.skill not in names and any(args.skill in (*case.gold, case.unwanted) for case in cases):
        next_step = "give its name as `singular skills list` shows it, or add --folder DIR"
        raise SingularError(f"no usable skill is named {args.skill}", next_step)
    outcomes = []
    for done, case in enumerate(cases, 1):
        case = case._replace(
            gold=tuple(names.get(name, name) for name in case.gold), unwanted=names.get(case.unwanted, "")
        )
        decision = decide(case.prompt, library, call.context.settings, ranked=RANKED)
        outcomes.append(_outcome(case, decision, set(names.values())))
        call.console.progress("Routing", done, len(cases))
    report = _report(outcomes, args.fail_under)
    return Result(_text(report, args.all), report, 1 if report["failures"] else 0)


def _host_names(library: Library, labels: set[str]) -> dict[str, str]:
    """The usable skill that each label means. A label may leave out a plugin's prefix, or differ in case."""
    usable = [skill.name for skill in library.listing() if not skill.excluded]
    loosely = {name.rpartition(":")[2].lower(): name for name in usable} | {name.lower(): name for name in usable}
    exact = labels.intersection(usable)
    return {label: label if label in exact else loosely[label.lower()] for label in labels if label.lower() in loosely}


def _outcome(case: Labelled, decision: Decision, usable: set[str]) -> Outcome:
    matches = decision.ranking.matches[:RANKED] if decision.ranking else []
    ranked, shown = [match.item.name for match in matches], [skill.name for skill in decision.shown]

    def with_terms(name: str) -> str:
        return f"{name} (on {', '.join(term for term, _ in matches[ranked.index(name)].terms[:3])})"

    if not case.gold:
        wrong = [name for name in shown if name == case.unwanted or not case.unwanted]
        return Outcome(case, ranked, shown, f"showed {with_terms(wrong[0])}" if wrong else "")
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
        standing = f"ranked {place}" if place else f"not in the top {RANKED}"
        why = f"{standing}; {'showed' if shown else 'first was'} {with_terms(ranked[0])}"
    return Outcome(case, ranked, shown, why)


def _rates(outcomes: Sequence[Outcome]) -> dict[str, dict[str, Any]]:
    asking = [outcome for outcome in outcomes if outcome.case.gold]
    trials = {
        "passed": [not outcome.why for outcome in outcomes],
        "shown": [not outcome.why for outcome in asking],
        "silent": [not outcome.why for outcome in outcomes if not outcome.case.gold],
        "precision": [name in outcome.case.gold for outcome in asking for name in outcome.shown],
        "hit1": [any(name in outcome.case.gold for name in outcome.ranked[:1]) for outcome in asking],
        "hit3": [any(name in outcome.case.gold for name in outcome.ranked[:3]) for outcome in asking],
    }
    return {
        rate: {"count": sum(hits), "of": len(hits), "percent": round(100 * sum(hits) / len(hits), 1) if hits else None}
        for rate, hits in trials.items()
    }


def _report(outcomes: Sequence[Outcome], thresholds: Sequence[tuple[str, float]]) -> dict[str, Any]:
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
            {
                "id": case.id,
                "prompt": case.prompt,
                "gold": list(case.gold),
                "ranked": ranked,
                "shown": shown,
                "why": why,
            }
            for case, ranked, shown, why in outcomes
            if why
        ],
        "failures": failures,
    }


def _text(report: dict[str, Any], list_all: bool) -> str:
    misses = report["misses"]
    lines = []
    for miss in misses if list_all else misses[:MISSES_LISTED]:
        lines.append(one_line(f"{miss['id']}: {miss['prompt'][:400]}", 110))
        lines.append("  " + one_line(f"wanted {' or '.join(miss['gold']) or 'silence'}: {miss['why']}"))
    if len(misses) > MISSES_LISTED and not list_all:
        lines.append(f"… and {len(misses) - MISSES_LISTED} more; --all lists them")
    labelled = [(RATES[rate], figure) for rate, figure in report["rates"].items()]
    labelled += [(f"Passed, of kind {kind}", rates["passed"]) for kind, rates in report["kinds"].items()]
    rows = [
        (label, f"{rate['percent']:.1f}%", f"{rate['count']} of {rate['of']}") for label, rate in labelled if rate["of"]
    ]
    heading = f"{counted(report['prompts'], 'prompt')}, {counted(len(misses), 'miss', 'misses')}"
    summary = [heading, columns(rows, indent="  "), *(f"Failed: {failure}" for failure in report["failures"])]
    return "\n".join([*lines, "", *summary] if lines else summary)


def _threshold(text: str) -> tuple[str, float]:
    rate, _, number = text.rpartition("=")
    rate = rate.strip().lower().replace("@", "") or "passed"
    if rate not in RATES:
        raise ArgumentTypeError(f"the rate is one of {', '.join(RATES)}")
    try:
        least = float(number.strip().removesuffix("%"))
    except ValueError:
        least = -1
    # A fraction such as 0.8 would let nearly anything pass.
    if not (least == 0 or 1 <= least <= 100):
        raise ArgumentTypeError("give a percentage from 1 to 100, such as 80 or silent=95")
    return rate, least


ACTIONS = {
    "": Action(
        _evaluate,
        arguments=[
            Argument("file", metavar="FILE", help='JSON lines or a list of {"prompt", "gold"}; - is standard input'),
            Argument("--skill", metavar="NAME", help='the skill that a list of {"query", "should_trigger"} tests'),
            Argument(
                "--fail-under",
                metavar="[RATE=]PERCENT",
                type=_threshold,
                action="append",
                default=[],
                help=f"exit 1 under this; RATE is one of {', '.join(RATES)} (default: passed)",
            ),
            flag("--all", f"list every miss, not the first {MISSES_LISTED}"),
            FOLDER,
            HOST,
            CWD,
        ],
    )
}
