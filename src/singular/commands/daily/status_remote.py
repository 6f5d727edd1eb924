"""The part of `singular status` about third-party skills. It uses no network."""

from __future__ import annotations

from typing import Any, Callable

from singular.commands.remote.shared import installs_in
from singular.config.context import Context
from singular.remote.budget import NetworkBudget
from singular.remote.catalogue.remote_index import RemoteIndex
from singular.remote.installed.installs import PROJECT, USER
from singular.remote.installed.other_tools import foreign_skills
from singular.remote.installed.pins import Pins
from singular.remote.sources.registered import registered_sources
from singular.remote.sources.registry import Registry
from singular.system.errors import SingularError
from singular.system.text import counted

_MAX_LISTED = 10

_Part = tuple[Any, list[str]]


def section(context: Context) -> tuple[dict[str, Any], list[str]]:
    """Keys for the JSON, and lines for people. A file that cannot be read hides no other part."""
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


def _installs(context: Context, scope: str, label: str) -> _Part:
    installs = installs_in(context, scope)
    lines = [f"{one.record.reference} at {one.record.short_version}{one.record.via}" for one in installs]
    return [{**one.record.as_json(), "folder": one.folder} for one in installs], _titled(label, lines)


def _other_tools(context: Context) -> _Part:
    skills, problems = foreign_skills(context.environment)
    lines = _titled("Installed by other tools", [f"{one.name} ({one.tool}, from {one.origin})" for one in skills])
    return [skill.as_json() for skill in skills], lines + [f"Warning: {problem}" for problem in problems]
