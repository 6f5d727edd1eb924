"""The report of a rescan: what came, what went, and what could not be used."""

from __future__ import annotations

from typing import Any

from singular.serving.served_skills import ServedSkills
from singular.skills.skill import Skill

MAX_REPORTED = {"added": 300, "removed": 300, "errors": 50}


def faults(served: ServedSkills, scope: str = "") -> list[dict[str, str]]:
    """Missing folders and unusable files, of the root at `scope` or of all. Exclusions are no faults."""
    found = [(path, path, message) for path, message in served.library.problems()]
    found += [(skill.root.path, skill.path, skill.skipped) for skill in served.everything if skill.skipped]
    return [{"path": path, "message": message} for root, path, message in found if scope in ("", root)]


def reload_report(served: ServedSkills, before: list[Skill], scope: str) -> dict[str, Any]:
    lists: dict[str, list[Any]] = {
        "added": _only_in(served.usable, before, scope),
        "removed": _only_in(before, served.usable, scope),
        "errors": faults(served, scope),
    }
    report: dict[str, Any] = {"loaded": len(served.usable)}
    for key, items in lists.items():
        report[key] = items[: MAX_REPORTED[key]]
        if len(items) > MAX_REPORTED[key]:
            report[f"{key}Total"] = len(items)
    if scope:
        own = [skill for skill in served.everything if skill.root.path == scope]
        report["scope"] = {"folder": scope, "scanned": sum(bool(each.shadowed_by or not each.excluded) for each in own)}
    return report


def _only_in(these: list[Skill], others: list[Skill], scope: str) -> list[str]:
    names = {skill.name for skill in these if scope in ("", skill.root.path)} - {skill.name for skill in others}
    return sorted(sorted(names), key=str.casefold)
