"""The interface of a host adapter. tests/hosts/test_contract.py runs every host through it."""

from __future__ import annotations

import os

from singular.config.host_table import HOST_TABLE
from singular.hosts.events import read_event, write_reply

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.config.environment import Environment
    from singular.hosts.events import HookEvent, Reply
    from singular.skills.skill import Root, Skill

# Claude Code and Codex show the model only a preview of hook output over this many UTF-16 units.
OUTPUT_LIMIT = 10_000


class HostSkills:
    """A host's own skills under its present settings. This base class stands for a host with none."""

    # Whether the host also finds skills in the packages below the start folder.
    has_subprojects = False
    # What was read of the host's settings, for telling whether they have changed.
    snapshot: object = None

    def roots(self, subprojects: list[str]) -> list[list[Root]]:
        """The skill folders, best first and grouped by what changes together. Their layouts decide skills' names."""
        return []

    def why_off(self, skill: Skill) -> str:
        """Why the host would not use this skill, or ""."""
        return ""


class Host:
    """One agent program. An adapter sets the attributes that apply, and overrides the methods where it differs."""

    name: str
    title: str

    # Its config file is `~/folder/config_file`, and `project_file` in a project. `syntax` is a key of setup's SYNTAXES.
    folder: str
    config_file: str
    project_file: str
    syntax = "json"
    # Where that file lists MCP servers, and the further keys that an entry there needs.
    servers_key = "mcpServers"
    server_options: tuple[tuple[str, object], ...] = ()
    # The file beside it in which `install` puts hooks, if any, and what the user is told afterwards.
    hooks_file = ""
    advice = ""

    # The host's name for the event of each hook. A host with none gets no hints, and needs nothing below.
    hook_events: tuple[tuple[str, str], ...] = ()
    output_limit = OUTPUT_LIMIT
    # What the user types to run one of Singular's commands.
    command = "singular"

    @property
    def variable(self) -> str:
        return HOST_TABLE[self.name][0]

    def home(self, environment: Environment) -> str:
        """The folder of the user's own config file."""
        return environment.expand(environment.variables.get(self.variable, "").strip() or f"~/{self.folder}")

    def config_path(self, environment: Environment, scope: str) -> str:
        if scope == "project":
            return os.path.join(environment.cwd, *self.project_file.split("/"))
        return os.path.join(self.home(environment), self.config_file)

    def hooks_path(self, environment: Environment, scope: str) -> str:
        return os.path.join(os.path.dirname(self.config_path(environment, scope)), self.hooks_file)

    def plugin_with_hooks(self, environment: Environment) -> str:
        """The id of an enabled plugin that already gives this host Singular's hooks, or ""."""
        return ""

    def approval_key(self, hooks_path: str, position: int) -> tuple[str, ...]:
        """Where the config file records the user's approval of a prompt hook. Empty if none is needed."""
        return ()

    def own_skills(self, environment: Environment) -> HostSkills:
        return HostSkills()

    def install_folder(self, environment: Environment, project: str | None = None) -> str:
        """The folder in which the host finds an installed skill: the user's, or that of `project`."""
        return os.path.join(project or environment.home, ".agents", "skills")

    def read_event(self, hook: str, payload: dict[str, Any]) -> HookEvent | None:
        """Translate what the host sent to a hook. None if it is another hook's event."""
        return read_event(dict(self.hook_events).get(hook), payload)

    def write_reply(self, hook: str, event: HookEvent, reply: Reply) -> dict[str, Any]:
        """The JSON object that gives `reply` to the host."""
        return write_reply(dict(self.hook_events)[hook], event, reply)

    def instruction(self, skill: Skill, *, for_subagent: bool) -> str:
        """How a hint tells the model to use `skill`, with `{name}` and `{path}` to fill in."""
        return "read {path} before you start, and follow it"
