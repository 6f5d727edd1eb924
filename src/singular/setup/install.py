"""Installing the Claude Code plugin, or Singular's entries in hosts' files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from singular.config.processes import locate_program
from singular.hosts import all_hosts
from singular.hosts.claude import CLAUDE
from singular.hosts.host import Host
from singular.setup import wiring
from singular.setup.claude_cli import require_claude, steps_to_enable, steps_to_register
from singular.setup.deployment import Deployment, SetupResult
from singular.setup.entries import server_command, wanted_entries
from singular.setup.host_files.targets import SERVER, Target, hooks_among, targets_of
from singular.setup.plugin_state import PluginState, Registration
from singular.setup.release import Release, release_from, running_release, version_order
from singular.skills.plugin_layout import manifest_of
from singular.system.errors import SingularError


def _release_to_install(run: Deployment, *, force: bool) -> Release:
    """The running one, unless that would quietly undo an update."""
    running = running_release()
    if force or version_order(run.payload.version) <= version_order(running.version):
        return running
    try:
        return release_from(run.context, run.payload.archive)
    except SingularError:
        return running


def _plugins_covering(run: Deployment, scope: str) -> list[Registration]:
    """The installations that hold throughout `scope` and have their files, the enabled ones first."""
    return [one for one in run.plugin.here if (one.scope == "user" or scope != "user") and manifest_of(one.root)]


def install_plugin(run: Deployment, scope: str) -> None:
    environment, payload = run.environment, run.payload
    # Before the lock, which makes the state folder.
    if not (run.dry_run or PluginState(environment).here):
        require_claude(environment, lambda: other_hosts(run))
    with run.locked():
        ledger, present = run.ledger, next(iter(_plugins_covering(run, scope)), None)
        if present and present.marketplace and not present.runs_from(payload.folder) and not run.force:
            steps = steps_to_enable(run.plugin, present)
            run.take_steps(steps)
            status, path = wiring.UPDATED if steps else wiring.ALREADY_INSTALLED, present.root
            note = f"{present.id} {present.version}, from {present.marketplace.source}"
            note += "; --force installs this copy instead"
        else:
            release = _release_to_install(run, force=run.force)
            steps = steps_to_register(run.plugin, payload.folder, release.version, scope, enable=True)
            status, path, note = wiring.ALREADY_INSTALLED, payload.folder, f"the plugin, version {release.version}"
            if steps or not payload.holds(release):
                status = wiring.UPDATED if present else wiring.INSTALLED
                run.remarks.append("Start a new Claude Code session, and type /singular there to see that it works.")
            if not run.dry_run:
                run.deploy(release, steps)
                ledger.note_claude_dir(environment.claude_dir, registered=True)
        run.outcomes.append(SetupResult(CLAUDE.name, status, path, note, steps))
        _remove_second_servers(run, scope)


def _remove_second_servers(run: Deployment, scope: str) -> None:
    """Remove the entries that `install --claude` made. The plugin has the server too, so it would start twice."""
    targets = targets_of(CLAUDE, run.environment, scope)
    if scope == "user":
        targets += [target for target in run.ledger.targets() if target.host is CLAUDE]
    for target in dict.fromkeys(targets):
        change = wiring.plan_removal(target, run.ledger, run.environment)
        if change.status == wiring.UNINSTALLED:
            run.apply(change._replace(note="the plugin has the same server"))
    # A project's file that someone else wrote serves teammates who may lack the plugin.
    (shared,) = targets_of(CLAUDE, run.environment, "project")
    if shared not in targets and wiring.has_entry(shared):
        remove = "singular uninstall --claude --scope project"
        run.remarks.append(f"{shared.path} starts the same server again here; `{remove}` removes that.")


def install_entries(run: Deployment, hosts: Sequence[Host], scope: str, entry_kind: str, binary: str | None) -> None:
    environment, payload = run.environment, run.payload
    with run.locked():
        run.ledger.targets()  # A broken ledger stops the command before any change.
        release = _release_to_install(run, force=False)
        command = server_command(environment, payload, entry_kind, binary, release.version)
        changes = [change for host in hosts for change in _plan_host(run, host, scope, command)]
        if not run.dry_run and any(_needs_payload(run, change, command) for change in changes):
            run.deploy(release, [] if payload.holds(release) else run.steps_to_record(release.version))
        for change in map(run.apply, changes):
            if change.status != wiring.FAILED and change.after != change.before:
                run.remarks += _what_next(change, scope)


def _needs_payload(run: Deployment, change: wiring.Change, command: list[str]) -> bool:
    hooks = str(hooks_among(dict(change.new_entries)))
    return "launch." in hooks or (SERVER in change.new_entries and run.payload.launcher in command)


def _what_next(change: wiring.Change, scope: str) -> Iterator[str]:
    host, old = change.target.host, change.old_entries
    yield f"Restart {host.title} to load it{', and trust this folder if it asks' * (scope == 'project')}."
    changed = [slot for slot, entry in change.new_entries.items() if slot != SERVER and entry != old.get(slot)]
    if host.needs_approval and any(slot in old for slot in changed):
        yield f"A hook's command has changed, so {host.title} needs your approval again."
    if host.advice and (changed or not host.installed_hooks):
        yield host.advice


def _plan_host(run: Deployment, host: Host, scope: str, command: list[str]) -> Iterator[wiring.Change]:
    environment = run.environment
    targets = targets_of(host, environment, scope)
    if not host.reads_project_file and targets != targets_of(host, environment, "user"):
        cause = f"not written, because {host.title} reads no project's config; leave out --scope"
        yield wiring.Change(targets[0], wiring.FAILED, cause)
        return
    # A host with one file refused gets none, rather than hooks without their server.
    refusals = [refusal for target in targets if (refusal := wiring.link_refusal(target, environment))]
    yield from refusals
    for target in () if refusals else targets:
        unneeded = {slot: why for slot in target.slots if (why := _why_unneeded(run, target, slot, scope))}
        why = next(iter(unneeded.values()), "")
        if len(unneeded) == len(target.slots):
            yield wiring.Change(target, wiring.ALREADY_INSTALLED, why)
            continue
        wanted = wanted_entries(target, environment, run.payload, command)
        wanted = {slot: entry for slot, entry in wanted.items() if slot not in unneeded}
        change = wiring.plan_install(target, wanted, run.ledger, run.force)
        yield change._replace(note=change.note or why)


def _why_unneeded(run: Deployment, target: Target, slot: str, scope: str) -> str:
    """What already does this entry's job, or "". A host would run both that and the entry."""
    host, environment = target.host, run.environment
    for plugin in _plugins_covering(run, scope) if host is CLAUDE else ():
        if run.plugin.is_enabled_where_installed(plugin):
            return f"the plugin {plugin.id} has the server; no entry is needed"
    if slot == SERVER:
        return ""
    if plugin_id := host.plugin_with_hooks(environment):
        return f"the plugin {plugin_id} has the hooks"
    own = targets_of(host, environment, "user")[-1]
    if scope == "project" and own != target and slot in wiring.our_entries(own):
        return f"the hooks in {own.path} hold here too"
    return ""


def other_hosts(run: Deployment) -> str:
    """A line that names the hosts on this machine that lack Singular's entries. None of them is started."""
    environment, found = run.environment, []
    for host in (host for host in all_hosts() if host is not CLAUDE):
        is_here = os.path.isdir(host.home(environment)) or locate_program(environment, host.name)
        targets = targets_of(host, environment, "user") if is_here else []
        if any(list(wiring.our_entries(one)) != one.slots for one in targets) and not host.plugin_with_hooks(
            environment
        ):
            found.append(host)
    titles, flags = ", ".join(host.title for host in found), " ".join(f"--{host.name}" for host in found)
    return f"Also found {titles}. To set Singular up there, run `singular install {flags}`." if found else ""
