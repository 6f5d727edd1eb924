"""`singular outdated`: what changed upstream, for everything installed, locked or pinned. It changes none of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from singular.commands.framework.call import CWD, Action, Call, Result, flag
from singular.commands.remote.shared import network_for, scope_argument, scopes_for
from singular.remote.actions.admission import listed, listed_differences
from singular.remote.actions.upstream import CURRENT, OUTDATED, UNCHECKED, Report, check_foreign, check_record, diff
from singular.remote.budget import NetworkBudget
from singular.remote.installed.installs import PROJECT
from singular.remote.installed.other_tools import foreign_skills
from singular.remote.installed.pins import Pins
from singular.remote.records import SkillVersion
from singular.remote.sources.read_ahead import expect
from singular.trust.references import Reference


class _Subject(NamedTuple):
    """A skill that is checked. `kind` is user, project or pin. `how` is the command that updates it."""

    name: str
    kind: str
    version: str = ""
    tool: str = "singular"
    how: str = ""


def _reports(call: Call, network: NetworkBudget) -> Iterator[tuple[_Subject, Report]]:
    context, scope = call.context, call.args.scope
    scopes = scopes_for(call)
    installs = [install for each in scopes for install in each.installs]
    for reminder in filter(None, (each.sync_reminder() for each in scopes)):
        network.note(reminder)
    covered = {(install.record.reference, install.record.content_hash) for install in installs}
    pins = Pins(context).records.items() if scope != PROJECT else ()
    pinned = [one for key, one in pins if key == one.reference and (key, one.content_hash) not in covered]
    expect(network, (record.parsed for record in [*(install.record for install in installs), *pinned]))
    for install in network.tracked("Checking", installs, len(installs)):
        record, report = install.record, check_record(network, install.record, install.folder, install.files)
        how = f"singular add {_to_take(record, report)} --update" + " --scope project" * (install.scope == PROJECT)
        yield _Subject(record.reference, install.scope, record.short_version, how=how), report
    for record in pinned:
        report = check_record(network, record)
        how = f"singular load {_to_take(record, report)} --update"
        yield _Subject(record.reference, "pin", record.short_version, how=how), report
    skills, problems = foreign_skills(context.environment)
    ours = {install.folder for install in installs}
    for skill in skills:
        if scope in (None, skill.scope) and skill.folder not in ours:
            how = "gh skill update" if skill.tool == "gh skill" else "npx skills update"
            yield _Subject(skill.name, skill.scope, tool=skill.tool, how=how), check_foreign(network, skill)
    yield from ((_Subject("another tool's lock", "lock"), Report(UNCHECKED, problem)) for problem in problems)


def _to_take(record: SkillVersion, report: Report) -> Reference:
    """A moved tag is followed only when it is named."""
    return (
        record.parsed._replace(place=record.branch, is_ref=True) if report.latest and report.reason else record.parsed
    )


def _described(subject: _Subject, report: Report, changes: str) -> str:
    where = subject.kind if subject.tool == "singular" else f"{subject.kind}, installed by {subject.tool}"
    head = f"{subject.name}{report.latest.via if report.latest else ''} ({where})"
    if not report.latest:
        return f"{head}: could not be checked: {report.reason}"
    if report.state == CURRENT:
        return f"{head}: current, but {report.reason}\n  To take it: `{subject.how}`" if report.reason else ""
    text = f"{head}: outdated, {subject.version or 'installed'} -> {report.latest.short_version}"
    text += f"\n  Note that {report.reason}." if report.reason else ""
    text += f"\n  NEW SCRIPTS OR CAPABILITIES:{listed(report.gained)}" if report.gained else ""
    text += f"\n  CHANGED SCRIPTS, which need your consent again:{listed(report.altered)}" if report.altered else ""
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
        "altered": list(report.altered),
        "changes": dict(report.changes),
        **({"diff": changes} if changes else {}),
    }


def _outdated(call: Call) -> Result:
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
    ours = (entry for entry in entries if entry["tool"] == "singular" and entry["scope"] != "pin")
    if sum(entry["state"] == OUTDATED and not entry["reason"] for entry in ours) > 1:
        lines.append("`singular add --update` takes all that Singular installed, but follows no moved tag.")
    has_failed = states[UNCHECKED] or (call.args.check and states[OUTDATED])
    return Result("\n".join(filter(None, lines)), data, 1 if has_failed else 0)


ACTIONS = {
    "": Action(
        _outdated,
        arguments=[
            flag("--check", "exit 1 if anything is outdated"),
            flag("--diff", "show the changed lines"),
            scope_argument("only your own, or only the project's"),
            CWD,
        ],
    )
}
