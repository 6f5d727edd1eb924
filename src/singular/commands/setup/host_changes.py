"""What `install` and `uninstall` share: the flags that choose hosts, and the report of what changed in their files."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Sequence
from textwrap import indent
from typing import Any

from singular.commands.framework.call import CWD, Argument, Call, Result, flag
from singular.config.environment import Environment
from singular.hosts import all_hosts
from singular.hosts.host import Host
from singular.setup.entries import SCOPES
from singular.setup.programs import ProgramError, find_program, output_of, passed_on
from singular.setup.splice.text import SpliceError
from singular.setup.wiring import FAILED, Change, snippet
from singular.system.errors import SingularError


def _scope(word: str) -> str:
    return "user" if word.lower() == "global" else word.lower()


HOST_ARGUMENTS = [
    *(
        flag(f"--{host.name}", f"{host.title}: the MCP server{' and prompt hooks' * bool(host.hooks_file)}")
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


def named_hosts(args: Namespace) -> list[Host]:
    return [host for host in all_hosts() if getattr(args, host.name)]


def chosen_hosts(args: Namespace, environment: Environment, *, required: bool = True) -> list[Host]:
    named = named_hosts(args)
    hosts = [host for host in all_hosts() if host in named or (args.all and _is_present(host, environment, args.scope))]
    if required and not hosts:
        flags = ", ".join(f"--{host.name}" for host in all_hosts())
        raise SingularError("no host was found on this machine", f"name one: {flags}")
    return hosts


def _is_present(host: Host, environment: Environment, scope: str | None) -> bool:
    if os.path.exists(host.config_path(environment, scope or "user")):
        return True
    program = find_program(environment, host.name)
    try:
        if program:
            output_of(environment, [program, "--version"], variables=passed_on(environment, host.variable or "\0"))
    except ProgramError:
        return False
    return bool(program)


class Report:
    """One row for the plugin and for each host file, and the remarks that follow them."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._lines: list[str] = []
        self._rows: list[dict[str, Any]] = []
        self.remarks: list[str] = []
        self.extra: dict[str, Any] = {}

    @property
    def failed(self) -> bool:
        return any(row["status"] == FAILED for row in self._rows)

    def row(self, host: str, status: str, path: str, note: str = "", **details: Any) -> None:
        self._rows.append({"host": host, "status": status, "path": path, "note": note, **details})
        self._lines.append(f"[{host}] {status} {path}" + (f" ({note})" if note else ""))

    def plugin(self, status: str, path: str, note: str, steps: Sequence[object] = ()) -> None:
        self.row("claude", status, path, note, plugin=True, commands=list(map(str, steps)))
        if self._call.args.dry_run:
            self._lines += [f"  would run: {step}" for step in steps]

    def change(self, change: Change) -> None:
        args, target = self._call.args, change.target
        shown: dict[str, str] = {}
        if change.status == FAILED:
            self._call.console.note(f"{target.path} was {change.note}")
            shown = {"snippet": _snippet(change, change.new_entries)} if change.new_entries else {}
        elif args.dry_run and args.show_full_config:
            shown = {"before": change.before or "", "after": change.after or ""}
        elif args.dry_run:
            shown = {"before": _snippet(change, change.old_entries), "after": _snippet(change, change.new_entries)}
        self.row(target.host.name, change.status, target.path, change.note, **shown)
        for label, text in shown.items():
            heading = (
                "  Mend the file and run this again, or add this by hand:" if label == "snippet" else f"  {label}:"
            )
            self._lines.append(f"{heading}\n{indent(text.rstrip(), '    ')}" if text else f"{heading} nothing")

    def result(self) -> Result:
        dry_run = self._call.args.dry_run
        remarks = ["This was a dry run: nothing was changed."] if dry_run else list(dict.fromkeys(self.remarks))
        data = {"dryRun": dry_run, "results": self._rows, "notes": remarks, **self.extra}
        return Result("\n".join([*self._lines, *remarks]), data, int(self.failed))


def _snippet(change: Change, entries: Sequence[Any]) -> str:
    try:
        return snippet(change.target, entries)
    except SpliceError:
        return str(entries[0])
