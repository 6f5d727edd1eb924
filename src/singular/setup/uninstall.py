"""Removing the Claude Code plugin, Singular's entries in hosts' files, and its state."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import nullcontext

from singular.hosts.claude import CLAUDE
from singular.hosts.host import Host
from singular.library.folder_roots import folder_path
from singular.setup import wiring
from singular.setup.claude_cli import steps_to_unregister
from singular.setup.command_link import has_command, remove_command
from singular.setup.deployment import Deployment, SetupResult
from singular.setup.host_files.targets import SERVER, Target, hooks_among, server_words, targets_of, usual_targets
from singular.setup.plugin_state import PLUGIN_ID, find_marketplace
from singular.setup.slim import Slimmed
from singular.setup.splice import SpliceError
from singular.state.cleanup import purge


def uninstall(run: Deployment, named: Sequence[Host], scope: str | None, *, all_hosts: bool) -> None:
    """Remove the entries of the `named` hosts, or of all. The plugin goes with all, or when no host is named."""
    is_bare = not (named or all_hosts)
    with run.locked():
        run.ledger.targets()  # A broken ledger stops the command before any change.
        has_plugin = (all_hosts or CLAUDE in named) and bool(run.plugin.here)
        hosts = run.choose_hosts(named, scope or "user", detect=all_hosts, required=all_hosts and not has_plugin)
        if is_bare or (all_hosts and has_plugin):
            _remove_plugin(run, scope, everywhere=False)
        elif has_plugin:
            run.remarks.append("The Claude Code plugin stays; a bare `singular uninstall` removes it.")
        for host in hosts:
            # Backwards, so that a folder is empty by the time the file that it was made for goes.
            _remove_entries(run, targets_of(host, run.environment, scope or "user")[::-1])
            _remove_entries(run, [] if scope == "project" else _strays(run, host))
        _forget_slim(run, hosts)
        _remove_unused_payload(run)
    if is_bare and not run.payload.exists:
        run.remarks.append(f"Settings and pins stay in {run.environment.state_dir}; --purge removes them.")


def uninstall_everything(run: Deployment) -> None:
    context, status = run.context, "PURGED"
    with run.locked():
        # An entry in a project's file that a teammate wrote is not this user's to purge.
        targets = [target for target in _known(run) if target in run.ledger.targets() or _uses_payload(run, target)]
        _remove_plugin(run, None, everywhere=True)
        _remove_entries(run, sorted(targets, key=lambda target: not target.is_hooks_file))
        is_in_use = not _remove_unused_payload(run)
    if run.dry_run:
        note = "only Singular's own files"
    elif is_in_use or run.failed:
        status, note = wiring.FAILED, "not purged while Singular is still in use"
    else:
        libraries = [folder_path(context, folder["path"]) for folder in context.settings["folders"]]
        left = purge(context, [run.environment.skills_dir, *libraries])
        note = f"kept, as not Singular's to remove: {', '.join(left)}" if left else ""
        run.remarks.append("Your skills are untouched, those from `singular add` included.")
    run.outcomes.append(SetupResult("state", status, run.environment.state_dir, note))


def _strays(run: Deployment, host: Host) -> list[Target]:
    """The user's files in which version 1.0 put a server alone. It did not know all the ways to move such a file."""
    noted = (one for one in run.ledger.targets() if one.host is host and not one.project(run.environment))
    return [one for one in noted if one.slots != [SERVER] and list(wiring.our_entries(one)) == [SERVER]]


def _remove_entries(run: Deployment, targets: list[Target]) -> None:
    for target in targets:
        run.apply(wiring.plan_removal(target, run.ledger, run.environment, force=run.force))


def _remove_plugin(run: Deployment, scope: str | None, *, everywhere: bool) -> None:
    leaving = [found for found in run.plugin.here if scope in (None, found.scope)]
    steps = steps_to_unregister(run.plugin, leaving, everywhere=everywhere)
    # First, since `claude` writes the same file in a layout of its own.
    if scope != "project" or leaving == run.plugin.registrations:
        _undo_slim(run, everywhere=everywhere)
    run.take_steps(steps)
    if not run.dry_run and all(found.id != PLUGIN_ID for found in run.plugin.registrations):
        run.ledger.note_claude_dir(run.environment.claude_dir, registered=False)
    status = wiring.UNINSTALLED if steps else wiring.NOT_INSTALLED
    path = leaving[0].root if leaving else run.payload.folder
    run.outcomes.append(SetupResult(CLAUDE.name, status, path, "the plugin", steps))


def _undo_slim(run: Deployment, *, everywhere: bool) -> None:
    """Give the descriptions back to a Claude Code that will get no more hints."""
    if not Slimmed(run.context).files:
        return
    with nullcontext() if run.dry_run else run.context.lock("slim"):
        slimmed = Slimmed(run.context)
        for path in [path for path in slimmed.files if everywhere or path == run.plugin.settings.user_file]:
            if run.dry_run or slimmed.undo(path):
                run.outcomes.append(SetupResult("slim", wiring.UNINSTALLED, path, "descriptions are listed again"))


def _forget_slim(run: Deployment, hosts: Sequence[Host]) -> None:
    """So that a later install starts with the listing in place."""
    if run.dry_run or not Slimmed(run.context).hosts:
        return
    with run.context.lock("slim"):
        for host in hosts:
            if not any(target.host is host and target.is_hooks_file for target in run.ledger.targets()):
                Slimmed(run.context).drop_listing(host, False)


def _remove_unused_payload(run: Deployment) -> bool:
    """Remove the installed copy, unless something still uses it. Returns whether it is gone."""
    payload = run.payload
    if run.dry_run:
        return False
    if payload.exists and (users := _users_of_payload(run)):
        run.remarks.append(f"{payload.folder} stays, as it is still used by {', '.join(users)}.")
        return False
    remove_command(run.environment, payload, run.ledger)
    payload.remove()
    return True


def _known(run: Deployment) -> list[Target]:
    """Every host file that may hold an entry: those in the ledger, the user's, and this project's."""
    return list({target.path: target for target in (*run.ledger.targets(), *usual_targets(run.environment))}.values())


def _uses_payload(run: Deployment, target: Target) -> bool:
    payload, is_noted = run.payload, target in run.ledger.targets()
    try:
        entries = wiring.read_entries(target)
    except SpliceError:
        return is_noted
    uses_command = any(target.line_of(slot, entry).startswith("singular ") for slot, entry in entries.items())
    if uses_command and is_noted and has_command(run.environment, payload):
        return True
    lines = [target.line_of(slot, entry) for slot, entry in hooks_among(entries).items()]
    # Quoting may have changed the path.
    if any("launch." in line and (is_noted or payload.folder in line) for line in lines):
        return True
    return any(path in server_words(entries.get(SERVER)) for path in (payload.launcher, payload.archive))


def _users_of_payload(run: Deployment) -> list[str]:
    """The files and Claude Code folders that would break without the installed copy."""
    environment = run.environment
    files = [target.path for target in _known(run) if _uses_payload(run, target)]
    folders = {os.path.join(folder, "plugins"): folder for folder in (environment.claude_dir, *run.ledger.claude_dirs)}
    folders.setdefault(environment.plugins_dir, environment.plugins_dir)
    marketplaces = {folder: find_marketplace(plugins) for plugins, folder in folders.items()}
    return files + [folder for folder, found in marketplaces.items() if found and found.is_at(run.payload.folder)]
