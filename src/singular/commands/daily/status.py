"""`singular status`: the mode, the library, and anything wrong. It uses no network."""

from __future__ import annotations

import os
from collections import Counter
from typing import Any, Callable

from singular import __version__
from singular.commands.daily.mode import MEANINGS
from singular.commands.framework.call import CWD, Action, Call, Result
from singular.commands.framework.opening import library_as_routed
from singular.config.context import Context
from singular.hosts import hosts_set_up
from singular.hosts.host import Host
from singular.remote.budget import NetworkBudget
from singular.remote.installed.installs import PROJECT, USER
from singular.remote.installed.other_tools import foreign_skills
from singular.remote.installed.pins import Pins
from singular.remote.installed.scopes import Scope, scopes_named
from singular.remote.remote_index import RemoteIndex
from singular.remote.sources.registered import registered_sources
from singular.remote.sources.registry import Registry
from singular.setup.plugin_state import PluginState
from singular.skills.plugin_layout import manifest_of
from singular.state.usage_totals import usage_totals
from singular.system.errors import SingularError
from singular.system.log import LOG_NAME, last_entries
from singular.system.text import counted, one_line, time_ago

_LOG_LINES = 3
_MAX_LISTED = 10

# Data for the JSON, and lines for people.
_Part = tuple[Any, list[str]]


def _plugin(context: Context) -> tuple[dict[str, Any], str]:
    plugin, absent = PluginState(context.environment), {"installed": False, "enabled": False}
    try:
        found = next(iter(plugin.to_report), None)
    except SingularError as error:
        return {**absent, "problem": error.message}, f"unknown: {error.message}"
    if not found:
        if context.in_host and (root := context.environment.variables.get("CLAUDE_PLUGIN_ROOT")):
            return {**absent, "enabled": True, "path": root}, f"loaded for this session only, from {root}"
        return absent, "not installed in Claude Code" + "; run `singular install`" * (
            not hosts_set_up(context.environment)
        )
    running, enabled = manifest_of(found.root).get("version"), plugin.is_enabled(found)
    data = {"installed": True, "enabled": enabled, "id": found.id, "version": running or found.version}
    data.update(scope=found.scope, path=found.root, source=found.marketplace and found.marketplace.source)
    line = f"{found.id} {data['version']}, {'enabled' if enabled else 'disabled'}, in {found.root}"
    if not running:
        data["problem"] = "its folder is missing or damaged"
    elif plugin.hooks_switched_off(found)[0]:
        data["problem"] = "hooks are switched off"
    return data, line + (f"; {data['problem']}, see `singular doctor`" if "problem" in data else "")


def _other_hosts(call: Call) -> dict[Host, int]:
    """How many skills each has. In Claude Code's chat, their indexes are not waited for."""
    hosts = hosts_set_up(call.context.environment) if call.console.in_terminal else []
    listings = {host: library_as_routed(call, host=host.name, report=False).listing() for host in hosts}
    return {host: sum(not skill.excluded for skill in listing) for host, listing in listings.items()}


def _skills(call: Call) -> _Part:
    library, others = library_as_routed(call), _other_hosts(call)
    skills = [skill for skill in library.listing() if skill.name != "singular:singular"]
    origins = Counter(skill.root.origin for skill in skills if not skill.excluded)
    total = sum(origins.values())
    data = {"total": total, "byOrigin": dict(origins), "skipped": len(skills) - total}
    line = f"Skills: {total:,}"
    if origins:
        line += " (" + ", ".join(f"{number:,} {origin}" for origin, number in origins.most_common()) + ")"
    elif others:
        line += " in Claude Code"
    elif not library.is_behind:
        line += f"; put some in {call.context.environment.skills_dir}, or run `singular folders add DIR`"
    if data["skipped"]:
        line += f"; {counted(len(skills) - total, 'other')} not in use, see `singular skills list --skipped`"
    if library.is_behind:
        line += "; more may follow, as the index is still being built"
    stack = library.project.stack
    lines = [line, *(f"{host.title}: set up, with {counted(count, 'skill')}" for host, count in others.items())]
    hosts = {host.name: {"skills": count} for host, count in others.items()}
    return {"skills": data, "hosts": hosts, "stack": stack}, [*lines, f"Stack: {', '.join(stack) or 'none detected'}"]


def _hints(context: Context) -> _Part:
    try:
        recent = usage_totals(context)["recent"][::-1]
    except SingularError as error:
        return {"recentHints": []}, [f"Problem: {error}"]
    listed = ", ".join(f"{one_line(hint['name'])} ({time_ago(hint['time'])})" for hint in recent)
    return {"recentHints": recent}, [f"Last hints: {listed or 'none yet'}"]


def _third_party(context: Context) -> _Part:
    """The parts about third-party skills. A file that cannot be read hides no other part."""
    parts: dict[str, Callable[[Context], _Part]] = {
        "registry": _registry,
        "sources": _sources,
        "pins": _pins,
        "installs": lambda context: _installs(context, USER, "Installed"),
        "locked": lambda context: _installs(context, PROJECT, "Locked in this project"),
        "otherTools": _other_tools,
    }
    data: dict[str, Any] = {"thirdPartyProblems": []}
    lines = []
    for key, part in parts.items():
        try:
            data[key], described = part(context)
            lines += described
        except SingularError as error:
            data[key] = []
            data["thirdPartyProblems"].append(error.message)
            lines.append(f"Problem: {error}")
    return data, lines


def _titled(label: str, items: list[str]) -> list[str]:
    more = [f"and {len(items) - _MAX_LISTED:,} more; --json lists them"] if len(items) > _MAX_LISTED else []
    return [f"{label}: {len(items):,}", *(f"  {item}" for item in [*items[:_MAX_LISTED], *more])] if items else []


def _registry(context: Context) -> _Part:
    segments = RemoteIndex(context).segments
    count = sum(segment.count for segment in segments)
    for segment in segments:
        segment.close()
    cooldown, offline = Registry(NetworkBudget(context)).cooldown(), context.settings["offline"]
    remark = "; offline, so the network is never used" if offline else f"; {cooldown.message}" if cooldown else ""
    data = {"catalogue": count, "offline": offline, "cooldown": cooldown and cooldown.message}
    return data, [f"Catalogue: {counted(count, 'third-party skill')}{remark}"]


def _sources(context: Context) -> _Part:
    sources = registered_sources(context)
    return [one.as_json() for one in sources], _titled("Sources", [f"{s.name} ({s.kind}, {s.url})" for s in sources])


def _pins(context: Context) -> _Part:
    records = Pins(context).distinct()
    lines = [f"{record.reference} at {record.short_version}{record.via}" for record in records]
    return [record.as_json() for record in records], _titled("Pinned", lines)


def _installs(context: Context, scope_name: str, label: str) -> _Part:
    scopes = list(scopes_named(context, scope_name))
    installs = [install for scope in scopes for install in scope.installs]
    lines = [f"{one.record.reference} at {one.record.short_version}{one.record.via}" for one in installs]
    rows = [
        {**one.record.as_json(), "folder": one.folder, "missing": not os.path.lexists(one.folder)} for one in installs
    ]
    return rows, [*_titled(label, lines), *filter(None, map(Scope.sync_reminder, scopes))]


def _other_tools(context: Context) -> _Part:
    skills, problems = foreign_skills(context.environment)
    lines = _titled("Installed by other tools", [f"{one.name} ({one.tool}, from {one.origin})" for one in skills])
    return [skill.as_json() for skill in skills], lines + [f"Warning: {problem}" for problem in problems]


def _status(call: Call) -> Result:
    context = call.context
    environment, problems = context.environment, context.see_as_hooks()
    mode, log = context.settings["mode"], last_entries(environment.state_dir, _LOG_LINES)
    plugin, plugin_line = _plugin(context)
    data: dict[str, Any] = {"version": __version__, "mode": mode, "plugin": plugin}
    lines = [f"Singular {__version__}", f"Mode: {mode} ({MEANINGS[mode]})", f"Plugin: {plugin_line}"]
    for section_data, section_lines in (_skills(call), _hints(context), _third_party(context)):
        data.update(section_data)
        lines += section_lines
    data.update(configPath=context.settings.path, stateDir=environment.state_dir, seams=environment.test_overrides)
    warnings = context.warnings + context.rules.problems
    data.update(warnings=warnings, problems=problems, log=log)
    lines += [f"Config: {context.settings.path}", f"Log: {environment.state_path(LOG_NAME)}"]
    lines += [f"  {one_line(entry, 160)}" for entry in log if call.console.in_terminal]
    if environment.test_overrides:
        lines.append("TEST OVERRIDES ACTIVE: " + ", ".join(environment.test_overrides))
    lines += [f"Warning: {warning}" for warning in warnings]
    lines += [f"Problem: {problem}" for problem in problems]
    return Result("\n".join(lines), data, 1 if problems else 0)


ACTIONS = {"": Action(_status, arguments=[CWD], any_config=True)}
