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
    from collections.abc import Iterator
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
HOOK_SECONDS = 30
OWN_COMMANDS = ("singular:singular", "singular")
_EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


class HookEvent:
    """What a host tells a hook. A field that does not apply to the event keeps its default."""

    session_id = cwd = model = ""
    # The same in each hook that the host runs for one prompt.
    event_id = ""
    # Set inside a subagent.
    agent_id = ""
    # At a session's start: the host program has just started, or the model has lost its context.
    is_startup = is_context_reset = False
    prompt = ""
    # The files of the skills that the host lists, if it says.
    listed: list[str] | None = None
    # What hooks have added that the model still has, if the host says.
    kept_context: str | None = None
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
        # The host is to leave its list of skills out of the request.
        self.drops_listing = False


class HookCommand:
    """One hook's command: as `words` that need no shell, and as a `line` that ends with status 0 whatever happens.

    A portable one needs no sh, and its line suits PowerShell too. `sourcing_line` is the form that the plugin has.
    """

    words: list[str]
    line = sourcing_line = ""
    is_portable = lacks_bash = False


class HostSkills:
    """A host's own skills under its present settings. This base class stands for a host with none."""

    # Whether the host also finds skills in the packages below the start folder.
    has_subprojects = False
    # What was read of the host's settings, for telling whether they have changed.
    snapshot: object = None

    def roots(self, subprojects: list[str]) -> list[list[Root]]:
        """The skill folders, best first and grouped by what changes together. Their layouts decide skills' names."""
        return []

    def review(self, skill: Skill) -> None:
        """Correct the record of one of its own skills, since hosts share indexes. `skipped` takes it out of clashes."""

    def review_clash(self, skills: list[Skill]) -> None:
        """The same, for several of its own that have one name."""

    def why_off(self, skill: Skill) -> str:
        """Why the host would not use this skill, or ""."""
        return ""

    def why_not_loadable(self, skill: Skill) -> str:
        """Why the model could not act on a hint to this skill, or ""."""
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
    reads_project_file = True
    syntax = "json"
    # Where that file lists MCP servers, and the further keys that an entry there needs.
    servers_key = "mcpServers"
    server_options: tuple[tuple[str, object], ...] = ()
    # The arguments with which its own command tries that entry, and the package that it names if that is missing.
    server_check: tuple[str, str] | None = None

    # The hooks that `install` writes: in the config file, or in `hooks_file` beside it, which may be all Singular's.
    installed_hooks: tuple[str, ...] = ()
    hooks_file = ""
    owns_hooks_file = False
    # What the user is told afterwards, and whether the host ties an approval to each hook's command.
    advice = ""
    needs_approval = False

    # The host's name for the event of each hook. A host with none gets no hints, and needs nothing below.
    hook_events: tuple[tuple[str, str], ...] = ()
    output_limit = OUTPUT_LIMIT
    # What the user types in the chat to run one of Singular's commands, if there is a way.
    chat_command = ""
    # The tools that load a skill and read a file, each with its argument; and `skills__get`, if the hooks count that.
    skill_tool, read_tool, server_tool = ("", ""), ("Read", "file_path"), ""
    # What a prompt starts with, up to the name, when the host has replaced a typed /NAME with that skill's text.
    typed_skill_start = ""
    # Whether `slim` can drop its list of skills, and what an entry takes besides its name, description and path.
    can_drop_listing, listing_chars = False, 0

    # The scopes in which it also finds the skills in Claude Code's folder.
    shares_claude_skills: tuple[str, ...] = ()
    # Each file of a skill, and key in it, through which this host alone gives the skill more than text.
    skill_grants: tuple[tuple[str, str], ...] = ()

    @property
    def variable(self) -> str:
        return HOST_TABLE[self.name]

    def home(self, environment: Environment) -> str:
        """The folder of the user's own config file."""
        return environment.expand(environment.variables.get(self.variable, "").strip() or f"~/{self.folder}")

    def config_path(self, environment: Environment, scope: str) -> str:
        if scope == "project":
            return os.path.join(environment.cwd, *self.project_file.split("/"))
        return os.path.join(self.home(environment), self.config_file)

    def hooks_path(self, environment: Environment, scope: str) -> str:
        return os.path.join(os.path.dirname(self.config_path(environment, scope)), *self.hooks_file.split("/"))

    def server_entry(self, environment: Environment, words: list[str], variables: dict[str, str]) -> dict[str, Any]:
        entry = {"command": words[0], "args": words[1:], **dict(self.server_options)}
        return {**entry, "env": variables} if variables else entry

    def hook_entry(self, hook: str, command: HookCommand) -> dict[str, Any]:
        """The item for the list of this hook's event."""
        return {**self.matcher(hook), "hooks": [{"type": "command", "command": command.line, "timeout": HOOK_SECONDS}]}

    def matcher(self, hook: str) -> dict[str, str]:
        return {"matcher": f"^({self.skill_tool[0]}|{self.read_tool[0]})$"} if hook == "skill" else {}

    def hooks_text(self, commands: dict[str, HookCommand]) -> str:
        """The content of a hooks file that is all Singular's."""
        raise NotImplementedError

    def command_of(self, entry: Any) -> str | list[str]:
        """The line or the words that an item runs; for a whole file's text, those of its prompt hook."""
        hooks = as_object(entry).get("hooks")
        return str(as_object(hooks[0]).get("command")) if isinstance(hooks, list) and len(hooks) == 1 else ""

    def plugin_with_hooks(self, environment: Environment) -> str:
        """The id of an enabled plugin that already gives this host Singular's hooks, or ""."""
        return ""

    def approval_key(self, hooks_path: str, position: int) -> tuple[str, ...]:
        """Where the config file records the user's approval of a prompt hook. Empty if none is needed."""
        return ()

    def why_hooks_skipped(self, environment: Environment, entries: dict[str, Any]) -> Iterator[tuple[str, str]]:
        """Whatever else keeps the host from running these hooks: the end of "the hooks …", and the fix."""
        return iter(())

    def own_skills(self, environment: Environment) -> HostSkills:
        return HostSkills()

    def skills_folder(self, environment: Environment, project: str | None = None) -> str:
        """The folder in which the host finds an installed skill: the user's, or that of `project`."""
        return os.path.join(project or environment.home, ".agents", "skills")

    def note_listed(self, environment: Environment, files: list[str]) -> None:
        """Keep an event's `listed` for `own_skills`."""

    def prompt_event(self, prompt: str) -> dict[str, Any]:
        """Where its event has the prompt."""
        return {"prompt": prompt}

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
        if self.typed_skill_start and event.prompt.startswith(self.typed_skill_start):
            event.prompt = "/" + event.prompt[len(self.typed_skill_start) :].partition('"')[0]
        event.agent_id, event.model = text("agent_id"), text("model")
        event.event_id = text("event_id") or text("timestamp")
        event.is_startup, event.is_context_reset = text("source") == "startup", text("source") in ("compact", "clear")
        if text("command_name") in OWN_COMMANDS and text("command_source") in ("plugin", ""):
            event.command_line = text("command_args")
        tool = text("tool_name")
        if tool_input := as_object(payload.get("tool_input")):
            event.tool_input = tool_input
            event.task = text("prompt", tool_input) if isinstance(tool_input.get("prompt"), str) else None
            path = text("file_path", tool_input) or text("notebook_path", tool_input)
            event.read_path = text(self.read_tool[1], tool_input) if tool == self.read_tool[0] else ""
            event.edit_path = path if tool in _EDIT_TOOLS else ""
        # The response has the skill's own name, where the model may have written an alias.
        response = as_object(payload.get("tool_response"))
        argument = "name" if tool and tool == self.server_tool else self.skill_tool[1] or "skill"
        event.used_skill = "" if response.get("error") else text("commandName", response) or text(argument, tool_input)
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
        if skill.by_file or not self.skill_tool[0]:
            return "read {path} before you {when}, and follow it"
        return "call the {} tool with {} {{name}} before you {{when}}".format(*self.skill_tool)

    def called_name(self, name: str) -> str:
        """How its skill tool spells one of its own skills' names."""
        return name
