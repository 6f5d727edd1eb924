"""`doctor`'s checks of Singular's entries in hosts' files."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from singular.config.context import Context
from singular.config.processes import locate_program
from singular.hosts import all_hosts
from singular.hosts.claude import CLAUDE
from singular.hosts.host import Host
from singular.library.library import Library
from singular.setup.doctor import FAIL, OK, WARN, CheckResult
from singular.setup.doctor.trials import INHERITED, try_prompt_hook, try_server
from singular.setup.host_files.ledger import Ledger
from singular.setup.host_files.targets import (
    ALL_HOOKS,
    SERVER,
    SYNTAXES,
    Target,
    hooks_among,
    server_words,
    usual_targets,
)
from singular.setup.plugin_state import PluginState
from singular.setup.programs import ProgramError, output_of
from singular.setup.splice import SpliceError, value_at
from singular.setup.wiring import has_hooks, read_text


def check_entries(context: Context, plugin: PluginState) -> Iterator[CheckResult]:
    """A command in a project's file is looked at, never run."""
    noted = Ledger(context.environment).targets()
    for host in all_hosts():
        if plugin_id := host.plugin_with_hooks(context.environment):
            yield CheckResult(host.name, OK, f"the plugin {plugin_id} is enabled; its hooks were not run")
    for target, scope in usual_targets(context.environment).items():
        host = target.host
        flags = f"--{host.name}" + " --scope project" * (scope == "project")
        fix = f"run `singular install {flags} --force`"
        try:
            entries = target.our_entries(read_text(target.path) or "")
        except SpliceError as error:
            if target in noted:
                yield CheckResult(host.name, FAIL, f"{target.path} is broken: {error}", "fix the file")
            continue
        if entries and scope == "project" and not host.reads_project_file:
            unread = f"{host.title} never reads {target.path}"
            yield CheckResult(host.name, WARN, unread, f"run `singular uninstall {flags}`, and install without --scope")
            continue
        if SERVER in entries and host is CLAUDE and any(map(plugin.is_enabled, plugin.here)):
            twice = f"the server runs twice: from the plugin, and from {target.path}"
            yield CheckResult(host.name, WARN, twice, f"run `singular uninstall {flags}`")
        elif SERVER in entries:
            yield _server(context, target, entries[SERVER], scope, fix)
            if host.installed_hooks and not has_hooks(host, context.environment):
                yield CheckResult(host.name, WARN, f"{host.title} gets no hints", f"run `singular install {flags}`")
        if hooks := hooks_among(entries):
            yield from _hooks(context, target, hooks, scope, fix)


def _server(context: Context, target: Target, entry: dict[str, Any], scope: str, fix: str) -> CheckResult:
    name, command = target.host.name, list(map(str, server_words(entry)))
    if not os.path.isabs(command[0]) and not locate_program(context.environment, command[0]):
        return CheckResult(name, FAIL, f"{target.path} starts `{command[0]}`, which is not on PATH", fix)
    if missing := [word for word in command if os.path.isabs(word) and not os.path.exists(word)]:
        return CheckResult(name, FAIL, f"{target.path} starts {missing[0]}, which does not exist", fix)
    if scope == "project":
        return CheckResult(name, OK, f"{target.path} has the server")
    if package := _missing_package(context, target.host):
        lack = f"{target.host.title} cannot start any MCP server, as {package} is not installed"
        return CheckResult(name, FAIL, lack, f"run `pip install '{package}'` with the Python that runs it")
    finding = try_server(context, name, command, {}, fix)
    return finding._replace(message=f"{target.path}: {finding.message}")


def _missing_package(context: Context, host: Host) -> str:
    """Ask the host itself, if it is on PATH."""
    if not host.server_check:
        return ""
    arguments, package = host.server_check
    try:
        said = output_of(context.environment, [host.name, *arguments.split()], inherit=INHERITED).decode(
            "utf-8", "replace"
        )
    except ProgramError as error:
        said = error.message
    return package if package in said else ""


def _hooks(context: Context, target: Target, hooks: dict[str, Any], scope: str, fix: str) -> Iterator[CheckResult]:
    host = target.host
    if any(slot not in (SERVER, *hooks) for slot in target.slots):
        yield CheckResult(host.name, FAIL, f"{target.path} has only some of Singular's hooks", fix)
        return
    if scope == "user":
        library = Library(context, host)
        library.refresh()
        command = host.command_of(hooks.get("prompt") or hooks[ALL_HOOKS])
        yield try_prompt_hook(context, host.name, command, {}, library, fix)
    if not _is_approved(context, target):
        yield CheckResult(host.name, WARN, f"the hooks in {target.path} are not approved", host.advice)
    for cause, remedy in host.why_hooks_skipped(context.environment, hooks):
        yield CheckResult(host.name, WARN, f"the hooks in {target.path} {cause}", remedy)


def _is_approved(context: Context, target: Target) -> bool:
    """Whether the config has an approval on record, if one belongs there. Only the host can tell if it still holds."""
    host = target.host
    if not host.approval_key(target.path, 0):
        return True
    try:
        config = read_text(host.config_path(context.environment, "user")) or ""
        position = int(target.place(read_text(target.path) or "", "prompt")[-1])
        keys = [host.approval_key(path, position) for path in (target.path, os.path.realpath(target.path))]
        return any(value_at(SYNTAXES[host.syntax], config, key) is not None for key in keys)
    except SpliceError:
        return False
