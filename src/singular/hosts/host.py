"""The interface of a host adapter. tests/hosts/test_contract.py runs every host through it.

Events and replies have Claude Code's JSON form, which other hosts share, unless an adapter overrides that.
"""

from __future__ import annotations

import os

from singular.config.host_table import HOST_TABLE
from singular.system.json_files import as_object
from singular.system.text import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.config.environment import Environment
    from singular.skills.skill import Root, Skill

# Claude Code and Codex show the model only a preview of hook output over this many UTF-16 units.
OUTPUT_LIMIT = 10_000
HOOK_EVENTS = (
    ("session", "SessionStart"),
    ("prompt", "UserPromptSubmit"),
    ("expand", "UserPromptExpansion"),
    ("subagent", "SubagentStart"),
    ("agent", "PreToolUse"),
    ("read", "PreToolUse"),
    ("edit", "PreToolUse"),
    ("skill", "PostToolUse"),
)
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


class HookEvent:
    """What a host tells a hook. A field that does not apply to the event keeps its default."""

    session_id = cwd = model = ""
    # Set inside a subagent.
    agent_id = ""
    # At a session's start: the host program has just started, or the model has lost its context.
    is_startup = is_context_reset = False
    prompt = ""
    # What follows a typed `/singular`.
    command_line: str | None = None
    # Of a tool call: a subagent's task and the call's whole input, a file to be read or edited, a skill that was used.
    task: str | None = None
    tool_input: dict[str, Any] | None = None
    read_path = edit_path = used_skill = ""


class Reply:
    """What a hook answers, before `write_reply` turns it into the host's JSON."""

    def __init__(self) -> None:
        self.for_model: list[str] = []
        self.for_user: list[str] = []
        # The prompt was answered here, and goes to no model.
        self.stops_prompt = False
        # The task that a subagent gets instead, and the reason for allowing a read without a question.
        self.new_task = self.allowed_because = ""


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

    def hides_descriptions(self, skills: list[Skill], model: str) -> bool:
        """Whether the host lists any of these usable skills to the model by its name alone."""
        return False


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
    # What the user types in the chat to run one of Singular's commands, if there is a way.
    chat_command = ""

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

    def skills_folder(self, environment: Environment, project: str | None = None) -> str:
        """The folder in which the host finds an installed skill: the user's, or that of `project`."""
        return os.path.join(project or environment.home, ".agents", "skills")

    def read_event(self, hook: str, payload: dict[str, Any]) -> HookEvent | None:
        """Translate what the host sent to a hook. None if it is another hook's event."""
        name = dict(self.hook_events).get(hook)
        if not name or payload.get("hook_event_name", name) != name:
            return None

        def text(key: str, holder: dict[str, Any] = payload) -> str:
            value = holder.get(key)
            return value if isinstance(value, str) else ""

        event = HookEvent()
        event.session_id, event.cwd, event.prompt = text("session_id"), text("cwd"), text("prompt")
        event.agent_id, event.model = text("agent_id"), text("model")
        event.is_startup, event.is_context_reset = text("source") == "startup", text("source") in ("compact", "clear")
        if text("command_name") in ("singular:singular", "singular") and text("command_source") in ("plugin", ""):
            event.command_line = text("command_args")
        if tool_input := as_object(payload.get("tool_input")):
            event.tool_input = tool_input
            event.task = text("prompt", tool_input) if isinstance(tool_input.get("prompt"), str) else None
            path = text("file_path", tool_input) or text("notebook_path", tool_input)
            event.read_path = path if text("tool_name") == "Read" else ""
            event.edit_path = path if text("tool_name") in _EDIT_TOOLS else ""
        # The response has the skill's own name, where the model may have written an alias.
        event.used_skill = text("commandName", as_object(payload.get("tool_response"))) or text("skill", tool_input)
        return event

    def write_reply(self, hook: str, event: HookEvent, reply: Reply) -> dict[str, Any]:
        general: dict[str, Any] = {"continue": False} if reply.stops_prompt else {}
        specific: dict[str, Any] = {}
        if reply.new_task:
            specific["updatedInput"] = {**(event.tool_input or {}), "prompt": reply.new_task}
        if reply.allowed_because:
            specific.update(permissionDecision="allow", permissionDecisionReason=reply.allowed_because)
        if reply.for_user:
            general["systemMessage"] = visible("\n".join(reply.for_user))
        if reply.for_model:
            specific["additionalContext"] = "\n".join(reply.for_model)
        if specific:
            general["hookSpecificOutput"] = {"hookEventName": dict(self.hook_events)[hook], **specific}
        return general

    def instruction(self, skill: Skill, *, for_subagent: bool) -> str:
        """How a hint tells the model to use `skill`, with `{name}`, `{path}` and `{when}` to fill in."""
        return "read {path} before you {when}, and follow it"
