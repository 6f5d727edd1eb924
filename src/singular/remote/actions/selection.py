"""Which skills and versions `add`, `sync` and `remove` give to the install plan, and which they leave as they are."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cache

from singular.config.context import Context
from singular.remote.actions import resolve
from singular.remote.actions.admission import require_acceptable
from singular.remote.actions.install import KEEP, REFUSE, REPLACE, Installer, Step
from singular.remote.budget import NetworkBudget
from singular.remote.failures import enforce
from singular.remote.installed.batch import install_lock, recover_if_interrupted
from singular.remote.installed.installs import PROJECT, Install, differences
from singular.remote.installed.lock_file import require_project
from singular.remote.installed.pins import Pins
from singular.remote.installed.scopes import Scope, scopes_named
from singular.remote.records import Fetched, SkillVersion
from singular.remote.sources.registry import with_registry_stats
from singular.remote.sources.suppliers import has_lost_source, is_public, require_unblocked
from singular.system.errors import SingularError
from singular.trust.references import Reference, parse_reference, slug
from singular.trust.tree import file_hashes


def add_target(context: Context, given: str, scope_name: str | None, *, update: bool) -> tuple[Scope, Reference]:
    """Where `add` installs, and what. `--update` also takes an installed skill's name, and finds its scope."""
    recover_if_interrupted(context)
    for scope in scopes_named(context, scope_name) if update else ():
        for install in scope.installs:
            if given == install.name or ("/" in given and _refers_to(parse_reference(given), install)):
                if scope.lock:
                    require_project(context.environment)
                return scope, parse_reference(given if "/" in given else install.record.reference)
    if update and "/" not in given:
        raise SingularError(f'"{given}" was not installed by Singular', "`singular status` lists what was")
    reference = parse_reference(given)
    return Scope(context, require_project(context.environment) if scope_name == PROJECT else None), reference


def plan_add(network: NetworkBudget, installer: Installer, reference: Reference, *, update: bool) -> Step:
    """Plan the step for one reference, or raise the failure to fetch it."""
    network.rechecks_stats = True
    skill = _version_to_add(network, installer.scope, reference, update=update)
    # Another command's batch may be under way. With a state folder that cannot be written, there is none.
    with install_lock(network.context) if os.access(network.context.environment.state_dir, os.W_OK) else nullcontext():
        scope = installer.reread_scope()
        install, record = scope.install_of(skill), skill.record
        scope.require_own_folder(install)
        if os.path.lexists(install.folder):
            present = scope.versions[install.name][0].record
            if present.content_hash != record.content_hash and not update:
                already = f"{record.reference} is already installed, at {present.short_version}"
                raise SingularError(already, "pass --update to change that")
            is_in_place = present.content_hash == record.content_hash and not differences(install)
            if is_in_place and not (scope.lock and _is_lock_behind(network, scope, install, reference, update)):
                require_acceptable(scope.context.environment, install)
                return Step(KEEP, install._replace(record=present._replace(source=present.source or record.source)))
        return installer.plan([skill])[0]


def _refers_to(reference: Reference, install: Install) -> bool:
    record = install.record
    if reference.repository != record.parsed.repository:
        return False
    if reference.place:
        return bool(record.path) and reference.place.endswith(f"/{record.path}")
    return slug(reference.skill) == slug(record.parsed.skill)


def _version_to_add(network: NetworkBudget, scope: Scope, reference: Reference, *, update: bool) -> Fetched:
    """Fetch the skill. One that is installed or locked keeps its version, or with `--update` its supplier."""
    known = next((versions for versions in scope.versions.values() if _refers_to(reference, versions[0])), None)
    if not known or reference.commit or reference.place:
        return resolve.obtain(network, reference, update=update)
    if update:
        return resolve.latest(network, known[-1].record._replace(branch=known[0].record.branch))
    return resolve.restore(network, known[0].record, own=known[0].scope != PROJECT)


def _is_lock_behind(network: NetworkBudget, scope: Scope, install: Install, asked: Reference, update: bool) -> bool:
    """Whether the entry of a skill whose files are right is missing, or holds a commit that has to be replaced."""
    locked = scope.locked.get(install.name)
    if not locked or not update or locked.record.commit == install.record.commit:
        return not locked
    return bool(asked.commit) or resolve.is_rewritten(network, locked.record)


def plan_sync(network: NetworkBudget, installer: Installer) -> list[Step]:
    """Plan a step for each skill that the lock lists or has dropped, in the lock's order."""
    scope, read_pins = installer.scope, cache(lambda: Pins(network.context))
    network.rechecks_stats = True
    steps: list[Step] = []
    missing: dict[SkillVersion, Install] = {}
    own: set[SkillVersion] = set()
    for locked in scope.locked.values():
        try:
            if kept := _kept(network, scope, locked):
                steps.append(kept)
            else:
                installer.require_changeable(locked, REPLACE)
                proved = _own_record(network, scope, read_pins(), locked)
                own.update([proved] if proved else [])
                missing[proved or locked.record] = locked
        except SingularError as error:
            steps.append(Step(REFUSE, locked, error))
        network.progress("Checking", len(steps) + len(missing), len(scope.locked))

    def downloads() -> Iterator[Fetched]:
        restored = resolve.restore_all(network, sorted(missing, key=resolve.fetch_key), own)
        for done, (record, skill) in enumerate(restored, 1):
            if isinstance(skill, SingularError):
                steps.append(Step(REFUSE, missing[record], skill))
            elif file_hashes(skill.files) != missing[record].files:
                mismatch = f"refused {record.reference}: the lock's file hashes do not match {record.version}"
                steps.append(Step(REFUSE, missing[record], SingularError(mismatch)))
            else:
                yield skill
            network.progress("Fetching", done, len(missing))

    changes = installer.plan(downloads()) + installer.plan(scope.dropped)
    by_name = {step.install.name: step for step in steps + changes}
    return [by_name[name] for name in scope.versions]


def _kept(network: NetworkBudget, scope: Scope, locked: Install) -> Step | None:
    """The step that keeps a locked skill, if its folder is already right."""
    scope.require_own_folder(locked)
    require_unblocked(network, locked.record)
    if not os.path.lexists(locked.folder) or differences(locked):
        return None
    require_acceptable(scope.context.environment, locked)
    own = scope.records.by_folder.get(locked.folder)
    record = locked.record._replace(source=own.record.source if own else "")
    return Step(KEEP, locked._replace(record=record), completed=own and _with_missing_stats(network, own, record))


def _with_missing_stats(network: NetworkBudget, own: Install, locked: SkillVersion) -> Install | None:
    """This machine's record, if it was made while the registry was unreachable and the registry has answered since."""
    record = own.record
    is_same = (record.reference, record.content_hash) == (locked.reference, locked.content_hash)
    is_complete = record.checked and record.installs is not None
    if not is_same or is_complete or network.forbidden_by or not is_public(network, record):
        return None
    completed = with_registry_stats(network, record, ask=True)
    enforce(record.reference, network.gates.registry_stats(completed.installs, completed.audit))
    return own._replace(record=completed) if completed != record else None


def _own_record(network: NetworkBudget, scope: Scope, pins: Pins, locked: Install) -> SkillVersion | None:
    """This machine's own pin or install record of the locked version. With one, the commit's origin is known."""
    record = locked.record
    pinned = pins.find(record.parsed._replace(commit=record.commit))
    own = [one for one in (pinned, *(version.record for version in scope.versions[locked.name][1:])) if one]
    same = [one for one in own if (one.reference, one.commit) == (record.reference, record.commit)]
    if record.commit and any(one.content_hash != record.content_hash for one in same):
        raise SingularError(f"refused {record.reference}: {record.version} is pinned to another content hash here")
    usable = (one for one in same if not has_lost_source(network, one))
    return next((one for one in usable if one.content_hash == record.content_hash), None)


def find_installed(context: Context, given: str, scope_name: str | None) -> tuple[Scope, Install]:
    """The one installed skill that a folder name or a reference means."""
    recover_if_interrupted(context)
    scopes = scopes_named(context, scope_name)
    # In the home directory, the user's skills lie where a project's would.
    everything = [(scope, one) for scope in scopes for one, *_ in scope.versions.values() if one.scope == scope.name]
    found = [(scope, install) for scope, install in everything if _is_called(install, given)]
    if not found:
        known = ", ".join(sorted({install.name for _, install in everything})[:30])
        raise SingularError(
            f'"{given}" was not installed by Singular, so it was left alone',
            f"Singular has installed: {known}" if known else "only what `singular add` installed can be removed",
        )
    if len(found) > 1:
        raise SingularError(f'"{given}" is installed more than once', "give its folder's name, and --scope")
    if lock := found[0][0].lock:
        lock.require_contained()
    return found[0]


def _is_called(install: Install, given: str) -> bool:
    if "/" not in given:
        return given.lower() in (install.name, install.record.parsed.skill)
    reference = parse_reference(given)
    name = slug(reference.skill or reference.place.rpartition("/")[2])
    return reference.repository == install.record.parsed.repository and name in map(slug, install.record.names)
