"""The hooks at which a context starts: a session's, a subagent's or a compacted one."""

from __future__ import annotations

import os

from singular.hooks.turn import Turn
from singular.library.library import Library
from singular.library.project.survey import Project, survey_project
from singular.remote.wording import LOCK_NAME
from singular.routing.decision import SearchLine, StackLine
from singular.system.errors import SingularError
from singular.system.paths import ancestors

_CLEAN_UP_PAUSE_SECONDS = 6 * 3600
# More than any usual budget describes. Listing all of a large library would delay the session.
_ENOUGH_SKILLS = 1000


def on_session_start(turn: Turn) -> None:
    context = turn.context
    if turn.event.is_context_reset:
        turn.history.reset()
    turn.report_config_problems()
    for warning in context.warnings:
        context.log("warn", warning)
    if context.environment.test_overrides:
        context.log("warn", "test overrides active", seams=list(context.environment.test_overrides))
    if context.settings["mode"] == "off":
        turn.silence = "the mode is off"
        return
    project = survey_project(context, reuse=False)
    turn.silence = "no stack was detected" if context.settings["stackDetection"] else "stackDetection is false"
    if project.stack_line and not turn.history.in_context("", "stack"):
        turn.give(StackLine(project.stack_line))
    freshen(turn, project)
    if not turn.history.in_context("", "search") and _lacks_descriptions(turn, project):
        turn.give(SearchLine())


def on_compaction(turn: Turn) -> None:
    turn.silence = "this hook only forgets what was hinted"
    turn.history.reset()


def freshen(turn: Turn, project: Project | None = None) -> None:
    """The upkeep of a new conversation."""
    library = Library(turn.context, turn.host, project=project or survey_project(turn.context, reuse=False))
    library.note_edits()
    for path, problem in library.problems():
        turn.tell_once(f"The library folder {path} is not used: {problem}. See `singular folders list`.")
    _remind_of_sync(turn)
    turn.start_job("index", turn.host.name)
    turn.start_job("tidy", pause_seconds=_CLEAN_UP_PAUSE_SECONDS)


def _remind_of_sync(turn: Turn) -> None:
    environment = turn.context.environment
    # Reading a lock takes slow imports, so most projects are let off first.
    if turn.from_doctor or not any(os.path.lexists(f"{one}/{LOCK_NAME}") for one in ancestors(environment.project_dir)):
        return
    from singular.remote.installed.installs import PROJECT
    from singular.remote.installed.scopes import scopes_named

    try:
        reminders = [scope.sync_reminder() for scope in scopes_named(turn.context, PROJECT)]
    except SingularError:  # The message would quote the project's text. `status` gives it.
        return
    for reminder in filter(None, reminders):
        turn.tell_once(f"{reminder} in a terminal.")


def _lacks_descriptions(turn: Turn, project: Project) -> bool:
    own = Library(turn.context, turn.host, project=project, with_folders=False)
    own.open_with_deadline()
    return own.host_skills.hides_descriptions(own.some_usable(_ENOUGH_SKILLS), turn.event.model)


def on_subagent_start(turn: Turn) -> None:
    if turn.context.settings["mode"] == "off":
        turn.silence = "the mode is off"
    elif line := survey_project(turn.context, reuse=True).stack_line:
        turn.reply.for_model.append(line)
    else:
        turn.silence = "no stack was detected, or stackDetection is false"
