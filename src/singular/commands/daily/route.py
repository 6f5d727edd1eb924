"""`singular route`: what the prompt hook would add in a new session, and why."""

from __future__ import annotations

import json
from typing import Any

from singular.commands.framework.call import CWD, FOLDER, Action, Argument, Call, Result, columns, flag
from singular.commands.framework.opening import HOST, library_as_routed, note_other_hosts, request_for
from singular.commands.framework.prompt_files import json_lines, read_input
from singular.library.library import Library
from singular.routing.decision import Decision
from singular.routing.evaluate import RANKED
from singular.routing.explanation import matches_json, purpose_words, work_json
from singular.routing.loads import fill_loads
from singular.routing.route import route
from singular.system.errors import SingularError, UsageError
from singular.system.text import TAG


def _route(call: Call) -> Result:
    args = call.args
    prompt = " ".join(args.prompt) or getattr(args, "text", "")
    if bool(prompt or args.prompt) == bool(args.batch) or (args.batch and not call.console.in_terminal):
        raise UsageError("give either a prompt or --batch FILE", 'try `singular route "write a postmortem"`')
    if args.batch:
        return _batch(call)
    if prompt == "-" and call.console.in_terminal:
        prompt = read_input(call.context, "-")
    library = library_as_routed(call, args.folder, args.host, prompt)
    decision = _decide(call, library, prompt)
    if not args.why and not args.json and not decision.text:
        call.console.note(f"no hint: {decision.silence}")
        note_other_hosts(call)
    details = _details(decision, library)
    for remark in [*call.context.rules.problems, *decision.problems, *(() if args.json else details["notices"])]:
        call.console.note(remark.removeprefix(f"{TAG} "))
    return Result(_explained(details) if args.why else decision.text, details)


def _decide(call: Call, library: Library, prompt: str) -> Decision:
    request = request_for(call, library, prompt)
    decision = route(request)
    fill_loads(request, decision, "never")
    return decision


def _names(decision: Decision) -> dict[str, list[str]]:
    return {
        "ranked": [match.item.name for match in decision.matches[:RANKED]],
        "shown": decision.shown,
        "suggested": [item.reference for item in decision.suggestions],
        "loads": [load.reference for load in decision.loads],
    }


def _batch(call: Call) -> Result:
    name = call.args.batch
    rows = json_lines(read_input(call.context, name), name)
    for number, row in rows:
        if not isinstance(row, dict) or not isinstance(row.get("prompt"), str):
            raise SingularError(f'{name}, line {number}, has no "prompt" string', 'each line is {"id": …, "prompt": …}')
    library = library_as_routed(call, call.args.folder, call.args.host)
    lines = []
    for done, (number, row) in enumerate(rows, 1):
        decision = _decide(call, library, row["prompt"])
        names = {key: value for key, value in _names(decision).items() if value or key in ("ranked", "shown")}
        lines.append(json.dumps({"id": row.get("id", number), **names}))
        call.console.progress("Routing", done, len(rows))
    return Result("\n".join(lines))


def _details(decision: Decision, library: Library) -> dict[str, Any]:
    rules = [hint.rule for hint in decision.hints if hint.rule]
    return {
        **_names(decision),
        "context": decision.text,
        "notices": [item.for_user for item in decision.items if item.for_user and item not in decision.hints],
        "silence": decision.silence or None,
        "rules": [{"skill": rule.skill, "scope": rule.scope, "trigger": rule.trigger} for rule in rules],
        "passedOver": decision.passed_over,
        "muted": decision.muted,
        "terms": decision.terms,
        "stack": library.project.stack,
        "work": work_json(decision),
        "matches": matches_json(decision),
    }


def _explained(details: dict[str, Any]) -> str:
    lines = [details["context"]] if details["context"] else []
    if details["silence"]:
        lines.append(f"{'No hint' if lines else 'Silent'}: {details['silence']}")
    lines += ["", "Terms: " + (", ".join(details["terms"][:60]) or "none")]
    lines.append("Work: " + (", ".join(f"{kind} {chance:.2f}" for kind, chance in details["work"].items()) or "none"))
    lines += ["Rule: a {trigger} rule of the {scope}'s named {skill}".format(**rule) for rule in details["rules"]]
    lines += [f"Rule: {name} was not named: {cause}" for name, cause in details["passedOver"].items()]
    if details["muted"]:
        lines.append("Muted: " + ", ".join(details["muted"]))
    if details["stack"]:
        lines.append("Stack: " + ", ".join(details["stack"]))
    rows = [
        (
            ("* " if match["shown"] else "- ") + match["name"],
            f"{match['score']:.1f}",
            f"{match['confidence']:.2f}",
            purpose_words(match) + (f"; its author lists this {match['declared']}" if match["declared"] else ""),
            ", ".join(f"{term} {part:.1f}" for term, part in list(match["terms"].items())[:4]),
        )
        for match in details["matches"]
    ]
    if rows:
        lines += ["", columns(rows, ("SKILL (* shown)", "SCORE", "CONFIDENCE", "FOR", "BEST TERMS"))]
    return "\n".join(lines)


ACTIONS = {
    "": Action(
        _route,
        arguments=[
            Argument("prompt", nargs="*", metavar="PROMPT", help="the prompt; - reads it from standard input"),
            flag("--why", "show the terms, kinds of work, scores and reason for silence; not with --batch"),
            FOLDER,
            Argument("--batch", metavar="FILE", help='route JSON lines of {"id", "prompt"}; - is standard input'),
            HOST,
            CWD,
        ],
        free_text=0,
    )
}
