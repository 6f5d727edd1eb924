"""`singular sync`: make the project's skills exactly what singular.lock says. The lock itself is never changed."""

from __future__ import annotations

from typing import Any, NamedTuple

from singular.commands.framework.call import CWD, Action, Call, Result
from singular.commands.remote.shared import (
    ALLOW_SCRIPTS,
    FORCE,
    YES,
    network_for,
    project_versions,
    scripts_are_allowed,
)
from singular.remote.actions.admission import admit, listed, occupant, require_acceptable, require_unedited, save_edits
from singular.remote.actions.installer import Installer, installing, recover_if_interrupted
from singular.remote.budget import NetworkBudget
from singular.remote.failures import enforce
from singular.remote.installed.installs import (
    PROJECT,
    Install,
    differences,
    planned_install,
    read_installs,
    record_install,
)
from singular.remote.installed.lock_file import require_project
from singular.remote.installed.pins import Pins
from singular.remote.installed.store import keep_tree, stored_tree
from singular.remote.resolve import may_ask_github, restore
from singular.remote.sources.registered import source_named
from singular.remote.sources.registry import with_registry_stats
from singular.system.errors import SingularError

_DONE = {"install": "installed", "replace": "replaced", "remove": "removed"}


class _Step(NamedTuple):
    """`action` is install, replace, remove, keep or refuse. `versions` are those that the folder may hold unedited.

    `completed` is a kept skill's record, with figures that it lacked.
    """

    action: str
    install: Install
    versions: list[Install]
    remark: str = ""
    completed: Install | None = None

    def line(self, action: str) -> str:
        record = self.install.record
        if self.action == "refuse":
            return f"  {'failed':<9} {self.install.name}: {self.remark}"
        return f"  {action:<9} {record.reference} at {record.short_version}{record.via}{self.remark}"

    def as_json(self, outcome: str) -> dict[str, Any]:
        record = self.install.record
        named = {"name": self.install.name, "ref": record.reference, "commit": record.commit, "via": record.source}
        return {**named, "outcome": outcome, "remark": self.remark.strip()}


def _sync(call: Call) -> Result:
    context = call.context
    lock = require_project(context.environment)
    if not lock.exists:
        raise SingularError(f"there is no {lock.path}", "`singular add REF --scope project` writes one")
    recover_if_interrupted(context)
    locked, versions = {install.folder for install in lock.read()}, project_versions(context, lock)
    with network_for(call) as network:
        network.rechecks_stats = True
        steps = []
        for folder, known in versions.items():
            steps.append(_plan(call, network, known, is_locked=folder in locked))
            call.console.progress("Checking", len(steps), len(versions))
    plan = "\n".join([f"Plan for {lock.skills_dir}:", *(step.line(step.action) for step in steps)])
    if any(step.action in _DONE for step in steps) and not call.args.yes:
        if not call.console.can_ask:
            data = {"applied": False, "skills": [step.as_json(step.action) for step in steps]}
            return Result(f"{plan}\nNothing was changed. Pass --yes to carry this out.", data, 1)
        if not call.console.confirm(plan, "Carry this out?"):
            raise SingularError("nothing was changed")
    with installing(context) as installer:
        steps = [_apply(call, installer, step) if step.action in _DONE else step for step in steps]
        for step in steps:
            if step.completed and step.versions[-1] in read_installs(context):
                record_install(context, step.completed.folder, step.completed)
    outcomes = [{**_DONE, "keep": "current", "refuse": "failed"}[step.action] for step in steps]
    failed = outcomes.count("failed")
    ending = f"{failed:,} of {len(steps):,} could not be synced." if failed else f"In sync with {lock.path}"
    data = {"applied": True, "skills": list(map(_Step.as_json, steps, outcomes))}
    return Result("\n".join([*map(_Step.line, steps, outcomes), ending]), data, 1 if failed else 0)


def _plan(call: Call, network: NetworkBudget, versions: list[Install], *, is_locked: bool) -> _Step:
    wanted = versions[0]
    try:
        present = occupant(wanted.folder)
        if present not in ("", wanted.folder):
            raise SingularError(f"{present} is in the way", "move it first")
        if is_locked:
            enforce(
                wanted.record.reference, network.gates.blocked(wanted.record.parsed.repository, wanted.record.names)
            )
            if present and not differences(wanted):
                require_acceptable(call.context.environment, wanted)
                record = wanted.record._replace(source=versions[-1].record.source)
                completed = _with_missing_figures(network, versions)
                return _Step("keep", wanted._replace(record=record), versions, completed=completed)
        edited = require_unedited(wanted.folder, versions, force=call.args.force)
        remark = " (local edits go to a backup)" if edited else ""
        if not is_locked:
            return _Step("remove", wanted, versions, f" (no longer in the lock){remark}")
        step = _fetch(call, network, versions)
        return step._replace(action="replace" if present else "install", remark=remark + step.remark)
    except SingularError as error:
        return _Step(
            "refuse", wanted, versions, error.message + (f"\n    {error.next_step}" if error.next_step else "")
        )


def _with_missing_figures(network: NetworkBudget, versions: list[Install]) -> Install | None:
    """This machine's record, if it was made while the registry was away and the registry has answered since."""
    wanted, own = versions[0].record, versions[-1]
    record = own.record
    is_own = len(versions) > 1 and (record.reference, record.content_hash) == (wanted.reference, wanted.content_hash)
    is_complete = record.checked and record.installs is not None
    if not is_own or is_complete or record.source or network.forbidden_by or not may_ask_github(network, record):
        return None
    completed = with_registry_stats(network, record, ask=True)
    enforce(record.reference, network.gates.registry_stats(completed.installs, completed.audit))
    return own._replace(record=completed) if completed != record else None


def _fetch(call: Call, network: NetworkBudget, versions: list[Install]) -> _Step:
    wanted = versions[0]
    record = wanted.record
    # What this machine fetched itself has proved its origin already.
    pinned = Pins(call.context).find(record.parsed._replace(commit=record.commit))
    own = [one for one in (pinned, *(version.record for version in versions[1:])) if one]
    same = [one for one in own if (one.reference, one.commit) == (record.reference, record.commit)]
    if record.commit and any(one.content_hash != record.content_hash for one in same):
        raise SingularError(f"refused {record.reference}: {record.version} is pinned to another content hash here")
    usable = (one for one in same if not one.source or source_named(call.context, one.source))
    proved = next((one for one in usable if one.content_hash == record.content_hash), None)
    skill = restore(network, proved or record, own=proved is not None)
    install = planned_install(wanted.folder, PROJECT, skill)
    if install.files != wanted.files:
        raise SingularError(f"refused {record.reference}: the lock's file hashes do not match {record.version}")
    allowed = admit(skill, allow_scripts=scripts_are_allowed(call))
    # It waits on disk, so that a long lock needs no more memory than a short one.
    keep_tree(call.context.environment, skill)
    return _Step("install", install, versions, f", with{listed(allowed)}" if allowed else "")


def _apply(call: Call, installer: Installer, step: _Step) -> _Step:
    try:
        backup = save_edits(installer, step.install.folder, step.versions, force=call.args.force)
        if step.action == "remove":
            installer.remove(step.install.folder)
        elif skill := stored_tree(call.context.environment, step.install.record):
            installer.put(step.install, skill.files)
        else:
            raise SingularError("its download was removed meanwhile; run `singular sync` again")
    except SingularError as error:
        return step._replace(action="refuse", remark=error.message)
    return step._replace(remark=f"{step.remark}\n    Your edits are kept in {backup}") if backup else step


ACTIONS = {"": Action(_sync, arguments=[YES, ALLOW_SCRIPTS, FORCE, CWD])}
