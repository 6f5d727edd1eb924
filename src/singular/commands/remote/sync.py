"""`singular sync`: make the project's skills exactly what singular.lock says. The lock itself is never changed."""

from __future__ import annotations

from typing import Any

from singular.commands.framework.call import CWD, Action, Call, Result
from singular.commands.remote.shared import ALLOW_SCRIPTS, FORCE, YES, installer_for, kept_in, network_for
from singular.remote.actions.admission import listed
from singular.remote.actions.install import INSTALL, KEEP, REFUSE, REMOVE, REPLACE, Step
from singular.remote.actions.selection import plan_sync
from singular.remote.installed.batch import recover_if_interrupted
from singular.remote.installed.lock_file import require_project
from singular.remote.installed.scopes import Scope
from singular.system.errors import SingularError

_OUTCOMES = {INSTALL: "installed", REPLACE: "replaced", REMOVE: "removed", KEEP: "current", REFUSE: "failed"}


def _sync(call: Call) -> Result:
    args, context = call.args, call.context
    lock = require_project(context.environment)
    lock.require_existing()
    recover_if_interrupted(context)
    installer = installer_for(call, Scope(context, lock))
    with network_for(call) as network:
        steps = plan_sync(network, installer)
    if any(step.changes_folder for step in steps) and not args.yes:
        plan = "\n".join([f"Plan for {lock.skills_dir}:", *(_line(step, step.action) for step in steps)])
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
    return Result("\n".join([*map(_line, steps, outcomes), ending]), data, 1 if failed else 0)


def _remark(step: Step) -> str:
    if step.error:
        return step.error.message + (f"\n    {step.error.next_step}" if step.error.next_step else "")
    remark = " (no longer in the lock)" if step.action == REMOVE else ""
    remark += " (local edits go to a backup)" if step.edited else ""
    remark += f", with{listed(step.allowed)}" if step.allowed else ""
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


ACTIONS = {"": Action(_sync, arguments=[YES, ALLOW_SCRIPTS, FORCE, CWD])}
