"""`singular list`: every skill in the hosts' skills folders, whoever put it there. It uses no network."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from singular.commands.framework.call import CWD, Action, Call, Result, columns
from singular.commands.remote.shared import scope_argument, scopes_for
from singular.remote.installed.installs import Install
from singular.remote.installed.other_tools import ForeignSkill, foreign_skills
from singular.remote.installed.places import missing_links, skills_in
from singular.remote.installed.scopes import Scope
from singular.state.usage_totals import usage_totals
from singular.system.errors import SingularError
from singular.system.text import counted

_Row = dict[str, Any]


def _own(scope: Scope, install: Install) -> _Row:
    is_there = os.path.lexists(install.folder)
    # A lock that has moved on describes what `sync` will bring, not what is there.
    installed = scope.own_record(install) or install
    record, missing = (installed if is_there else install).record, missing_links(install)
    hosts = [host for host in install.hosts if os.path.join(scope.places.folder_of(host), install.name) not in missing]
    return {
        "name": install.name,
        "scope": scope.name,
        "hosts": hosts,
        "tool": "singular",
        "source": record.parsed.repository,
        "ref": record.reference,
        "via": record.source,
        "version": record.commit or record.content_hash,
        "branch": record.branch,
        "folder": install.folder,
        "missing": not is_there,
        "edits": dict(scope.local_edits(install)) if is_there else {},
        "names": record.names[:2],
    }


def _others(scope: Scope, foreign: list[ForeignSkill]) -> Iterable[_Row]:
    """The folders that Singular did not install. Links to one folder are one skill."""
    known = {os.path.realpath(scope.held(name).folder) for name in scope.versions}
    tools = {os.path.realpath(skill.folder): skill for skill in foreign if skill.folder}
    rows: dict[str, _Row] = {}
    for folder, hosts in scope.places.hosts_by_folder.items():
        for path in skills_in(folder) if scope.places.may_read(folder) else ():
            if (real := os.path.realpath(path)) not in known:
                rows.setdefault(real, _other(scope, path, tools.get(real)))["hosts"] += hosts
    return rows.values()


def _other(scope: Scope, path: str, foreign: ForeignSkill | None) -> _Row:
    return {
        "name": os.path.basename(path),
        "scope": scope.name,
        "hosts": [],
        "tool": foreign and foreign.tool,
        "source": foreign and foreign.origin,
        "ref": None,
        "via": "",
        "version": None,
        "branch": foreign.branch if foreign else "",
        "folder": path,
        "missing": False,
        "edits": None,
        "names": (),
    }


def _uses(call: Call) -> dict[str, int]:
    try:
        counts = usage_totals(call.context)["skills"]
    except SingularError as error:
        call.console.note(error.message)
        return {}
    return {name: row["usedAfterHint"] + row["usedWithoutHint"] for name, row in counts.items()}


def _cells(row: _Row) -> list[object]:
    if row["tool"] == "singular":
        source = row["source"] + (f" via {row['via']}" if row["via"] else "")
    else:
        source = f"{row['source']} (by {row['tool']})" if row["tool"] else "local"
    version = " ".join(filter(None, [row["branch"], (row["version"] or "")[:7]])) or "-"
    edits = "missing" if row["missing"] else counted(len(row["edits"]), "file") if row["edits"] else "none"
    return [
        row["name"],
        row["scope"],
        ",".join(row["hosts"]),
        source,
        version,
        "-" if row["edits"] is None else edits,
        row["uses"],
    ]


def _list(call: Call) -> Result:
    scopes, uses = scopes_for(call), _uses(call)
    foreign, problems = foreign_skills(call.context.environment)
    rows = []
    for scope in scopes:
        own = [_own(scope, scope.held(name)) for name in scope.versions]
        rows += sorted([*own, *_others(scope, foreign)], key=lambda row: row["name"])
    for row in rows:
        row["uses"] = sum(uses.get(name, 0) for name in {row["name"], *row.pop("names")})
    for problem in problems:
        call.console.note(problem)
    if not rows:
        return Result(f"No skill is installed. `{call.program} add owner/repo` installs some.", {"skills": []})
    table = columns(list(map(_cells, rows)), ["NAME", "SCOPE", "HOSTS", "SOURCE", "VERSION", "EDITS", "USES"])
    return Result("\n".join([table, *filter(None, map(Scope.sync_reminder, scopes))]), {"skills": rows})


ACTIONS = {"": Action(_list, arguments=[scope_argument("only your own, or only the project's"), CWD])}
