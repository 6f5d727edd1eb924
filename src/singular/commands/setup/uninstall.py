"""`singular uninstall`: undo `install`; with --purge, remove every entry and Singular's state too."""

from __future__ import annotations

from singular.commands.framework.call import Action, Call, Result, flag
from singular.commands.setup.host_changes import HOST_ARGUMENTS, named_hosts, report
from singular.setup.deployment import Deployment
from singular.setup.uninstall import uninstall, uninstall_everything
from singular.system.errors import UsageError


def run_uninstall(call: Call) -> Result:
    args = call.args
    run = Deployment(call.context, dry_run=args.dry_run, force=args.force)
    # `install --uninstall` comes here too, and has no --purge.
    if not getattr(args, "purge", False):
        uninstall(run, named_hosts(call), args.scope, all_hosts=args.all)
    elif named_hosts(call) or args.scope == "project":
        raise UsageError("--purge removes Singular from every host and scope", "leave out the host and --scope")
    else:
        uninstall_everything(run)
    return report(call, run)


_SUMMARY = "With no host named, remove the Claude Code plugin. With hosts, take Singular out of their files."
_PURGE = flag("--purge", "remove every entry, and Singular's settings, pins and caches; never skills")
ACTIONS = {"": Action(run_uninstall, _SUMMARY, [*HOST_ARGUMENTS, _PURGE], any_config=True, for_skills="remove {}")}
