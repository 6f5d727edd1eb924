"""`singular sync`: make the installed skills what a lock says. A lock that exists is never changed."""

from __future__ import annotations

from typing import Any

from singular.commands.framework.call import CWD, Action, Call, Result
from singular.commands.remote.shared import (
    CONSENT,
    FORCE,
    LOCK,
    YES,
    installer_for,
    kept_in,
    network_for,
    scope_argument,
    scopes_for,
)
from singular.remote.actions.admission import listed
from singular.remote.actions.install import INSTALL, KEEP, REFUSE, REMOVE, REPLACE, Installer, Step
from singular.remote.actions.syncing import plan_sync, start_user_lock
from singular.remote.installed.installs import PROJECT, USER
from singular.remote.installed.lock_file import require_project
from singular.system.errors import SingularError
from singular.system.text import counted

_OUTCOMES = {INSTALL: "installed", REPLACE: "replaced", REMOVE: "removed", KEEP: "current", REFUSE: "failed"}


def _sync(call: Call) -> Result:
    args = call.args
    if args.scope != USER and args.lock is None:
        require_project(call.context.environment)
    installer = installer_for(call, scopes_for(call, PROJECT)[0])
    scope, lock = installer.scope, installer.scope.lock
    if not lock:
        raise SingularError(
            "you have no lock of your own", "pass --lock FILE, or run `singular config set userLock FILE`"
        )
    if scope.name == USER and scope.versions and not lock.exists:
        return _start_lock(call, installer, lock.path)
    lock.require_existing()
    with network_for(call) as network:
        steps = plan_sync(network, installer)
    if any(step.changes_folder for step in steps) and not args.yes:
        plan = "\n".join([f"Plan from {lock.path}:", *(_line(step, step.action) for step in steps)])
        if not call.console.can_ask:
            data = {"applied": False, "skills": [_as_json(step, step.action) for step in steps]}
            return Result(f"{plan}\nNothing was changed. Pass --yes to carry this out.", data, 1)
        if not call.console.confirm(plan, "Carry this out?"):
            raise SingularError("nothing was changed")
    steps = installer.apply(steps, update_lock_file=False)
    outcomes = [_OUTCOMES[step.action] for step in steps]
    failed = outcomes.count("failed")
    ending = f"{failed:,} of {len(steps):,} could not be synced." if failed else f"In sync with {lock.path}"
    data = {"applied": True, "skills": list(map(_as_json, steps, outcomes))}
    if unlisted := [install.record.reference for install in scope.installs if install.name not in scope.locked]:
        ending += f"\nInstalled, but not in the lock; `singular add REF` puts one there:{listed(unlisted)}"
    return Result(
        "\n".join([*map(_line, steps, outcomes), ending]), {**data, "notInLock": unlisted}, 1 if failed else 0
    )


def _start_lock(call: Call, installer: Installer, path: str) -> Result:
    steps = [Step(KEEP, install) for install in installer.scope.installs]
    what = f"a new lock of your {counted(len(steps), 'installed skill')}"
    if not call.args.yes and not call.console.confirm(f"There is no {path}.", f"Write {what} there?"):
        raise SingularError(f"there is no {path}", f"check the path, or pass --yes to write {what} there")
    start_user_lock(installer)
    data = {"applied": True, "skills": [_as_json(step, "current") for step in steps], "notInLock": []}
    return Result(f"Wrote {what} to {path}", data)


def _remark(step: Step) -> str:
    if step.error:
        return step.error.message + (f"\n    {step.error.next_step}" if step.error.next_step else "")
    remark = " (no longer in the lock)" if step.action == REMOVE else ""
    remark += " (local edits go to a backup)" if step.edited else ""
    allowed = [finding for _, findings in step.allowed for finding in findings]
    remark += f", with{listed(allowed)}" if allowed else ""
    return remark + kept_in(step.backup, indent=4)


def _line(step: Step, word: str) -> str:
    record = step.install.record
    if step.error:
        return f"  {'failed':<9} {step.install.name}: {_remark(step)}"
    return f"  {word:<9} {record.reference} at {record.short_version}{record.via}{_remark(step)}"


def _as_json(step: Step, outcome: str) -> dict[str, Any]:
    record = step.install.record
    named = {"name": step.install.name, "ref": record.reference, "commit": record.commit, "via": record.source}
    return {**named, "outcome": outcome, "remark": _remark(step).strip()}


_SCOPE = scope_argument("this project's skills (the default), or your own")
ACTIONS = {"": Action(_sync, arguments=[YES, *CONSENT, FORCE, _SCOPE, LOCK, CWD])}
