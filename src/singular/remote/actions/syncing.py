"""What `sync` gives to the install plan, and which locked skills it leaves as they are."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache

from singular.remote.actions import resolve
from singular.remote.actions.admission import require_acceptable
from singular.remote.actions.install import KEEP, REFUSE, REPLACE, Installer, Step
from singular.remote.budget import NetworkBudget
from singular.remote.failures import enforce
from singular.remote.installed.batch import install_lock
from singular.remote.installed.installs import Install, differences
from singular.remote.installed.pins import Pins
from singular.remote.installed.places import is_link_to, missing_links
from singular.remote.installed.scopes import Scope
from singular.remote.records import Fetched, SkillVersion
from singular.remote.sources.registry import with_registry_stats
from singular.remote.sources.suppliers import has_lost_source, is_public, require_allowed, require_unblocked
from singular.system.errors import SingularError
from singular.trust.tree import file_hashes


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
    return [by_name[name] for name in scope.versions if name in by_name]


def _kept(network: NetworkBudget, scope: Scope, locked: Install) -> Step | None:
    """The step that keeps a locked skill, if its folder is already right."""
    scope.require_own_folder(locked)
    if not os.path.lexists(locked.folder):
        require_unblocked(network, locked.record)
        return None
    own = scope.own_record(locked)
    record = locked.record._replace(source=own.record.source if own else "")
    try:
        require_unblocked(network, record)
        require_allowed(network, record)
    except SingularError as error:
        removal = f"it is still installed, until you run `singular remove {locked.name} --scope {scope.name}`"
        raise SingularError(error.message, f"{removal}; or else {error.next_step}") from None
    has_other_links = own and any(is_link_to(link, locked.folder) for link in set(own.links) - set(locked.links))
    if differences(locked) or missing_links(locked) or has_other_links:
        return None
    require_acceptable(scope.context.environment, locked)
    completed = own and (_with_missing_stats(network, own, record) or own)._replace(lock=scope.lock_mark(locked.name))
    return Step(KEEP, locked._replace(record=record), completed=completed if completed != own else None)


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


def start_user_lock(installer: Installer) -> None:
    """Write the user's lock, which is not there yet, from what is installed."""
    with install_lock(installer.scope.context):
        installer.reread_scope().start_lock()
