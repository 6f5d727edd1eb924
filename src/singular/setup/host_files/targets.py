"""The files of hosts that Singular writes in, the place of each entry there, and how it recognizes its own."""

from __future__ import annotations

import os
from itertools import product
from typing import Any, NamedTuple

from singular.config.environment import Environment
from singular.hosts import all_hosts
from singular.hosts.host import Host
from singular.setup.splice import KeyPath, SpliceError, Syntax, value_at
from singular.setup.splice.json_text import JSON, JSON_WITH_COMMAS, JSON_WITH_COMMENTS
from singular.setup.splice.toml_text import TOML
from singular.setup.splice.whole_text import WHOLE
from singular.setup.splice.yaml_text import YAML
from singular.system.json_files import as_list, as_object
from singular.system.paths import ancestors

SCOPES = ("user", "project")
SYNTAXES: dict[str, Syntax] = {
    "json": JSON,
    "jsonc": JSON_WITH_COMMENTS,
    "jsonc-commas": JSON_WITH_COMMAS,
    "toml": TOML,
    "yaml": YAML,
}
# What a slot holds, if not the hook of that name.
SERVER, ALL_HOOKS = "server", "all hooks"


class Target(NamedTuple):
    """One file of a host: its config file, or the hooks file beside that."""

    host: Host
    path: str
    is_hooks_file: bool = False

    @property
    def is_all_ours(self) -> bool:
        return self.is_hooks_file and self.host.owns_hooks_file

    @property
    def syntax(self) -> Syntax:
        return WHOLE if self.is_all_ours else JSON if self.is_hooks_file else SYNTAXES[self.host.syntax]

    @property
    def slots(self) -> list[str]:
        """The entries that belong here. The ledger counts on their order, so new ones go last."""
        if self.is_hooks_file:
            return [ALL_HOOKS] if self.is_all_ours else list(self.host.installed_hooks)
        return [SERVER, *(() if self.host.hooks_file else self.host.installed_hooks)]

    def place(self, text: str, slot: str) -> KeyPath:
        """The path that our entry has in `text`, or would get."""
        if slot in (SERVER, ALL_HOOKS):
            return (self.host.servers_key, "singular") if slot == SERVER else ("text",)
        event = dict(self.host.hook_events)[slot]
        items = value_at(self.syntax, text, ("hooks", event)) or []
        if not isinstance(items, list):
            raise SpliceError(f'"hooks.{event}" is not a list')
        # Ours goes last: a host may tie its approval of a hook to the hook's position.
        return "hooks", event, next((at for at, item in enumerate(items) if self.is_ours(slot, item)), len(items))

    def entries(self, text: str) -> dict[str, Any]:
        """What stands in our place, for each slot that has anything."""
        found = {slot: value_at(self.syntax, text, self.place(text, slot)) for slot in self.slots}
        return {slot: entry for slot, entry in found.items() if entry is not None}

    def our_entries(self, text: str) -> dict[str, Any]:
        return {slot: entry for slot, entry in self.entries(text).items() if self.is_ours(slot, entry)}

    def line_of(self, slot: str, entry: Any) -> str:
        """An entry's command as one text, to search in."""
        command = server_words(entry) if slot == SERVER else self.host.command_of(entry)
        return command if isinstance(command, str) else " ".join(map(str, command))

    def is_ours(self, slot: str, entry: Any) -> bool:
        if slot == SERVER:
            return "serve" in server_words(entry)[1:]
        line = self.line_of(slot, entry)
        is_singular = "launch.sh" in line or "launch.py" in line or line.startswith("singular hook ")
        return is_singular and f" hook {'prompt' if slot == ALL_HOOKS else slot} --host " in line

    def project(self, environment: Environment) -> str | None:
        """The folder whose project file this is, here or where it was installed from; None for a user's file."""
        if self in targets_of(self.host, environment, "project"):
            folder = environment.cwd
        elif self in targets_of(self.host, environment, "user"):
            return None
        else:
            parts = self.host.project_file.split("/")
            wanted = [*parts[:-1], *self.host.hooks_file.split("/")] if self.is_hooks_file else parts
            if self.path.split(os.sep)[-len(wanted) :] != wanted:
                return None
            folder = ancestors(self.path)[len(wanted)]
        return None if os.path.realpath(folder) == environment.real_home else folder


def targets_of(host: Host, environment: Environment, scope: str) -> list[Target]:
    hooks = [Target(host, host.hooks_path(environment, scope), is_hooks_file=True)] if host.hooks_file else []
    return [Target(host, host.config_path(environment, scope)), *hooks]


def usual_targets(environment: Environment) -> dict[Target, str]:
    """Every host's files, the user's and this project's, each with its scope. One that is both is the user's."""
    scopes: dict[Target, str] = {}
    for scope, host in product(SCOPES, all_hosts()):
        for target in targets_of(host, environment, scope):
            scopes.setdefault(target, scope)
    return scopes


def hooks_among(entries: dict[str, Any]) -> dict[str, Any]:
    return {slot: entry for slot, entry in entries.items() if slot != SERVER}


def server_words(entry: Any) -> list[Any]:
    """A server entry's program and arguments. Some hosts have them in one list."""
    command, arguments = (as_object(entry).get(key) for key in ("command", "args"))
    return command if isinstance(command, list) else [command, *as_list(arguments)]
