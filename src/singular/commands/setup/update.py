"""`singular update`: replace the installed copy, keeping the one before it."""

from __future__ import annotations

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, flag
from singular.commands.setup.host_changes import DRY_RUN_NOTE
from singular.hosts import hosts_set_up
from singular.setup.deployment import Deployment
from singular.setup.host_files.targets import targets_of
from singular.setup.update import plan_update, up_to_date
from singular.setup.wiring import has_entry, has_hooks
from singular.system.errors import UsageError


def _hosts_without_hooks(run: Deployment) -> list[str]:
    environment = run.environment
    hosts = [host for host in hosts_set_up(environment) if has_entry(targets_of(host, environment, "user")[0])]
    hosts = [host for host in hosts if not has_hooks(host, environment)]
    return [f"{host.title} gets no hints yet: run `singular install --{host.name}`." for host in hosts]


def _update(call: Call) -> Result:
    args = call.args
    if args.source is not None and not args.source.strip():
        raise UsageError("--from is empty", "give a singular.pyz, a clone or a git URL")
    run = Deployment(call.context, dry_run=args.check or args.dry_run or args.json)
    with run.locked():
        plan = plan_update(run, args.source)
        if not run.dry_run:
            return Result("\n".join([plan.carry_out(), *_hosts_without_hooks(run)]))
    if args.json and plan.available and not (args.check or args.dry_run):
        call.console.note("--json only reports; run `singular update` without it to install")
    lines = [up_to_date(plan.current, plan.latest, plan.origin)]
    if plan.available:
        lines = [f"Update available: {plan.current} -> {plan.latest}, from {plan.origin}"]
    if args.dry_run:
        lines += [*(f"  would run: {step}" for step in plan.steps), DRY_RUN_NOTE]
    return Result("\n".join(lines), {"current": plan.current, "latest": plan.latest, "updateAvailable": plan.available})


_SUMMARY = "Replace the installed Singular. Like --check, --json only reports."
_ARGUMENTS = [
    Argument("--from", dest="source", metavar="SOURCE", help="a singular.pyz, a clone or a git URL[#ref]; remembered"),
    flag("--check", "only say whether there is an update"),
    flag("--dry-run", "also show the commands that would run"),
    CWD,
]
ACTIONS = {"": Action(_update, _SUMMARY, _ARGUMENTS, any_config=True, for_skills="add {} --update")}
