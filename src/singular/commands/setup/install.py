"""`singular install`: the Claude Code plugin, or Singular's entries in other hosts' files."""

from __future__ import annotations

import shlex
import sys
from contextlib import nullcontext

from singular.commands.framework.call import Action, Argument, Call, Result, flag
from singular.commands.setup import uninstall
from singular.commands.setup.host_changes import HOST_ARGUMENTS, Report, chosen_hosts, named_hosts
from singular.config.environment import Environment
from singular.hosts.claude import CLAUDE
from singular.setup import wiring
from singular.setup.claude_cli import require_claude, steps_to_enable, steps_to_register, take_steps
from singular.setup.deployment import deploy, release_to_install, steps_to_follow
from singular.setup.entries import ENTRY_KINDS, Target, server_command, targets_of, wanted_entries
from singular.setup.ledger import Ledger
from singular.setup.payload import Payload
from singular.setup.plugin_state import Registration, is_enabled, manifest_of, registrations_here
from singular.setup.programs import find_program
from singular.system.errors import UsageError


def _install(call: Call) -> Result:
    args = call.args
    if args.uninstall:
        return uninstall.uninstall(call)
    for_hosts = args.all or named_hosts(args)
    if not for_hosts and (args.binary_path or args.entry != "auto"):
        raise UsageError("--entry and --binary-path are for a host's server entry", "name the host, as in --codex")
    if args.binary_path and args.entry == "bin":
        raise UsageError("--entry bin uses the `singular` on PATH, not --binary-path", "give only one of them")
    payload, report = Payload(call.context), Report(call)
    if not (for_hosts or args.dry_run or registrations_here(call.context.environment)):
        require_claude(call.context.environment)
    with nullcontext() if args.dry_run else payload.locked():
        (_install_entries if for_hosts else _install_plugin)(call, payload, report)
    if payload.exists and not report.failed and not find_program(call.context.environment, "singular"):
        report.remarks.append(_how_to_get_the_command(payload))
    return report.result()


def _plugins_covering(environment: Environment, scope: str) -> list[Registration]:
    """The installations that hold throughout `scope` and have their files, the enabled ones first."""
    here = registrations_here(environment)
    return [found for found in here if (found.scope == "user" or scope != "user") and manifest_of(found.root)]


def _install_plugin(call: Call, payload: Payload, report: Report) -> None:
    args, environment = call.args, call.context.environment
    scope, ledger = args.scope or "user", Ledger(environment)
    present = next(iter(_plugins_covering(environment, scope)), None)
    if present and present.marketplace and not present.runs_from(payload.folder) and not args.force:
        steps = steps_to_enable(environment, present)
        if not args.dry_run:
            take_steps(environment, steps)
        note = f"{present.id} {present.version}, from {present.marketplace.source}; --force installs this copy instead"
        report.plugin(wiring.UPDATED if steps else wiring.ALREADY_INSTALLED, present.root, note, steps)
    else:
        release = release_to_install(call.context, payload, force=args.force)
        steps = steps_to_register(environment, payload.folder, release.version, scope, enable=True)
        changes = bool(steps) or not payload.holds(release)
        if not args.dry_run:
            deploy(environment, payload, release, steps)
            ledger.note_claude_dir(environment.claude_dir, registered=True)
        status = wiring.ALREADY_INSTALLED if not changes else wiring.UPDATED if present else wiring.INSTALLED
        report.plugin(status, payload.folder, f"the plugin, version {release.version}", steps)
        if changes:
            report.remarks.append("Start a new Claude Code session, and type /singular there to see that it works.")
    _remove_second_servers(call, ledger, scope, report)


def _remove_second_servers(call: Call, ledger: Ledger, scope: str, report: Report) -> None:
    """The plugin brings the server, so the entries that `install --claude` made would start it twice."""
    environment = call.context.environment
    targets = targets_of(CLAUDE, environment, scope)
    if scope == "user":
        targets += [target for target in ledger.targets() if target.host is CLAUDE]
    for target in dict.fromkeys(targets):
        change = wiring.plan_removal(target, ledger, environment)
        if change.status == wiring.UNINSTALLED:
            change = change._replace(note="the plugin has the same server")
            report.change(change if call.args.dry_run else wiring.apply(change, ledger, environment))
    # A project's file that someone else wrote serves teammates who may lack the plugin.
    (shared,) = targets_of(CLAUDE, environment, "project")
    if shared not in targets and wiring.has_entry(shared):
        remove = "singular uninstall --claude --scope project"
        report.remarks.append(f"{shared.path} starts the same server again here; `{remove}` removes that.")


def _install_entries(call: Call, payload: Payload, report: Report) -> None:
    args, environment = call.args, call.context.environment
    scope, ledger = args.scope or "user", Ledger(environment)
    hosts = chosen_hosts(args, environment)
    release = release_to_install(call.context, payload, force=False)
    command = server_command(environment, payload, args.entry, args.binary_path, release.version)
    changes: list[wiring.Change] = []
    for host in hosts:
        targets = targets_of(host, environment, scope)
        # A host with one file refused gets none, rather than hooks without their server.
        changes += [refusal for target in targets if (refusal := wiring.link_refusal(target, environment))] or [
            _covered(target, environment, scope)
            or wiring.plan_install(
                target, wanted_entries(target, environment, payload, command), ledger, force=args.force
            )
            for target in targets
        ]
    uses_payload = any(
        change.new_entries and (payload.launcher in command or change.target.holds_hooks) for change in changes
    )
    if uses_payload and not args.dry_run:
        steps = [] if payload.holds(release) else steps_to_follow(environment, payload, release.version)
        deploy(environment, payload, release, steps)
    for change in changes:
        if not args.dry_run:
            change = wiring.apply(change, ledger, environment)
        report.change(change)
        host = change.target.host
        if change.status != wiring.FAILED and change.after != change.before:
            trust = ", and trust this folder if it asks" if scope == "project" else ""
            report.remarks.append(f"Restart {host.title} to load it{trust}.")
            if host.advice and change.target.holds_hooks == bool(host.hooks_file):
                report.remarks.append(host.advice)


def _covered(target: Target, environment: Environment, scope: str) -> wiring.Change | None:
    """Hosts keep one server of a name, but would run a plugin's server beside ours, and hooks from both scopes."""
    for plugin in _plugins_covering(environment, scope) if target.host is CLAUDE else ():
        if is_enabled(environment, plugin, in_own_scope=True):
            note = f"the plugin {plugin.id} has the server; no entry is needed"
            return wiring.Change(target, wiring.ALREADY_INSTALLED, note)
    if target.holds_hooks and (plugin_id := target.host.plugin_with_hooks(environment)):
        return wiring.Change(target, wiring.ALREADY_INSTALLED, f"the plugin {plugin_id} has the hooks")
    if target.holds_hooks and scope == "project":
        own = target._replace(path=target.host.hooks_path(environment, "user"))
        if own.path != target.path and wiring.has_entry(own):
            return wiring.Change(target, wiring.ALREADY_INSTALLED, f"the hooks in {own.path} hold here too")
    return None


def _how_to_get_the_command(payload: Payload) -> str:
    if sys.platform == "win32":
        command = f'function singular {{ py -3 "{payload.archive}" @args }}'
        return f"For a `singular` command, add this to your PowerShell profile:\n  {command}"
    command = f"mkdir -p ~/.local/bin && ln -s {shlex.quote(payload.archive)} ~/.local/bin/singular"
    return f"For a `singular` command, link it into a folder on your PATH:\n  {command}"


ACTIONS = {
    "": Action(
        _install,
        "With no host named, install the Claude Code plugin. With hosts, add Singular to their files.",
        [
            *HOST_ARGUMENTS,
            Argument("--entry", choices=ENTRY_KINDS, default="auto", help="`bin` starts the `singular` on PATH"),
            Argument(
                "--binary-path", metavar="FILE", help="start this singular.pyz or command, not the installed copy"
            ),
            flag("--uninstall", "the same as `singular uninstall`"),
        ],
        any_config=True,
    )
}
