"""Planning an update: from a release that Singular reads itself, or through the plugin's marketplace."""

from __future__ import annotations

import os
from typing import Callable, NamedTuple

from singular import __version__
from singular.setup.claude_cli import PluginCommand, steps_to_refresh, steps_to_register
from singular.setup.deployment import Deployment
from singular.setup.plugin_state import Registration
from singular.setup.release import Release, release_from, running_release, version_order
from singular.skills.plugin_layout import manifest_of
from singular.system.errors import SingularError
from singular.system.paths import is_within

_RESTART = "New sessions of your hosts will use it."


class Plan(NamedTuple):
    """A planned update. `latest` is what `origin` offers, and `carry_out` returns what to tell the user."""

    current: str
    latest: str
    origin: str
    available: bool
    steps: list[PluginCommand]
    carry_out: Callable[[], str]


def up_to_date(current: str, latest: str, origin: str) -> str:
    return f"Singular {current} is up to date: {origin} has {'the same' if latest == current else latest}."


def plan_update(run: Deployment, source: str | None) -> Plan:
    if not (run.plugin.here or run.payload.exists or run.dry_run):
        raise SingularError("Singular is not installed, so there is nothing to update", "run `singular install`")
    foreign = [found for found in run.plugin.here if not found.runs_from(run.payload.folder)]
    if foreign and not source:
        return _plan_by_marketplace(run, foreign)
    return _plan_by_payload(run, source, foreign[0] if foreign else None)


def _default_release(run: Deployment, current: str) -> Release:
    """This program if it is newer; else what the last --from named; else this program."""
    running = running_release()
    if not run.payload.source or version_order(running.version) > version_order(current):
        return running
    try:
        return release_from(run.context, run.payload.source)
    except SingularError as error:
        raise SingularError(error.message, "the last --from named it; give --from again") from error


def _plan_by_payload(run: Deployment, source: str | None, foreign: Registration | None) -> Plan:
    """Replace the installed copy. `foreign` is an installation from another marketplace, to move over to it."""
    payload = run.payload
    current = foreign.version if foreign else payload.version or ("unknown" if payload.exists else __version__)
    release = release_from(run.context, source) if source else _default_release(run, current)
    older = version_order(release.version) < version_order(current)
    differs = release.version != current or ((payload.exists or bool(foreign)) and not payload.holds(release))
    keeps_current = older and not source
    version = current if keeps_current else release.version
    if foreign:
        steps = steps_to_register(run.plugin, payload.folder, version, foreign.scope, enable=False)
    else:
        steps = run.steps_to_record(version)
    origin = os.path.realpath(release.origin)
    is_own_copy, is_previous = (is_within(origin, os.path.realpath(own)) for own in (payload.folder, payload.previous))

    def carry_out() -> str:
        if keeps_current:
            run.take_steps(steps)
        else:
            run.deploy(release, steps, release.origin if source and not (is_own_copy or is_previous) else "")
        if foreign:
            run.ledger.note_claude_dir(run.environment.claude_dir, registered=True)
            moved = f"from {payload.folder}, not from its marketplace"
            return f"Claude Code now runs Singular {version} {moved}. {_RESTART}"
        if differs and not keeps_current:
            verb = "Went back" if older else "Updated"
            return f"{verb} from {current} to {version}; the earlier copy is in {payload.previous}. {_RESTART}"
        if is_own_copy:
            how = "To get one, give --from FILE or GIT-URL."
            return f"Singular {current} is installed, and knows of no newer one. {how}"
        return up_to_date(current, release.version, release.origin)

    return Plan(current, release.version, release.origin, differs and not older, steps, carry_out)


def _plan_by_marketplace(run: Deployment, installed: list[Registration]) -> Plan:
    """Let Claude Code fetch the plugin itself. The copy that other hosts use follows it."""
    found, steps = installed[0], steps_to_refresh(installed)
    marketplace = found.marketplace
    if not marketplace:
        raise SingularError(f"the marketplace of {found.id} is gone", "run `singular install --force`")
    if run.dry_run and not (marketplace.git_url or marketplace.folder):
        raise SingularError(f"only Claude Code can read {marketplace.source}", "run `singular update` without flags")
    latest = release_from(run.context, marketplace.git_url or found.root).version if run.dry_run else found.version

    def carry_out() -> str:
        if run.context.settings["offline"] and not marketplace.folder:
            raise SingularError(f"{marketplace.source} was not contacted while offline", "give --from a file on disk")
        run.take_steps(steps)
        fresh = next((each for each in run.plugin.here if each.id == found.id), found)
        fetched = str(manifest_of(fresh.root).get("version"))
        if run.payload.exists and version_order(fetched) > version_order(run.payload.version):
            run.deploy(release_from(run.context, fresh.root), [])
        if fresh.version == found.version:
            return up_to_date(found.version, fresh.version, marketplace.source)
        return f"Updated from {found.version} to {fresh.version}, from {marketplace.source}. {_RESTART}"

    available = version_order(latest) > version_order(found.version)
    return Plan(found.version, latest, marketplace.source, available, steps, carry_out)
