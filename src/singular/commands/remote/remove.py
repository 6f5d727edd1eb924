"""`singular remove`: take out a skill that `add` or `sync` installed, and nothing else."""

from __future__ import annotations

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, flag
from singular.commands.remote.shared import FORCE, NEVER_ASKS, kept_in, scope_argument
from singular.remote.actions.install import Installer
from singular.remote.actions.selection import find_installed
from singular.remote.installed.pins import unpin
from singular.trust.references import parse_reference


def _remove(call: Call) -> Result:
    args, context = call.args, call.context
    if args.pin:
        record = unpin(context, parse_reference(args.skill))
        return Result(f"Forgot the pin of {record.reference}{record.via}", {"ref": record.reference})
    scope, install = find_installed(context, args.skill.strip(), args.scope)
    record, installer = install.record, Installer(scope, force=args.force)
    backup = installer.apply(installer.plan([install]))[0].or_raise().backup
    context.log("info", "remove", ref=record.reference)
    data = {"ref": record.reference, "scope": install.scope, "folder": install.folder, "backup": backup or None}
    return Result(f"Removed {record.reference}{record.via} from {install.folder}{kept_in(backup)}", data)


_SKILL = Argument("skill", metavar="NAME|REF", help="the skill's folder name, or its reference")
_SCOPE = scope_argument("where to look, if it is installed in both")
_PIN = flag("--pin", "forget the reference's pin instead")
ACTIONS = {"": Action(_remove, arguments=[_SKILL, FORCE, _SCOPE, _PIN, NEVER_ASKS, CWD], changes=True)}
