"""`singular remove`: take out a skill that `add` or `sync` installed, and nothing else."""

from __future__ import annotations

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, flag
from singular.commands.remote.shared import FORCE, NEVER_ASKS, project_versions, scope_argument, user_installs
from singular.remote.actions.admission import save_edits
from singular.remote.actions.installer import installing
from singular.remote.installed.installs import PROJECT, USER, Install
from singular.remote.installed.lock_file import project_lock
from singular.remote.installed.pins import Pins
from singular.system.errors import SingularError
from singular.trust.references import parse_reference, slug


def _remove(call: Call) -> Result:
    if call.args.pin:
        return _unpin(call)
    context = call.context
    lock = project_lock(context.environment)
    with installing(context) as installer:
        versions = _chosen(call)
        install = versions[0]
        backup = save_edits(installer, install.folder, versions, force=call.args.force)
        installer.remove(install.folder, lock if install.scope == PROJECT else None)
    context.log("info", "remove", ref=install.record.reference)
    text = f"Removed {install.record.reference}{install.record.via} from {install.folder}"
    data = {"ref": install.record.reference, "scope": install.scope, "folder": install.folder, "backup": backup or None}
    return Result(text + (f"\n  Your edits are kept in {backup}" if backup else ""), data)


def _chosen(call: Call) -> list[Install]:
    context, given, scope = call.context, call.args.skill.strip(), call.args.scope
    everything = [[install] for install in user_installs(context)] if scope != PROJECT else []
    lock = project_lock(context.environment)
    if scope != USER:
        # In the home directory, the user's skills lie where a project's would.
        everything += [one for one in project_versions(context, lock).values() if one[0].scope == PROJECT]
    reference = parse_reference(given) if "/" in given else None
    if reference:
        name = slug(reference.skill or reference.place.rpartition("/")[2])
        same = [one for one in everything if one[0].record.parsed.repository == reference.repository]
        found = [one for one in same if name in map(slug, one[0].record.names)]
    else:
        found = [one for one in everything if given.lower() in (one[0].name, one[0].record.parsed.skill)]
    if not found:
        known = ", ".join(sorted({one[0].name for one in everything})[:30])
        raise SingularError(
            f'"{given}" was not installed by Singular, so it was left alone',
            f"Singular has installed: {known}" if known else "only what `singular add` installed can be removed",
        )
    if len(found) > 1:
        raise SingularError(f'"{given}" is installed more than once', "give its folder's name, and --scope")
    if found[0][0].scope == PROJECT:
        lock.require_contained()
    return found[0]


def _unpin(call: Call) -> Result:
    reference = parse_reference(call.args.skill)
    with call.context.lock("pins"):
        pins = Pins(call.context)
        record = pins.find(reference)
        if not record or record not in pins.records.values():
            raise SingularError(f"{reference} is not pinned", "`singular status` lists the pins")
        pins.drop(record.reference)
        pins.save()
    return Result(f"Forgot the pin of {record.reference}{record.via}", {"ref": record.reference})


ACTIONS = {
    "": Action(
        _remove,
        arguments=[
            Argument("skill", metavar="NAME|REF", help="the skill's folder name, or its reference"),
            FORCE,
            scope_argument("where to look, if it is installed in both"),
            flag("--pin", "forget the reference's pin instead"),
            NEVER_ASKS,
            CWD,
        ],
    )
}
