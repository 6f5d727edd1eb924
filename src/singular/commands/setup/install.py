"""`singular install`: the Claude Code plugin, or Singular's entries in other hosts' files."""

from __future__ import annotations

import shlex
import sys

from singular.commands.framework.call import Action, Argument, Call, Result, flag
from singular.commands.setup.host_changes import HOST_ARGUMENTS, named_hosts, report
from singular.commands.setup.uninstall import run_uninstall
from singular.config.processes import locate_program
from singular.setup.deployment import NAME_A_HOST, Deployment
from singular.setup.install import install_entries, install_plugin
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
        install_entries(run, hosts, scope, args.entry, args.binary_path)
    else:
        install_plugin(run, scope)
    if run.payload.exists and not run.failed and not locate_program(run.environment, "singular"):
        run.remarks.append(_how_to_get_the_command(run.payload.archive))
    return report(call, run)


def _how_to_get_the_command(archive: str) -> str:
    if sys.platform == "win32":
        command = f'function singular {{ py -3 "{archive}" @args }}'
        return f"For a `singular` command, add this to your PowerShell profile:\n  {command}"
    command = f"mkdir -p ~/.local/bin && ln -s {shlex.quote(archive)} ~/.local/bin/singular"
    return f"For a `singular` command, link it into a folder on your PATH:\n  {command}"


_SUMMARY = "With no host named, install the Claude Code plugin. With hosts, add Singular to their files."
_ARGUMENTS = [
    Argument("--entry", choices=("auto", "local", "bin"), default="auto", help="`bin` starts the `singular` on PATH"),
    Argument("--binary-path", metavar="FILE", help="start this singular.pyz or command, not the installed copy"),
    flag("--uninstall", "the same as `singular uninstall`"),
]
ACTIONS = {"": Action(_install, _SUMMARY, HOST_ARGUMENTS + _ARGUMENTS, any_config=True)}
