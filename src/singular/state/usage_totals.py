"""Counting usage events per skill, and folding them into usage.json so that the records stay small."""

from __future__ import annotations

import json
import os
from typing import Any

from singular.config.context import Context
from singular.state.usage import EVENTS_NAME, MAX_EVENTS_BYTES, USAGE_VERSION
from singular.system.cache import short_key
from singular.system.errors import SingularError
from singular.system.files import read_bytes, remove_file
from singular.system.json_files import as_object, read_versioned, write_object

COUNTS = ("named", "usedAfterHint", "usedWithoutHint")
MAX_SKILLS = 20_000
RECENT_HINTS = 5
# Hints not yet followed, kept so that a use in a long session still finds its hint.
_MAX_OPEN_HINTS = 1000


def _paths(context: Context) -> tuple[str, str, str]:
    events = context.environment.state_path(EVENTS_NAME)
    return context.environment.state_path("usage.json"), f"{events}.folding", events


def _read_events(path: str) -> bytes:
    try:
        return read_bytes(path, 400 * MAX_EVENTS_BYTES)
    except FileNotFoundError:
        return b""


def _read_totals(path: str) -> dict[str, Any]:
    totals = {"since": None, "skills": {}, "hints": {}, "folded": "", **read_versioned(path, USAGE_VERSION)}
    recent = map(as_object, totals["recent"]) if isinstance(totals.get("recent"), list) else ()
    totals["recent"] = [hint for hint in recent if type(hint.get("name")) is str and type(hint.get("time")) is int]
    skills = totals["skills"]
    rows = skills.values() if isinstance(skills, dict) and isinstance(totals["hints"], dict) else [None]
    if not all(isinstance(row, dict) and all(type(row.get(count)) is int for count in COUNTS) for row in rows):
        raise SingularError(f"{path} does not hold usage counts", "move it away to start counting afresh")
    return totals


def _count(totals: dict[str, Any], events: bytes) -> None:
    """Add `events` to `totals`. In one session a skill counts as named once, and as used once."""
    for line in events.splitlines():
        try:
            version, when, session, event, names = json.loads(line)
            keys = [(str(name), f"{session} {name}") for name in names if version == USAGE_VERSION]
            when = int(when)
            totals["since"] = totals["since"] or when
        except (ValueError, TypeError):
            continue  # A line that a full disk cut short.
        for name, key in keys:
            row = totals["skills"].setdefault(name, dict.fromkeys(COUNTS, 0))
            earlier = totals["hints"].pop(key, None)
            if event == "named":
                totals["recent"] = [*totals["recent"], {"name": name, "time": when}][-RECENT_HINTS:]
                row["named"] += earlier is None
            elif earlier != "used":
                row["usedAfterHint" if earlier else "usedWithoutHint"] += 1
            if session:
                totals["hints"][key] = "used" if earlier == "used" else event


def _with_unfinished_fold(context: Context) -> dict[str, Any]:
    path, folding, _ = _paths(context)
    totals, events = _read_totals(path), _read_events(folding)
    # A fold that was killed after saving must not count its events twice.
    if events and totals["folded"] != (key := short_key(events.decode("latin-1"))):
        _count(totals, events)
        totals["folded"] = key
    return totals


def usage_totals(context: Context) -> dict[str, Any]:
    """All counts so far: {"since": the first event's time or None, "skills": {name: {count: number}}}.

    Its "recent" has the name and time of the last few hints, oldest first.
    """
    totals = _with_unfinished_fold(context)
    _count(totals, _read_events(_paths(context)[2]))
    return totals


def fold_events(context: Context) -> None:
    """Move a long usage.log into the totals in usage.json."""
    path, folding, events = _paths(context)
    with context.lock("usage"):
        if not os.path.exists(folding):
            if not os.path.exists(events) or os.path.getsize(events) < MAX_EVENTS_BYTES // 2:
                return
            os.replace(events, folding)
        totals = _with_unfinished_fold(context)
        totals["hints"] = dict(list(totals["hints"].items())[-_MAX_OPEN_HINTS:])
        busiest = sorted(totals["skills"].items(), key=lambda row: -sum(row[1][count] for count in COUNTS))
        write_object(path, {**totals, "skills": dict(busiest[:MAX_SKILLS])})
        remove_file(folding)
