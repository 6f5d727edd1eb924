"""`singular status`: the mode, the library, and anything wrong."""

from __future__ import annotations

from collections import Counter
from typing import Any

from singular import __version__
from singular.commands.daily import status_remote
from singular.commands.daily.mode import MEANINGS
from singular.commands.framework.call import CWD, Action, Call, Result
from singular.commands.framework.opening import library_as_routed
from singular.setup.plugin_state import describe_installation
from singular.system.log import LOG_NAME, last_entries
from singular.system.text import counted, one_line

_LOG_LINES = 3


def _skills(call: Call) -> tuple[dict[str, Any], list[str]]:
    library = library_as_routed(call)
    skills = [skill for skill in library.listing() if skill.name != "singular:singular"]
    origins = Counter(skill.root.origin for skill in skills if not skill.excluded)
    total = sum(origins.values())
    data = {"total": total, "byOrigin": dict(origins), "skipped": len(skills) - total}
    line = f"Skills: {total:,}"
    if origins:
        line += " (" + ", ".join(f"{number:,} {origin}" for origin, number in origins.most_common()) + ")"
    elif not library.is_behind:
        line += f"; put some in {call.context.environment.skills_dir}, or run `singular folders add DIR`"
    if data["skipped"]:
        line += f"; {counted(len(skills) - total, 'other')} not in use, see `singular skills list --skipped`"
    if library.is_behind:
        line += "; more may follow, as the index is still being built"
    stack = library.project.stack
    return {"skills": data, "stack": stack}, [line, "Stack: " + (", ".join(stack) or "none detected")]


def _status(call: Call) -> Result:
    context = call.context
    environment, own_problems = context.environment, context.settings.problems
    context.see_as_hooks()
    problems = list(dict.fromkeys([*own_problems, *context.settings.problems]))
    mode, log = context.settings["mode"], last_entries(environment.state_dir, _LOG_LINES)
    plugin, plugin_line = describe_installation(context)
    data: dict[str, Any] = {"version": __version__, "mode": mode, "plugin": plugin}
    lines = [f"Singular {__version__}", f"Mode: {mode} ({MEANINGS[mode]})", f"Plugin: {plugin_line}"]
    for section_data, section_lines in (_skills(call), status_remote.section(context)):
        data.update(section_data)
        lines += section_lines
    data.update(configPath=context.settings.path, stateDir=environment.state_dir, seams=environment.test_overrides)
    data.update(warnings=context.warnings, problems=problems, log=log)
    lines += [f"Config: {context.settings.path}", f"Log: {environment.state_path(LOG_NAME)}"]
    lines += [f"  {one_line(entry, 160)}" for entry in log]
    if environment.test_overrides:
        lines.append("TEST SEAMS ACTIVE: " + ", ".join(environment.test_overrides))
    lines += [f"Warning: {warning}" for warning in context.warnings]
    lines += [f"Problem: {problem}" for problem in problems]
    return Result("\n".join(lines), data, 1 if problems else 0)


ACTIONS = {"": Action(_status, arguments=[CWD], any_config=True)}
