"""What Singular writes into a host's files, and how it recognizes its own entries."""

from __future__ import annotations

import os
import shlex
import sys
from subprocess import list2cmdline
from typing import Any, NamedTuple

from singular.config.environment import Environment
from singular.config.processes import locate_program
from singular.hosts import all_hosts
from singular.hosts.host import Host
from singular.setup.payload import Payload
from singular.setup.programs import ProgramError, reported_version, stable_python
from singular.setup.splice import KeyPath, SpliceError, Syntax, value_at
from singular.setup.splice.json_text import JSON, JSON_WITH_COMMENTS
from singular.setup.splice.toml_text import TOML
from singular.setup.splice.yaml_text import YAML
from singular.system.errors import SingularError
from singular.system.json_files import as_object
from singular.system.paths import ancestors

ENTRY_KEY = "singular"
SCOPES = ("user", "project")
SYNTAXES: dict[str, Syntax] = {"json": JSON, "jsonc": JSON_WITH_COMMENTS, "toml": TOML, "yaml": YAML}
# The hooks that go in a host's hooks file.
_HOOKS = ("session", "prompt")
ENTRY_KINDS = ("auto", "local", "bin")
_HOOK_SECONDS = 30


class Slot(NamedTuple):
    """The place of one entry: under our key in the table at `container`, or among the list of hooks there."""

    container: tuple[str, ...]
    is_hook: bool = False

    def find(self, syntax: Syntax, text: str) -> tuple[KeyPath, Any]:
        """The entry's path, and its value if it is there."""
        if not self.is_hook:
            path = (*self.container, ENTRY_KEY)
            return path, value_at(syntax, text, path)
        groups = value_at(syntax, text, self.container) or []
        if not isinstance(groups, list):
            raise SpliceError(f'"{".".join(self.container)}" is not a list')
        # Ours goes last: a host may tie its approval of a hook to the hook's position.
        index = next((index for index, group in enumerate(groups) if _is_our_hook(group)), len(groups))
        return (*self.container, index), groups[index] if index < len(groups) else None


class Target(NamedTuple):
    """One file of a host."""

    host: Host
    path: str
    holds_hooks: bool = False

    @property
    def syntax(self) -> Syntax:
        return JSON if self.holds_hooks else SYNTAXES[self.host.syntax]

    @property
    def slots(self) -> list[Slot]:
        if self.holds_hooks:
            return [Slot(("hooks", dict(self.host.hook_events)[hook]), is_hook=True) for hook in _HOOKS]
        return [Slot((self.host.servers_key,))]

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
    for scope in SCOPES:
        for target in (target for host in all_hosts() for target in targets_of(host, environment, scope)):
            scopes.setdefault(target, scope)
    return scopes


def _is_our_hook(group: Any) -> bool:
    hooks = as_object(group).get("hooks")
    if not isinstance(hooks, list) or len(hooks) != 1 or not isinstance(hooks[0], dict):
        return False
    command = str(hooks[0].get("command"))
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
        return [stable_python(environment), "-I", "-S", payload.launcher]
    path = environment.expand(binary)
    if not os.path.isfile(path):
        raise SingularError(f"--binary-path {path} is not a file", "give a singular.pyz or a `singular` command")
    command = [stable_python(environment), "-I", "-S", path] if path.endswith((".pyz", ".py")) else [path]
    _probe(environment, command)
    return command


def _probe(environment: Environment, command: list[str]) -> str:
    try:
        return reported_version(environment, command)
    except ProgramError as error:
        raise SingularError(f"`{shlex.join(command)} --version` failed: {error}", "nothing was changed") from error


def wanted_entries(target: Target, environment: Environment, payload: Payload, command: list[str]) -> list[Any]:
    """The entries to write, one for each of the target's slots."""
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
        direct = [stable_python(environment), "-I", "-S", payload.launcher, *words]
        hook["commandWindows"] = list2cmdline(direct)
    return {"hooks": [hook]}
