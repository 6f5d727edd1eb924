"""The entries that Singular writes into hosts' files: the commands that start its server and its hooks."""

from __future__ import annotations

import os
import shlex
import sys
from typing import Any

from singular.config.environment import Environment
from singular.config.host_table import HOST_NAME_VARIABLE
from singular.config.processes import locate_program
from singular.hosts.host import HookCommand, Host
from singular.setup.host_files.targets import ALL_HOOKS, SERVER, Target
from singular.setup.payload import Payload
from singular.setup.programs import ProgramError, python_command, reported_version
from singular.setup.shell_lines import SH, lacks_sh, portable_line
from singular.system.errors import SingularError

_ON_PATH = ["singular"]


def server_command(
    environment: Environment, payload: Payload, kind: str, binary: str | None, version: str
) -> list[str]:
    """The words before `serve`. Any program but the payload, which is checked when written, is test-run here."""
    if kind == "bin":
        found = locate_program(environment, "singular")
        if not found:
            raise SingularError("there is no `singular` on PATH", "leave out --entry bin")
        if (reported := _probe(environment, [found])) != version:
            raise SingularError(f"{found} is version {reported}, not {version}", "update it, or leave out --entry bin")
        return _ON_PATH
    if not binary:
        return python_command(environment, payload.launcher)
    path = environment.expand(binary)
    if not os.path.isfile(path):
        raise SingularError(f"--binary-path {path} is not a file", "give a singular.pyz or a `singular` command")
    command = python_command(environment, path) if path.endswith((".pyz", ".py")) else [path]
    _probe(environment, command)
    return command


def _probe(environment: Environment, command: list[str]) -> str:
    try:
        return reported_version(environment, command)
    except ProgramError as error:
        raise SingularError(f"`{shlex.join(command)} --version` failed: {error}", "nothing was changed") from error


def wanted_entries(target: Target, environment: Environment, payload: Payload, command: list[str]) -> dict[str, Any]:
    """The entry for each slot. `command` is from `server_command`."""
    host = target.host
    entries: dict[str, Any] = {}
    # Hosts start servers with few variables, and would not pass this one on.
    variables = {"SINGULAR_HOME": environment.state_dir} if environment.redirected else {}
    if SERVER in target.slots:
        entries[SERVER] = host.server_entry(environment, [*command, "serve"], variables)
    if target.slots != [SERVER]:
        # On Windows the command is a batch file, which only a shell can start.
        is_on_path = command == _ON_PATH and sys.platform != "win32"
        commands = _hook_commands(host, environment, payload, variables, is_on_path=is_on_path)
        if target.is_all_ours:
            return {ALL_HOOKS: host.hooks_text(commands)}
        entries.update({hook: host.hook_entry(hook, command) for hook, command in commands.items()})
    return entries


def _hook_commands(
    host: Host, environment: Environment, payload: Payload, variables: dict[str, str], *, is_on_path: bool
) -> dict[str, HookCommand]:
    has_sh, lacks_bash = not lacks_sh(environment), sys.platform == "win32" or not locate_program(environment, "bash")
    is_portable, commands = is_on_path or not has_sh, {}
    assignments = [f"{name}={value}" for name, value in variables.items()]
    if is_on_path:
        start, end = _ON_PATH, []
    elif is_portable:
        # The shells share no way to set a variable.
        start, end = python_command(environment, payload.launcher), ["--own-home"] * bool(variables)
    else:
        launcher = [SH, os.path.join(payload.folder, "launch.sh"), payload.folder]
        start, end = [*(["env", *assignments] if variables else []), *launcher], []
    for hook in host.installed_hooks:
        command = commands[hook] = HookCommand()
        words = ["hook", hook, "--host", host.name]
        command.words, command.is_portable = [*start, *words, *end], is_portable
        command.line = portable_line(command.words) if is_portable else f"{shlex.join(command.words)}; exit 0"
        command.lacks_bash = lacks_bash
        if has_sh:
            exports = "".join(f"export {name}={shlex.quote(value)}; " for name, value in variables.items())
            arguments = shlex.join([payload.folder, *words])
            command.sourcing_line = f"trap 'exit 0' EXIT; {exports}set -- {arguments}; . \"$1/launch.sh\""
    return commands


def replacing(old: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """The server entry that `--force` writes. What the user added, such as variables or a longer timeout, stays."""
    entry: dict[str, Any] = {**wanted, **old, **{key: wanted[key] for key in ("command", "args") if key in wanted}}
    for key in ("env", "environment"):
        if key in wanted and isinstance(entry[key], dict):
            entry[key] = {**entry[key], **wanted[key]}
    return entry


def upgraded(old: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """An earlier release's server entry, with the variables that tell the server its host."""
    own, needed = old.get("env") or {}, wanted.get("env", {})
    is_lacking = isinstance(own, dict) and HOST_NAME_VARIABLE in needed and HOST_NAME_VARIABLE not in own
    return {**old, "env": {**needed, **own}} if is_lacking else old
