"""`singular install`: the Claude Code plugin, or Singular's entries in other hosts' files."""

from __future__ import annotations

from singular.commands.framework.call import Action, Argument, Call, Result, flag
from singular.commands.setup.host_changes import HOST_ARGUMENTS, named_hosts, report
from singular.commands.setup.uninstall import run_uninstall
from singular.setup import slim
from singular.setup.command_link import provide_command
from singular.setup.deployment import NAME_A_HOST, Deployment
from singular.setup.host_files.ledger import Ledger
from singular.setup.install import install_entries, install_plugin, other_hosts
from singular.system.errors import UsageError


def _install(call: Call) -> Result:
    args = call.args
    if args.uninstall:
        return run_uninstall(call)
    named, scope = named_hosts(call), args.scope or "user"
    if not (named or args.all) and (args.binary_path or args.entry != "auto"):
        raise UsageError("--entry and --binary-path are for a host's server entry", NAME_A_HOST)
    if args.binary_path and args.entry == "bin":
        raise UsageError("--entry bin uses the `singular` on PATH, not --binary-path", "give only one of them")
    run = Deployment(call.context, dry_run=args.dry_run, force=args.force)
    if named or args.all:
        hosts = run.choose_hosts(named, scope, detect=args.all, required=True)
        hosts = [host for host in hosts if host in named or scope == "user" or host.reads_project_file]
        install_entries(run, hosts, scope, args.entry, args.binary_path)
    else:
        install_plugin(run, scope)
    if run.payload.exists and not run.failed and not run.dry_run:
        with run.locked():
            remark = provide_command(run.environment, run.payload, Ledger(run.environment))
        run.remarks += filter(None, [remark])
    if not (named or args.all or run.dry_run):
        run.remarks += filter(None, [slim.advice(call.context), other_hosts(run)])
    return report(call, run)


_SUMMARY = "With no host named, install the Claude Code plugin. With hosts, add Singular to their files."
_ARGUMENTS = [
    Argument("--entry", choices=("auto", "local", "bin"), default="auto", help="`bin` starts the `singular` on PATH"),
    Argument("--binary-path", metavar="FILE", help="start this singular.pyz or command, not the installed copy"),
    flag("--uninstall", "the same as `singular uninstall`"),
]
ACTIONS = {"": Action(_install, _SUMMARY, HOST_ARGUMENTS + _ARGUMENTS, any_config=True, for_skills="add {}")}
