"""Putting a release in place together with its registration in Claude Code, and taking both away."""

from __future__ import annotations

import os
from collections.abc import Sequence

from singular.config.context import Context
from singular.config.environment import Environment
from singular.hosts import all_hosts
from singular.setup.claude_cli import Step, steps_to_refresh, take_steps
from singular.setup.entries import SCOPES, Target, targets_of
from singular.setup.ledger import Ledger
from singular.setup.payload import Payload
from singular.setup.plugin_state import find_marketplace, registrations
from singular.setup.programs import find_program
from singular.setup.release import Release, release_from, running_release, version_order
from singular.setup.splice.text import SpliceError
from singular.setup.wiring import entries_in, read_text
from singular.system.errors import SingularError


def release_to_install(context: Context, payload: Payload, *, force: bool) -> Release:
    """The running one, unless that would quietly undo an update."""
    running = running_release()
    if force or version_order(payload.version) <= version_order(running.version):
        return running
    try:
        return release_from(context, payload.archive)
    except SingularError:
        return running


def steps_to_follow(environment: Environment, payload: Payload, version: str) -> list[Step]:
    """Tell Claude Code of the payload's new version. It runs the folder as it is, so without `claude` this can wait."""
    if not find_program(environment, "claude"):
        return []
    here = (found for found in registrations(environment) if found.applies_in(environment.cwd))
    return steps_to_refresh([found for found in here if found.runs_from(payload.folder) and found.version != version])


def deploy(
    environment: Environment, payload: Payload, release: Release, steps: Sequence[Step], source: str = ""
) -> None:
    with payload.replaced_by(release, source):
        take_steps(environment, steps)


def known_targets(environment: Environment, ledger: Ledger) -> list[Target]:
    """Every host file that may hold an entry: those in the ledger, the user's, and this project's."""
    usual = [target for scope in SCOPES for host in all_hosts() for target in targets_of(host, environment, scope)]
    return list({target.path: target for target in (*ledger.targets(), *usual)}.values())


def points_at(payload: Payload, target: Target, ledger: Ledger) -> bool:
    try:
        entries = entries_in(target, read_text(target.path))
    except SpliceError:
        return target in ledger.targets()
    if target.holds_hooks:
        return any(entries) and (target in ledger.targets() or payload.folder in str(entries))
    arguments = entries[0].get("args") if isinstance(entries[0], dict) else None
    return isinstance(arguments, list) and any(path in arguments for path in (payload.launcher, payload.archive))


def users_of(environment: Environment, payload: Payload, ledger: Ledger) -> list[str]:
    """The files and Claude Code folders that would break without the payload."""
    files = [target.path for target in known_targets(environment, ledger) if points_at(payload, target, ledger)]
    folders = {os.path.join(folder, "plugins"): folder for folder in (environment.claude_dir, *ledger.claude_dirs)}
    folders.setdefault(environment.plugins_dir, environment.plugins_dir)
    marketplaces = {folder: find_marketplace(plugins) for plugins, folder in folders.items()}
    return files + [folder for folder, found in marketplaces.items() if found and found.is_at(payload.folder)]
