"""What `install` and `uninstall` share: the flags that choose hosts, and the report of what changed in their files."""

from __future__ import annotations

from textwrap import indent
from typing import Any

from singular.commands.framework.call import CWD, Argument, Call, Result, flag
from singular.hosts import all_hosts
from singular.hosts.host import Host
from singular.setup.deployment import Deployment
from singular.setup.host_files.targets import SCOPES
from singular.setup.wiring import FAILED, Change, snippet

DRY_RUN_NOTE = "This was a dry run: nothing was changed."


def _scope(word: str) -> str:
    return "user" if word.lower() == "global" else word.lower()


HOST_ARGUMENTS = [
    *(
        flag(f"--{host.name}", f"{host.title}: the MCP server{' and prompt hooks' * bool(host.installed_hooks)}")
        for host in all_hosts()
    ),
    flag("--all", "every host found on this machine"),
    Argument(
        "--scope", type=_scope, choices=SCOPES, help="your own files (the default; also `global`), or this folder's"
    ),
    flag("--dry-run", "show what would change, and change nothing"),
    flag("--show-full-config", "with --dry-run, show whole files, which may hold secrets"),
    flag("--force", "replace or remove an entry that Singular would otherwise leave"),
    CWD,
]


def named_hosts(call: Call) -> list[Host]:
    return [host for host in all_hosts() if getattr(call.args, host.name)]


def report(call: Call, run: Deployment) -> Result:
    """One row for the plugin, each host file and the state folder; then the remarks."""
    rows, lines = [], []
    for outcome in run.outcomes:
        details: dict[str, Any]
        if isinstance(outcome, Change):
            subject, path, details = outcome.target.host.name, outcome.target.path, _texts_to_show(call, outcome)
            below = [_labelled(label, text) for label, text in details.items()]
        else:
            subject, path, commands = outcome.subject, outcome.path, list(map(str, outcome.steps or ()))
            details = {} if outcome.steps is None else {"plugin": True, "commands": commands}
            below = [f"  would run: {command}" for command in commands if run.dry_run]
        rows.append({"host": subject, "status": outcome.status, "path": path, "note": outcome.note, **details})
        lines += [f"[{subject}] {outcome.status} {path}" + (f" ({outcome.note})" if outcome.note else ""), *below]
    remarks = [DRY_RUN_NOTE] if run.dry_run else list(dict.fromkeys(run.remarks))
    data = {"dryRun": run.dry_run, "results": rows, "notes": remarks}
    return Result("\n".join([*lines, *remarks]), data, int(run.failed))


def _texts_to_show(call: Call, change: Change) -> dict[str, str]:
    if change.status == FAILED:
        call.console.note(f"{change.target.path} was {change.note}")
        return {"snippet": snippet(change.target, change.new_entries)} if change.new_entries else {}
    if not call.args.dry_run:
        return {}
    if call.args.show_full_config:
        return {"before": change.before or "", "after": change.after or ""}
    return {"before": snippet(change.target, change.old_entries), "after": snippet(change.target, change.new_entries)}


def _labelled(label: str, text: str) -> str:
    heading = "  Fix the file and run this again, or add this by hand:" if label == "snippet" else f"  {label}:"
    return f"{heading}\n{indent(text.rstrip(), '    ')}" if text else f"{heading} nothing"
