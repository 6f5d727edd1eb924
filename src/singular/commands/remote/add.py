"""`singular add`: install a third-party skill, pinned and inspected."""

from __future__ import annotations

from singular.commands.framework.call import CWD, Action, Call, Result, flag
from singular.commands.remote.shared import (
    ALLOW_SCRIPTS,
    FORCE,
    REFERENCE,
    YES,
    installer_for,
    kept_in,
    network_for,
    scope_argument,
)
from singular.remote.actions.admission import listed
from singular.remote.actions.install import KEEP
from singular.remote.actions.selection import add_target, plan_add
from singular.remote.installed.pins import move_pin
from singular.system.errors import SingularError
from singular.system.text import counted


def _add(call: Call) -> Result:
    args, context = call.args, call.context
    scope, reference = add_target(context, args.reference.strip(), args.scope, update=args.update)
    installer = installer_for(call, scope)
    with network_for(call) as network:
        step = plan_add(network, installer, reference, update=args.update).or_raise()
    install, record = step.install, step.install.record
    data = {**install.as_json(), "outcome": "unchanged", "folder": install.folder}
    if step.action == KEEP:
        state = "is up to date" if args.update else "is already installed"
        return Result(f"{record.reference}{record.via} {state}, at {record.short_version}, in {install.folder}", data)
    text = f"{record.reference} at {record.short_version} ({record.stats_text})"
    text += f"\n  {counted(len(install.files), 'file')} in {install.folder}"
    text += f"\n  Allowed by --allow-scripts:{listed(step.allowed)}" if step.allowed else ""
    if call.console.can_ask and not args.yes and not call.console.confirm(text, "Install it?"):
        raise SingularError("nothing was installed")
    step = installer.apply([step])[0].or_raise()
    if args.update and not scope.lock:
        move_pin(context, record)
    context.log("info", "add", ref=record.reference, version=record.short_version, via=record.source)
    outcome = "updated" if args.update and install.name in installer.scope.versions else "installed"
    text += f"\n  Recorded in {scope.lock.path}; commit that file." if scope.lock else ""
    data.update(outcome=outcome, backup=step.backup or None, allowed=list(map(str, step.allowed)))
    return Result(f"{outcome.title()} {text}{kept_in(step.backup)}", data)


_UPDATE = flag("--update", "replace the installed version with the newest")
_SCOPE = scope_argument("for you (the default), or for this project and its singular.lock")
ACTIONS = {"": Action(_add, arguments=[REFERENCE, YES, ALLOW_SCRIPTS, _UPDATE, FORCE, _SCOPE, CWD], changes=True)}
