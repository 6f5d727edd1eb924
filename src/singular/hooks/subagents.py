"""The hooks for subagents, which see none of their parent's context. They get no third-party text."""

from __future__ import annotations

from singular.hooks.prompt import decide
from singular.library.project.survey import survey_project
from singular.routing.hints import HINT_START

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.hooks.turn import Turn


def on_subagent_start(turn: Turn) -> None:
    if turn.context.settings["mode"] == "off":
        turn.silence = "the mode is off"
    elif line := survey_project(turn.context, reuse=True).stack_line:
        turn.reply.for_model.append(line)
    else:
        turn.silence = "no stack was detected, or stackDetection is false"


def on_agent_call(turn: Turn) -> None:
    """Append the hint to the subagent's task. No permission decision is made, so the user's rules still apply."""
    settings, task = turn.context.settings, turn.event.task
    if settings["mode"] == "off" or not settings["subagentRouting"]:
        turn.silence = "the mode is off, or subagentRouting is false"
    elif task is None or f"\n\n{HINT_START}" in task:
        turn.silence = "the call has no task, or the task has a hint already"
    elif (decision := decide(turn, task, for_subagent=True)[1]).items:
        turn.reply.new_task = f"{task}\n\n{decision.text}"
        turn.history.add(*[event for item in decision.items for event in item.events])
