"""`singular eval`: route labelled prompts as the hook would, and report the rates and the misses."""

from __future__ import annotations

from argparse import ArgumentTypeError
from typing import Any

from singular.commands.authors.evaluate_history import evaluate_history
from singular.commands.framework.call import CWD, FOLDER, Action, Argument, Call, Result, columns, flag
from singular.commands.framework.opening import HOST, library_as_routed, request_for
from singular.commands.framework.prompt_files import labelled_prompts, read_input
from singular.routing.evaluate import CONVERSATION_RATES, RATES, outcome_of, report_of, skills_meant
from singular.routing.route import route, slash_command
from singular.state.history import History, HistoryEvent
from singular.system.errors import SingularError, UsageError
from singular.system.text import counted, one_line

MISSES_LISTED = 20


def _evaluate(call: Call) -> Result:
    args = call.args
    if args.history:
        return evaluate_history(call)
    if args.file is None:
        raise UsageError("give a FILE of labelled prompts, or --history", "see `singular eval --help`")
    cases = labelled_prompts(read_input(call.context, args.file), args.file, args.skill or "")
    library = library_as_routed(call, args.folder, args.host)
    names = skills_meant(library, {name for case in cases for name in (*case.gold, *case.ok, case.unwanted) if name})
    if args.skill and args.skill not in names and any(args.skill in (*case.gold, case.unwanted) for case in cases):
        next_step = "give its name as `singular skills list` shows it, or add --folder DIR"
        raise SingularError(f"no usable skill is named {args.skill}", next_step)
    if unknown := sorted({name for case in cases for name in case.ok} - names.keys()):
        call.console.note(one_line(f'no usable skill has these names in "ok": {", ".join(unknown)}', 300))
    outcomes = []
    conversations: dict[object, tuple[History, set[str]]] = {}
    for done, case in enumerate(cases, 1):
        gold, ok = (tuple(names.get(name, name) for name in labels) for labels in (case.gold, case.ok))
        case = case._replace(gold=gold, ok=ok, unwanted=names.get(case.unwanted, ""))
        history, right = conversations.setdefault(case.conversation or done, (History(call.context.environment), set()))
        decision = route(request_for(call, library, case.prompt, installed_only=True, history=history))
        history.add(*decision.memory, *[event for item in decision.items for event in item.events])
        if command := slash_command(case.prompt):
            history.add(HistoryEvent("used", command))
        outcomes.append(outcome_of(case, decision, set(names.values()), right))
        right |= outcomes[-1].newly_right
        call.console.progress("Routing", done, len(cases))
    report = report_of(outcomes, args.fail_under or [])
    return Result(_text(report, args.all), report, 1 if report["failures"] else 0)


def _text(report: dict[str, Any], list_all: bool) -> str:
    misses = report["misses"]
    lines = []
    for miss in misses if list_all else misses[:MISSES_LISTED]:
        lines.append(one_line(f"{miss['id']}: {miss['prompt'][:400]}", 110))
        lines.append("  " + one_line(f"wanted {' or '.join(miss['gold']) or 'silence'}: {miss['why']}"))
    if len(misses) > MISSES_LISTED and not list_all:
        lines.append(f"… and {len(misses) - MISSES_LISTED} more; --all lists them")
    hidden = () if report["conversations"] else CONVERSATION_RATES
    labelled = [(RATES[rate], counts) for rate, counts in report["rates"].items() if rate not in hidden]
    labelled += [(f"Passed, of kind {kind}", rates["passed"]) for kind, rates in report["kinds"].items()]
    rows = [
        (label, f"{rate['percent']:.1f}%", f"{rate['count']} of {rate['of']}") for label, rate in labelled if rate["of"]
    ]
    heading = counted(report["prompts"], "prompt")
    if report["conversations"]:
        heading += f" in {counted(report['conversations'], 'conversation')}"
        rows.append(("Wrong hints per 20 prompts", f"{report['wrongPer20']:.2f}", ""))
        rows.append(("All hints per 20 prompts", f"{report['hintsPer20']:.2f}", ""))
    heading += f", {counted(len(misses), 'miss', 'misses')}"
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


_UNDER = f"exit 1 under this; RATE is one of {', '.join(RATES)} (default: passed)"
_ARGUMENTS = [
    Argument(
        "file",
        nargs="?",
        metavar="FILE",
        help='JSON lines or a list of {"prompt", "gold", "ok", "conversation"}; - is stdin',
    ),
    flag("--history", "replay your Claude Code transcripts, or those at FILE, and store none of their text"),
    Argument("--skill", metavar="NAME", help='the skill that a list of {"query", "should_trigger"} tests'),
    Argument("--fail-under", metavar="[RATE=]PERCENT", type=_threshold, action="append", help=_UNDER),
    flag("--all", f"list every miss, not the first {MISSES_LISTED}"),
    FOLDER,
    HOST,
    CWD,
]
ACTIONS = {"": Action(_evaluate, arguments=_ARGUMENTS)}
