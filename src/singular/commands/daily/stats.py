"""`singular stats`: which skills are hinted and used, and what the host's own listing costs."""

from __future__ import annotations

import time
from typing import Any

from singular.commands.framework.call import CWD, Action, Call, Result, columns, flag
from singular.commands.framework.opening import libraries_in_use
from singular.hosts.claude.listing_cost import FRACTION, NAMES_ONLY, WINDOWS, Listing
from singular.setup.slim import listing_of
from singular.skills.skill import Skill
from singular.state.usage_totals import COUNTS, usage_totals
from singular.system.text import counted

_ROWS, _NAMES, _BAR_WIDTH = 15, 12, 10
# Hinted in this many sessions and never used, a skill is probably noise.
_IGNORED_HINTS = 5
_CUTS: list[tuple[dict[str, Any], str]] = [
    ({FRACTION: NAMES_ONLY}, "lists names only; Singular gives the description when it fits"),
    ({"skillListingMaxDescChars": 120}, "shortens every description"),
]


def _listing(listing: Listing) -> dict[str, Any]:
    cuts = []
    for changes, effect in _CUTS:
        saves = {window: listing.saving(window, **changes) for window in WINDOWS}
        if max(saves.values()) > 0:
            cuts.append({"settings": changes, "effect": effect, "savesChars": saves})
    windows = {window: vars(listing.cost(window)) for window in WINDOWS}
    return {"skills": len(listing.skills), "windows": windows, "cuts": cuts}


def _bar(number: int, largest: int) -> str:
    return f"{'█' * -(-_BAR_WIDTH * number // largest)} {number}" if number else "0"


def _usage_lines(data: dict[str, Any], show_all: bool) -> list[str]:
    rows = data["skills"]
    if not rows:
        return ["No skill has been named or used yet."]
    largest = max(row[count] for row in rows for count in COUNTS) or 1
    shown = rows if show_all else rows[:_ROWS]
    table = [(row["name"], *(_bar(row[count], largest) for count in COUNTS)) for row in shown]
    lines = [f"Since {data['since']}; each counts once a session.", ""]
    lines.append(columns(table, ("SKILL", "NAMED", "THEN USED", "USED WITHOUT A HINT")))
    if len(shown) < len(rows):
        lines.append(f"… and {len(rows) - len(shown):,} more (--all)")
    if data["ignored"]:
        lines += ["", f"Often named, never used: {', '.join(data['ignored'][:_NAMES])}"]
        lines.append("  `singular mute NAME` stops the hints for one.")
    return lines


def _listing_lines(listing: dict[str, Any]) -> list[str]:
    lines = [f"Claude Code lists {counted(listing['skills'], 'skill')} of yours in every conversation (estimates):"]
    for window, cost in listing["windows"].items():
        lines.append(f"  {window:>4} window: {cost['chars']:,} characters, {cost['described']:,} with a description")
    if listing["cuts"]:
        lines.append("`singular slim` shows what cutting that to names would save.")
    return [*lines, "Skills in a library folder (`singular folders add`) cost nothing until they are named."]


def _stats(call: Call) -> Result:
    library, *others = libraries_in_use(call)
    by_name: dict[str, Skill] = {}
    for skill in (skill for one in (library, *others) for skill in one.listing() if not skill.excluded):
        by_name.setdefault(skill.name, skill)
    skills = sorted(by_name.values(), key=lambda skill: skill.name.casefold())
    totals = usage_totals(call.context)
    rows = [{"name": name, **counts} for name, counts in totals["skills"].items()]
    rows.sort(key=lambda row: (-sum(row[count] for count in COUNTS), row["name"]))
    used = {row["name"] for row in rows if row["usedAfterHint"] or row["usedWithoutHint"]}
    unused = {skill.name for skill in skills} - used
    data: dict[str, Any] = {
        "since": time.strftime("%Y-%m-%d", time.gmtime(totals["since"])) if totals["since"] else None,
        "skills": rows,
        "neverUsed": [skill.name for skill in skills if skill.name not in used],
        "ignored": [row["name"] for row in rows if row["named"] >= _IGNORED_HINTS and row["name"] in unused],
        "muted": [skill.name for skill in skills if library.policy.is_muted(skill)],
        "listing": _listing(listing_of(library)),
    }
    lines = _usage_lines(data, call.args.all)
    for label, names in (("Never used", data["neverUsed"]), ("Muted", data["muted"])):
        shown = names if call.args.all else names[:_NAMES]
        if names:
            lines += ["", f"{label} ({len(names):,}): {', '.join(shown)}{', … (--all)' * (len(shown) < len(names))}"]
    if any(skill.by_file for skill in skills):
        lines.append("A skill that is hinted by file counts as used when the model then reads it, except in Codex.")
    if data["listing"]["skills"] or not others:
        lines += ["", *_listing_lines(data["listing"])]
    return Result("\n".join(lines), data)


ACTIONS = {"": Action(_stats, arguments=[flag("--all", "list every skill"), CWD])}
