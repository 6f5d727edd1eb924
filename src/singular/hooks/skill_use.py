"""The hook that counts the skills which the model calls or, in some hosts, has read."""

from __future__ import annotations

from singular.hooks.turn import Turn
from singular.state.history import HistoryEvent


def on_skill_used(turn: Turn) -> None:
    turn.silence = "this hook only counts"
    name = turn.event.used_skill.lstrip("/")
    if turn.context.settings["mode"] == "off":
        return
    if name and name.isprintable():
        hinted = (event.subject for event in turn.history.events if event.root)
        name = next((own for own in hinted if turn.host.called_name(own) == name), name)
        turn.record_usage("used", [name])
        turn.listener_history().add(HistoryEvent("used", name))
    elif turn.event.read_path.lower().endswith(".md") and "\0" not in turn.event.read_path:
        from singular.hooks.file_reads import count_read

        count_read(turn)
