"""`singular add`: install a third-party skill, pinned and inspected."""

from __future__ import annotations

import os

from singular.commands.framework.call import CWD, Action, Call, Result, flag
from singular.commands.remote.shared import (
    ALLOW_SCRIPTS,
    FORCE,
    REFERENCE,
    YES,
    network_for,
    project_versions,
    scope_argument,
    scripts_are_allowed,
    user_installs,
)
from singular.config.context import Context
from singular.remote.actions.admission import admit, listed, occupant, require_acceptable, require_unedited, save_edits
from singular.remote.actions.installer import installing, recover_if_interrupted
from singular.remote.budget import NetworkBudget
from singular.remote.installed.installs import PROJECT, USER, Install, differences, planned_install
from singular.remote.installed.lock_file import ProjectLock, project_lock, require_project
from singular.remote.installed.pins import Pins, pin
from singular.remote.installed.store import keep_tree
from singular.remote.records import Fetched
from singular.remote.resolve import is_rewritten, latest, obtain, restore
from singular.system.errors import SingularError
from singular.system.text import counted
from singular.trust.references import Reference, install_folder, parse_reference, slug


def _add(call: Call) -> Result:
    args, context = call.args, call.context
    allow_scripts = scripts_are_allowed(call)
    recover_if_interrupted(context)
    reference, lock = _target(call)
    with network_for(call) as network:
        network.rechecks_stats = True
        skill = _version_to_install(network, reference, _versions(context, lock), update=args.update)
        must_lock = lock and _lock_is_behind(network, lock.read(), skill, reference, args.update)
    skills_dir = lock.skills_dir if lock else context.environment.skills_dir
    folder = os.path.join(skills_dir, install_folder(skill.record.parsed.skill))
    install = planned_install(folder, PROJECT if lock else USER, skill)
    versions = _claim(context, lock, install)
    if versions and os.path.lexists(folder):
        if (unchanged := _nothing_to_do(install, versions, update=args.update)) and not must_lock:
            require_acceptable(context.environment, install)
            return unchanged
        require_unedited(folder, versions, force=args.force)
    allowed = admit(skill, allow_scripts=allow_scripts)
    summary = f"{skill.record.reference} at {skill.record.short_version} ({skill.record.stats_text})"
    details = f"\n  {counted(len(skill.files), 'file')} in {folder}"
    details += f"\n  Allowed by --allow-scripts:{listed(allowed)}" if allowed else ""
    if call.console.can_ask and not args.yes and not call.console.confirm(summary + details, "Install it?"):
        raise SingularError("nothing was installed")
    with installing(context) as installer:
        versions = _claim(context, lock, install)
        backup = save_edits(installer, folder, versions, force=args.force) if versions else ""
        keep_tree(context.environment, skill)
        installer.put(install, skill.files, lock)
    if args.update and not lock and skill.record.reference in Pins(context).records:
        pin(context, skill.record.parsed, skill, move=True)
    context.log("info", "add", ref=skill.record.reference, version=skill.record.short_version, via=skill.record.source)
    outcome = "updated" if versions and args.update else "installed"
    details += f"\n  Recorded in {lock.path}; commit that file." if lock else ""
    details += f"\n  Your edits are kept in {backup}" if backup else ""
    data = {**install.as_json(), "outcome": outcome, "folder": folder, "backup": backup or None}
    return Result(f"{outcome.title()} {summary}{details}", {**data, "allowed": list(map(str, allowed))})


def _target(call: Call) -> tuple[Reference, ProjectLock | None]:
    """`--update` also takes an installed skill's name, and finds its scope."""
    context, given, scope = call.context, call.args.reference.strip(), call.args.scope
    if call.args.update:
        for one_scope in [scope] if scope else [USER, PROJECT]:
            installs = user_installs(context) if one_scope == USER else project_lock(context.environment).read()
            for install in installs:
                if given == install.name or ("/" in given and _means(parse_reference(given), install)):
                    given, scope = given if "/" in given else install.record.reference, one_scope
                    return parse_reference(given), require_project(context.environment) if scope == PROJECT else None
        if "/" not in given:
            raise SingularError(f'"{given}" was not installed by Singular', "`singular status` lists what was")
    return parse_reference(given), require_project(context.environment) if scope == PROJECT else None


def _means(reference: Reference, install: Install) -> bool:
    record = install.record
    if reference.repository != record.parsed.repository:
        return False
    if reference.place:
        return bool(record.path) and reference.place.endswith(f"/{record.path}")
    return slug(reference.skill) == slug(record.parsed.skill)


def _lock_is_behind(
    network: NetworkBudget, locked: list[Install], skill: Fetched, asked: Reference, update: bool
) -> bool:
    """Even with the right files in place, the entry may be missing, or hold a commit that cannot be restored."""
    old = next((install.record for install in locked if install.record.reference == skill.record.reference), None)
    if not old or not update or old.commit == skill.record.commit:
        return not old
    return bool(asked.commit) or old.content_hash != skill.record.content_hash or is_rewritten(network, old)


def _versions(context: Context, lock: ProjectLock | None) -> dict[str, list[Install]]:
    if lock:
        return project_versions(context, lock)
    return {os.path.join(context.environment.skills_dir, one.name): [one] for one in user_installs(context)}


def _version_to_install(
    network: NetworkBudget, reference: Reference, versions: dict[str, list[Install]], *, update: bool
) -> Fetched:
    """A skill that is installed or locked stays with its version, and `--update` with its supplier."""
    known = next((installs for installs in versions.values() if _means(reference, installs[0])), None)
    if not known or reference.commit or reference.place:
        return obtain(network, reference, update=update)
    if update:
        return latest(network, known[-1].record._replace(branch=known[0].record.branch))
    return restore(network, known[0].record, own=known[0].scope == USER)


def _claim(context: Context, lock: ProjectLock | None, install: Install) -> list[Install]:
    """What Singular had put in the folder. A namesake is never replaced, not even by force."""
    versions, present = _versions(context, lock).get(install.folder, []), occupant(install.folder)
    wanted = install.record.reference
    if versions and versions[0].record.reference != wanted and (present or lock):
        raise SingularError(
            f"refused {wanted}: {install.folder} holds a namesake, {versions[0].record.reference}",
            f"run `singular remove {install.name}` first, or use `singular load` for this one",
        )
    if present and (not versions or present != install.folder):
        raise SingularError(
            f"refused {wanted}: {present} already exists, and Singular did not install it",
            "move that away first, or use `singular load` for this one",
        )
    return versions


def _nothing_to_do(install: Install, versions: list[Install], *, update: bool) -> Result | None:
    record, installed = install.record, versions[0].record
    if installed.content_hash != record.content_hash:
        if update:
            return None
        raise SingularError(
            f"{record.reference} is already installed, at {installed.short_version}", "pass --update to change that"
        )
    if differences(install):
        return None
    data = {**install._replace(record=installed).as_json(), "outcome": "unchanged", "folder": install.folder}
    state = "is up to date" if update else "is already installed"
    return Result(f"{record.reference}{record.via} {state}, at {installed.short_version}, in {install.folder}", data)


ACTIONS = {
    "": Action(
        _add,
        arguments=[
            REFERENCE,
            YES,
            ALLOW_SCRIPTS,
            flag("--update", "replace the installed version with the newest"),
            FORCE,
            scope_argument("for you (the default), or for this project and its singular.lock"),
            CWD,
        ],
    )
}
