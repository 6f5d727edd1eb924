"""Subagents see none of their parent's hook context. They get the stack line and a hint, never third-party text."""

from __future__ import annotations

from singular.hooks.prompt import route
from singular.library.project.survey import survey_project
from singular.system.text import TAG

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.hooks.turn import Turn


def on_subagent_start(turn: Turn) -> None:
    if turn.context.settings["mode"] == "off":
        turn.silence = "the mode is off"
    elif line := survey_project(turn.context, reuse=True).stack_line:
        turn.for_model.append(line)
    else:
        turn.silence = "no stack was detected, or stackDetection is false"


def on_agent_call(turn: Turn) -> None:
    """Append the hint to the subagent's task. No permission decision is made, so the user's rules still apply."""
    settings, tool_input = turn.context.settings, turn.tool_input()
    task = tool_input.get("prompt")
    if settings["mode"] == "off" or not settings["subagentRouting"]:
        turn.silence = "the mode is off, or subagentRouting is false"
    elif not isinstance(task, str) or f"\n\n{TAG} The skill " in task:
        turn.silence = "the call has no task, or the task has a hint already"
    elif hint := route(turn, task, for_subagent=True)[1].hint:
        turn.specific["updatedInput"] = {**tool_input, "prompt": f"{task}\n\n{hint}"}
