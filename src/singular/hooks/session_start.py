"""SessionStart: give the stack line, and refresh the index in the background."""

from __future__ import annotations

from singular.hooks.prompt import STACK_MARK, report_config_problems
from singular.hooks.turn import Turn
from singular.hosts import host_named
from singular.library.library import Library
from singular.library.project.survey import survey_project

_TIDY_PAUSE_SECONDS = 6 * 3600


def on_session_start(turn: Turn) -> None:
    turn.starts_session = True
    context = turn.context
    if turn.text("source") in ("compact", "clear"):
        turn.session.forget()
    report_config_problems(turn)
    for warning in context.warnings:
        context.log("warn", warning)
    if context.environment.test_overrides:
        context.log("warn", "test seams active", seams=list(context.environment.test_overrides))
    if context.settings["mode"] == "off":
        turn.silence = "the mode is off"
        return
    line = survey_project(context, reuse=False).stack_line
    turn.silence = "no stack was detected" if context.settings["stackDetection"] else "stackDetection is false"
    if line and STACK_MARK not in turn.session:
        turn.for_model.append(line)
        turn.session.mark(STACK_MARK)
    library = Library(context, host_named(turn.host))
    library.note_edits()
    for path, problem in library.problems():
        turn.tell_once(f"The library folder {path} is not used: {problem}. See `singular folders list`.")
    turn.start_job("index", turn.host)
    turn.start_job("tidy", pause_seconds=_TIDY_PAUSE_SECONDS)
