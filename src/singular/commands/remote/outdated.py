"""`singular outdated`: what changed upstream, for everything installed, locked or pinned. It changes none of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from singular.commands.framework.call import CWD, Action, Call, Result, flag
from singular.commands.remote.shared import network_for, scope_argument
from singular.remote.actions.admission import listed, listed_differences
from singular.remote.actions.upstream import CURRENT, OUTDATED, UNCHECKED, Report, check_foreign, check_record, diff
from singular.remote.budget import NetworkBudget
from singular.remote.installed.batch import recover_if_interrupted
from singular.remote.installed.installs import PROJECT
from singular.remote.installed.other_tools import foreign_skills
from singular.remote.installed.pins import Pins
from singular.remote.installed.scopes import installs_in


class _Subject(NamedTuple):
    """A skill that is checked. `kind` is user, project or pin. `how` is the command that updates it."""

    name: str
    kind: str
    version: str = ""
    tool: str = "singular"
    how: str = ""


def _reports(call: Call, network: NetworkBudget) -> Iterator[tuple[_Subject, Report]]:
    context, scope = call.context, call.args.scope
    installs = installs_in(context, scope)
    for install in installs:
        record = install.record
        how = f"singular add {record.reference} --update" + (" --scope project" if install.scope == PROJECT else "")
        subject = _Subject(record.reference, install.scope, record.short_version, how=how)
        yield subject, check_record(network, record, install.folder, install.files)
    covered = {(install.record.reference, install.record.content_hash) for install in installs}
    for key, record in Pins(context).records.items() if scope != PROJECT else ():
        if key == record.reference and (key, record.content_hash) not in covered:
            subject = _Subject(key, "pin", record.short_version, how=f"singular load {key} --update")
            yield subject, check_record(network, record)
    skills, problems = foreign_skills(context.environment)
    ours = {install.folder for install in installs}
    for skill in skills:
        if scope in (None, skill.scope) and skill.folder not in ours:
            how = "gh skill update" if skill.tool == "gh skill" else "npx skills update"
            yield _Subject(skill.name, skill.scope, tool=skill.tool, how=how), check_foreign(network, skill)
    yield from ((_Subject("another tool's lock", "lock"), Report(UNCHECKED, problem)) for problem in problems)


def _described(subject: _Subject, report: Report, changes: str) -> str:
    where = subject.kind if subject.tool == "singular" else f"{subject.kind}, installed by {subject.tool}"
    head = f"{subject.name}{report.latest.via if report.latest else ''} ({where})"
    if report.state != OUTDATED or not report.latest:
        return f"{head}: current" if report.state == CURRENT else f"{head}: could not be checked: {report.reason}"
    text = f"{head}: outdated, {subject.version or 'installed'} -> {report.latest.short_version}"
    text += f"\n  NEW SCRIPTS OR CAPABILITIES:{listed(report.gained)}" if report.gained else ""
    text += f"\n  Files:{listed_differences(report.changes)}" if report.changes else ""
    return text + (f"\n{changes}" if changes else "") + f"\n  To take it: `{subject.how}`"


def _as_json(subject: _Subject, report: Report, changes: str) -> dict[str, Any]:
    return {
        "name": subject.name,
        "scope": subject.kind,
        "tool": subject.tool,
        "state": report.state,
        "reason": report.reason,
        "via": report.latest.source if report.latest else "",
        "latest": report.latest and (report.latest.commit or report.latest.content_hash),
        "gained": list(report.gained),
        "changes": dict(report.changes),
        **({"diff": changes} if changes else {}),
    }


def _outdated(call: Call) -> Result:
    recover_if_interrupted(call.context)
    lines, entries = [], []
    with network_for(call) as network:
        for subject, report in _reports(call, network):
            changes = diff(report) if call.args.diff else ""
            lines.append(_described(subject, report, changes))
            entries.append(_as_json(subject, report, changes))
    states = Counter(entry["state"] for entry in entries)
    words = {CURRENT: "current", OUTDATED: "outdated", UNCHECKED: "could not be checked"}
    summary = ", ".join(f"{states[state]:,} {word}" for state, word in words.items() if states[state])
    data = {"skills": entries, **{state: states[state] for state in words}}
    lines.append(summary or "Nothing is installed or pinned.")
    return Result("\n".join(lines), data, 1 if states[UNCHECKED] else 0)


ACTIONS = {
    "": Action(
        _outdated,
        arguments=[
            flag("--diff", "show the changed lines"),
            scope_argument("only your own, or only the project's"),
            CWD,
        ],
    )
}
