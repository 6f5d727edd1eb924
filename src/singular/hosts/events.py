"""A hook's event and reply in Singular's own terms, and their JSON form in Claude Code, which other hosts share."""

from __future__ import annotations

from singular.system.json_files import as_object
from singular.system.text import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HOOK_EVENTS = (
    ("session", "SessionStart"),
    ("prompt", "UserPromptSubmit"),
    ("expand", "UserPromptExpansion"),
    ("subagent", "SubagentStart"),
    ("agent", "PreToolUse"),
    ("read", "PreToolUse"),
    ("skill", "PostToolUse"),
)


class HookEvent:
    """What a host tells a hook. A field that does not apply to the event keeps its default."""

    session_id = cwd = ""
    in_subagent = False
    # At a session's start: the host program has just started, or the model has lost its context.
    is_startup = is_context_reset = False
    prompt = ""
    # What follows a typed `/singular`.
    command_line: str | None = None
    # Of a tool call: a subagent's task and the call's whole input, a file to be read, a skill that was used.
    task: str | None = None
    tool_input: dict[str, Any] | None = None
    read_path = used_skill = ""


class Reply:
    """What a hook answers."""

    def __init__(self) -> None:
        self.for_model: list[str] = []
        self.for_user: list[str] = []
        # The prompt was answered here, and goes to no model.
        self.stops_prompt = False
        # The task that a subagent gets instead, and the reason for allowing a read without a question.
        self.new_task = self.allowed_because = ""


def read_event(name: str | None, payload: dict[str, Any]) -> HookEvent | None:
    if not name or payload.get("hook_event_name", name) != name:
        return None

    def text(key: str, holder: dict[str, Any] = payload) -> str:
        value = holder.get(key)
        return value if isinstance(value, str) else ""

    event = HookEvent()
    event.session_id, event.cwd, event.prompt = text("session_id"), text("cwd"), text("prompt")
    event.in_subagent = bool(text("agent_id"))
    event.is_startup, event.is_context_reset = text("source") == "startup", text("source") in ("compact", "clear")
    if text("command_name") in ("singular:singular", "singular") and text("command_source") in ("plugin", ""):
        event.command_line = text("command_args")
    if tool_input := as_object(payload.get("tool_input")):
        event.tool_input = tool_input
        event.task = text("prompt", tool_input) if isinstance(tool_input.get("prompt"), str) else None
        event.read_path = text("file_path", tool_input) if text("tool_name") == "Read" else ""
    # The response has the skill's own name, where the model may have written an alias.
    event.used_skill = text("commandName", as_object(payload.get("tool_response"))) or text("skill", tool_input)
    return event


def write_reply(name: str, event: HookEvent, reply: Reply) -> dict[str, Any]:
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
    return {**general, "hookSpecificOutput": {"hookEventName": name, **specific}} if specific else general
