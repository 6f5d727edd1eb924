"""`singular why`: the last decision of a conversation, from the record in its history."""

from __future__ import annotations

import json
from typing import Any

from singular.commands.framework.call import CWD, Action, Call, Result, columns
from singular.state.history import History, HistoryEvent
from singular.state.layout import stored_sessions
from singular.system.text import one_line, time_ago

# In a terminal, this many of the latest conversations are searched for one in this project.
_SESSIONS_SEARCHED = 50
_JUDGED_KEYS = ("name", "confidence", "needed", "fits", "basis")
_HEADING = ("SKILL", "CONFIDENCE", "BAR", "FOR", "")
_OCCASIONS = {"prompt": "your last prompt", "edit": "an edit", "task": "a subagent's task"}
_BASES = {"subject": "its subject", "phrase": "a phrase that its author lists", "path": "a path that its author lists"}


def _last_decision(call: Call) -> HistoryEvent | None:
    environment = call.context.environment
    if not call.console.in_terminal:
        return History(environment, call.session_id).last("decision")
    keys = stored_sessions(environment)[:_SESSIONS_SEARCHED]
    decisions = (History(environment, key=key).last("decision") for key in keys)
    return next((event for event in decisions if event and event.root == environment.project_dir), None)


def _details(event: HistoryEvent) -> dict[str, Any]:
    record = json.loads(event.subject)
    return {
        "time": event.time,
        "on": record["on"],
        "hints": [
            {"name": name, "rule": dict(zip(("scope", "trigger"), rule)) or None}
            for name, *rule in record.get("hints", ())
        ],
        "silence": record.get("silence"),
        "suggested": record.get("suggested", []),
        "work": record.get("work", {}),
        "judged": [dict(zip(_JUDGED_KEYS, row)) for row in record.get("judged", ())],
        "muted": record.get("muted", []),
        "passedOver": record.get("passedOver", {}),
    }


def _outcome(row: dict[str, Any], details: dict[str, Any]) -> str:
    if any(hint["name"] == row["name"] for hint in details["hints"]):
        return "hinted"
    if row["fits"]:
        return "fits, but another went first" if details["hints"] else "fits"
    return "related, but unlikely to be needed" if row["confidence"] > row["needed"] else "not sure enough"


def _explained(details: dict[str, Any]) -> list[str]:
    names = ", ".join(hint["name"] for hint in details["hints"])
    result = f"hinted {names}" if names else f"no hint, as {details['silence']}"
    lines = [f"On {_OCCASIONS[details['on']]}, {time_ago(details['time'])}: {result}."]
    for hint in details["hints"]:
        if rule := hint["rule"]:
            whose = "your" if rule["scope"] == "user" else "this project's"
            lines.append(f"One of {whose} {rule['trigger']} rules named {hint['name']}, whatever the confidence.")
    lines += [f"A rule did not name {name}: {cause}." for name, cause in details["passedOver"].items()]
    if details["work"]:
        lines.append("Read as work of the kind: " + ", ".join(f"{kind} {p:.2f}" for kind, p in details["work"].items()))
    if details["muted"]:
        lines.append("Muted, and so not considered: " + ", ".join(details["muted"]))
    if details["suggested"]:
        lines.append("No installed skill fits, so this was suggested: " + ", ".join(details["suggested"]))
    rows = [
        (
            row["name"],
            f"{row['confidence']:.2f}",
            f"{row['needed']:.2f}",
            _BASES.get(row["basis"], f"{row['basis']} work"),
            _outcome(row, details),
        )
        for row in details["judged"]
    ]
    return [*map(one_line, lines), *([columns(rows, _HEADING, indent="  ")] if rows else [])]


def _why(call: Call) -> Result:
    call.context.see_as_hooks()
    lines = ["The mode is off, so no prompt is routed now."] if call.context.settings["mode"] == "off" else []
    if event := _last_decision(call):
        details = _details(event)
        return Result("\n".join([*lines, *_explained(details)]), {"decision": details})
    where = "project" if call.console.in_terminal else "conversation"
    return Result("\n".join(lines or [f"No prompt has been routed in this {where} yet."]), {"decision": None})


ACTIONS = {"": Action(_why, arguments=[CWD], any_config=True)}
