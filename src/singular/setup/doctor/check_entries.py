"""`doctor`'s checks of the entries in hosts' files. A command in a project's file is looked at, never run."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from singular.config.context import Context
from singular.config.processes import locate_program
from singular.hosts.claude import CLAUDE
from singular.library.library import Library
from singular.setup.doctor.findings import FAIL, OK, WARN, Finding
from singular.setup.doctor.live_checks import sample_for, try_prompt_hook, try_server
from singular.setup.entries import SYNTAXES, Target, is_our_server, usual_targets
from singular.setup.ledger import Ledger
from singular.setup.plugin_state import PluginState
from singular.setup.splice import SpliceError, value_at
from singular.setup.wiring import read_entries, read_text


def check_entries(context: Context, plugin: PluginState) -> Iterator[Finding]:
    noted = Ledger(context.environment).targets()
    for target, scope in usual_targets(context.environment).items():
        name = target.host.name
        flags = f"--{name}" + " --scope project" * (scope == "project")
        try:
            entries = read_entries(target)
        except SpliceError as error:
            if target in noted:
                yield Finding(name, FAIL, f"{target.path} is broken: {error}", "fix the file")
            continue
        if target.holds_hooks and any(entries):
            yield from _hooks(context, target, entries, scope, flags)
        elif is_our_server(entries[0]) and target.host is CLAUDE and any(map(plugin.is_enabled, plugin.here)):
            twice = f"the server runs twice: from the plugin, and from {target.path}"
            yield Finding(name, WARN, twice, f"run `singular uninstall {flags}`")
        elif is_our_server(entries[0]):
            yield _server(context, target, entries[0], scope, flags)


def _server(context: Context, target: Target, entry: dict[str, Any], scope: str, flags: str) -> Finding:
    environment, name = context.environment, target.host.name
    fix = f"run `singular install {flags} --force`"
    command = [str(word) for word in (entry.get("command"), *entry["args"])]
    if not os.path.isabs(command[0]) and not locate_program(environment, command[0]):
        return Finding(name, FAIL, f"{target.path} starts `{command[0]}`, which is not on PATH", fix)
    if missing := [word for word in command if os.path.isabs(word) and not os.path.exists(word)]:
        return Finding(name, FAIL, f"{target.path} starts {missing[0]}, which does not exist", fix)
    if scope == "project":
        return Finding(name, OK, f"{target.path} has the server")
    finding = try_server(context, name, command, {}, fix)
    return finding._replace(message=f"{target.path}: {finding.message}")


def _hooks(context: Context, target: Target, entries: list[Any], scope: str, flags: str) -> Iterator[Finding]:
    name, fix = target.host.name, f"run `singular install {flags} --force`"
    if not all(entries):
        yield Finding(name, FAIL, f"{target.path} has only one of Singular's hooks", fix)
        return
    if scope == "user":
        library = Library(context, target.host)
        library.refresh()
        yield try_prompt_hook(context, name, entries[-1]["hooks"][0]["command"], {}, sample_for(context, library), fix)
    if not _is_approved(context, target):
        yield Finding(name, WARN, f"the hooks in {target.path} are not approved", target.host.advice)


def _is_approved(context: Context, target: Target) -> bool:
    """Whether an approval is on record. Only the host can tell if it still matches the hook."""
    host = target.host
    try:
        config = read_text(host.config_path(context.environment, "user")) or ""
        position = int(target.slots[-1].find(target.syntax, read_text(target.path) or "")[0][-1])
        keys = [host.approval_key(path, position) for path in (target.path, os.path.realpath(target.path))]
        return any(not key or value_at(SYNTAXES[host.syntax], config, key) is not None for key in keys)
    except SpliceError:
        return False
