"""The model's own tool calls: counting the skills that it uses, and letting it read the store."""

from __future__ import annotations

from singular.hooks.prompt import record_usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.hooks.turn import Turn


def on_skill_used(turn: Turn) -> None:
    turn.silence = "this hook only counts"
    response = turn.event.get("tool_response")
    # The response has the skill's own name, where the model may have written an alias.
    name = (response.get("commandName") if isinstance(response, dict) else None) or turn.tool_input().get("skill")
    if isinstance(name, str) and name.isprintable() and turn.context.settings["mode"] != "off":
        name = name.lstrip("/")
        record_usage(turn, "used", [name])
        if not turn.text("agent_id"):
            turn.session.mark(f"skill:{name}")


def on_read(turn: Turn) -> None:
    from singular.hooks import third_party

    turn.silence = "the file is not in the store"
    path = turn.tool_input().get("file_path")
    if turn.text("tool_name") == "Read" and isinstance(path, str) and third_party.may_read(turn.context, path):
        turn.specific["permissionDecision"] = "allow"
        turn.specific["permissionDecisionReason"] = "a sanitized document of a skill that Singular loaded"
