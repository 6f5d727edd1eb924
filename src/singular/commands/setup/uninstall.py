"""`singular uninstall`: undo `install`; with --purge, remove every entry and Singular's state too."""

from __future__ import annotations

import os
from contextlib import nullcontext

from singular.commands.framework.call import Action, Call, Result, flag
from singular.commands.setup.host_changes import HOST_ARGUMENTS, Report, chosen_hosts, named_hosts
from singular.hosts.claude import CLAUDE
from singular.library.folder_roots import folder_path
from singular.setup import wiring
from singular.setup.claude_cli import steps_to_unregister, take_steps
from singular.setup.deployment import known_targets, points_at, users_of
from singular.setup.entries import Target, targets_of
from singular.setup.ledger import Ledger
from singular.setup.payload import Payload
from singular.setup.plugin_state import PLUGIN_ID, registrations, registrations_here
from singular.state.cleanup import purge
from singular.system.errors import UsageError


def uninstall(call: Call) -> Result:
    args, environment = call.args, call.context.environment
    purging, named = getattr(args, "purge", False), named_hosts(args)
    if purging and (named or args.scope == "project"):
        raise UsageError("--purge removes Singular from every host and scope", "leave out the host and --scope")
    payload, report = Payload(call.context), Report(call)
    with nullcontext() if args.dry_run else payload.locked():
        ledger = Ledger(environment)
        targets = _targets(call, payload, ledger, purging)
        if purging or not (named or args.all) or (args.all and registrations_here(environment)):
            _remove_plugin(call, payload, ledger, report, everywhere=purging)
        elif CLAUDE in named and registrations_here(environment):
            report.remarks.append("The Claude Code plugin stays; a bare `singular uninstall` removes it.")
        for target in targets:
            change = wiring.plan_removal(target, ledger, environment, force=args.force)
            report.change(change if args.dry_run else wiring.apply(change, ledger, environment))
        users = [] if args.dry_run else _remove_unused_payload(call, payload, ledger, report)
    if purging and args.dry_run:
        report.row("state", "PURGED", environment.state_dir, "only Singular's own files")
    elif purging and (users or report.failed):
        report.row("state", wiring.FAILED, environment.state_dir, "not purged while Singular is still in use")
    elif purging:
        libraries = [folder_path(call.context, folder["path"]) for folder in call.context.settings["folders"]]
        left = purge(call.context, [environment.skills_dir, *libraries])
        report.row(
            "state",
            "PURGED",
            environment.state_dir,
            f"kept, as not Singular's to remove: {', '.join(left)}" * bool(left),
        )
        report.remarks.append("Your skills are untouched, those from `singular add` included.")
    elif not (named or args.all or payload.exists):
        report.remarks.append(f"Settings and pins stay in {environment.state_dir}; --purge removes them.")
    return report.result()


def _targets(call: Call, payload: Payload, ledger: Ledger, purging: bool) -> list[Target]:
    args, environment = call.args, call.context.environment
    if purging:
        # An entry in a project's file that a teammate wrote is not this user's to purge.
        known = known_targets(environment, ledger)
        return [target for target in known if target in ledger.targets() or points_at(payload, target, ledger)]
    hosts = chosen_hosts(args, environment, required=args.all and not registrations_here(environment))
    # Backwards, so that a folder is empty by the time the file that it was made for goes.
    return [target for host in hosts for target in reversed(targets_of(host, environment, args.scope or "user"))]


def _remove_plugin(call: Call, payload: Payload, ledger: Ledger, report: Report, *, everywhere: bool) -> None:
    args, environment = call.args, call.context.environment
    leaving = [found for found in registrations_here(environment) if everywhere or args.scope in (None, found.scope)]
    steps = steps_to_unregister(environment, leaving, everywhere=everywhere)
    if not args.dry_run:
        take_steps(environment, steps)
        if all(found.id != PLUGIN_ID for found in registrations(environment)):
            ledger.note_claude_dir(environment.claude_dir, registered=False)
    status = wiring.UNINSTALLED if steps else wiring.NOT_INSTALLED
    report.plugin(status, leaving[0].root if leaving else payload.folder, "the plugin", steps)


def _remove_unused_payload(call: Call, payload: Payload, ledger: Ledger, report: Report) -> list[str]:
    """Returns what still uses it."""
    environment = call.context.environment
    users = users_of(environment, payload, ledger) if payload.exists else []
    if users:
        report.remarks.append(f"{payload.folder} stays, as it is still used by {', '.join(users)}.")
        return users
    had_archive = os.path.exists(payload.archive)
    payload.remove()
    link = environment.expand("~/.local/bin/singular")
    if had_archive and os.path.islink(link) and os.path.realpath(link) == os.path.realpath(payload.archive):
        report.remarks.append(f"{link} now leads nowhere; you can remove it.")
    return []


ACTIONS = {
    "": Action(
        uninstall,
        "With no host named, remove the Claude Code plugin. With hosts, take Singular out of their files.",
        [
            *HOST_ARGUMENTS,
            flag("--purge", "remove every entry, and Singular's settings, pins and caches; never skills"),
        ],
        any_config=True,
    )
}
