"""What Singular writes into a host's files, and how it recognizes its own entries."""

from __future__ import annotations

import os
import shlex
import sys
from itertools import product
from subprocess import list2cmdline
from typing import Any, NamedTuple

from singular.config.environment import Environment
from singular.config.processes import locate_program
from singular.hosts import all_hosts
from singular.hosts.host import Host
from singular.setup.payload import Payload
from singular.setup.programs import ProgramError, python_command, reported_version
from singular.setup.splice import KeyPath, SpliceError, Syntax, value_at
from singular.setup.splice.json_text import JSON, JSON_WITH_COMMENTS
from singular.setup.splice.toml_text import TOML
from singular.setup.splice.yaml_text import YAML
from singular.system.errors import SingularError
from singular.system.json_files import as_object
from singular.system.paths import ancestors

SCOPES = ("user", "project")
SYNTAXES: dict[str, Syntax] = {"json": JSON, "jsonc": JSON_WITH_COMMENTS, "toml": TOML, "yaml": YAML}
# The hooks that go in a host's hooks file.
_HOOKS = ("session", "prompt")
_HOOK_SECONDS = 30


class Target(NamedTuple):
    """One file of a host."""

    host: Host
    path: str
    holds_hooks: bool = False

    @property
    def syntax(self) -> Syntax:
        return JSON if self.holds_hooks else SYNTAXES[self.host.syntax]

    @property
    def slots(self) -> list[KeyPath]:
        """Where the entries go: the table of servers, or the list of hooks for each event."""
        if self.holds_hooks:
            return [("hooks", dict(self.host.hook_events)[hook]) for hook in _HOOKS]
        return [(self.host.servers_key,)]

    def place(self, text: str, slot: KeyPath) -> KeyPath:
        """The path that our entry has in `text`, or would get."""
        if not self.holds_hooks:
            return (*slot, "singular")
        groups = value_at(self.syntax, text, slot) or []
        if not isinstance(groups, list):
            raise SpliceError(f'"{".".join(map(str, slot))}" is not a list')
        # Ours goes last: a host may tie its approval of a hook to the hook's position.
        return (*slot, next((index for index, group in enumerate(groups) if _is_our_hook(group)), len(groups)))

    def entries(self, text: str) -> list[Any]:
        """Our entry in each slot, or None."""
        return [value_at(self.syntax, text, self.place(text, slot)) for slot in self.slots]

    def project(self, environment: Environment) -> str | None:
        """The folder whose project file this is, here or where it was installed from; None for a user's file."""
        if self in targets_of(self.host, environment, "project"):
            folder = environment.cwd
        elif self in targets_of(self.host, environment, "user"):
            return None
        else:
            parts = self.host.project_file.split("/")
            wanted = [*parts[:-1], self.host.hooks_file] if self.holds_hooks else parts
            if self.path.split(os.sep)[-len(parts) :] != wanted:
                return None
            folder = ancestors(self.path)[len(parts)]
        return None if os.path.realpath(folder) == environment.real_home else folder


def targets_of(host: Host, environment: Environment, scope: str) -> list[Target]:
    hooks = [Target(host, host.hooks_path(environment, scope), holds_hooks=True)] if host.hooks_file else []
    return [Target(host, host.config_path(environment, scope)), *hooks]


def usual_targets(environment: Environment) -> dict[Target, str]:
    """Every host's files, the user's and this project's, each with its scope. One that is both is the user's."""
    scopes: dict[Target, str] = {}
    for scope, host in product(SCOPES, all_hosts()):
        for target in targets_of(host, environment, scope):
            scopes.setdefault(target, scope)
    return scopes


def _is_our_hook(group: Any) -> bool:
    hooks = as_object(group).get("hooks")
    command = str(as_object(hooks[0]).get("command")) if isinstance(hooks, list) and len(hooks) == 1 else ""
    return "/launch.sh" in command and any(f" hook {word} --host " in command for word in _HOOKS)


def server_arguments(entry: Any) -> list[Any]:
    arguments = as_object(entry).get("args")
    return arguments if isinstance(arguments, list) else []


def is_our_server(entry: Any) -> bool:
    return "serve" in server_arguments(entry)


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
        return ["singular"]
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


def wanted_entries(target: Target, environment: Environment, payload: Payload, command: list[str]) -> list[Any]:
    # Hosts start servers with few variables, and would not pass this one on.
    variables = {"SINGULAR_HOME": environment.state_dir} if environment.redirected else {}
    if target.holds_hooks:
        return [_hook(environment, payload, variables, ["hook", word, "--host", target.host.name]) for word in _HOOKS]
    entry = {"command": command[0], "args": [*command[1:], "serve"], **dict(target.host.server_options)}
    return [{**entry, "env": variables} if variables else entry]


def _hook(environment: Environment, payload: Payload, variables: dict[str, str], words: list[str]) -> dict[str, Any]:
    exports = "".join(f"export {name}={shlex.quote(value)}; " for name, value in variables.items())
    command = f"trap 'exit 0' EXIT; {exports}set -- {shlex.join([payload.folder, *words])}; . \"$1/launch.sh\""
    hook = {"type": "command", "command": command, "timeout": _HOOK_SECONDS}
    if sys.platform == "win32":
        hook["commandWindows"] = list2cmdline([*python_command(environment, payload.launcher), *words])
    return {"hooks": [hook]}
