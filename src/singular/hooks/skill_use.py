"""The hook that counts the skills which the model calls."""

from __future__ import annotations

from singular.hooks.turn import Turn
from singular.state.history import HistoryEvent


def on_skill_used(turn: Turn) -> None:
    turn.silence = "this hook only counts"
    name = turn.event.used_skill.lstrip("/")
    if name and name.isprintable() and turn.context.settings["mode"] != "off":
        turn.record_usage("used", [name])
        turn.listener_history().add(HistoryEvent("used", name))
