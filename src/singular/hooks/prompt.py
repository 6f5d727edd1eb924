"""UserPromptSubmit: name the skills that fit, or add nothing."""

from __future__ import annotations

import time

from singular.hosts import host_named
from singular.library.library import Library
from singular.routing.decision import Decision, decide, mark_of, slash_command, why_skipped
from singular.routing.typed_text import typed_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from singular.hooks.turn import Turn

STACK_MARK = "stack"
# One new session in this many starts a clean-up, for hosts that send no SessionStart.
_TIDY_ONE_IN = 256


def on_prompt(turn: Turn) -> None:
    started = time.monotonic()
    context, settings, prompt = turn.context, turn.context.settings, turn.text("prompt")
    report_config_problems(turn)
    if turn.session.is_new and turn.session.key and int(turn.session.key, 16) % _TIDY_ONE_IN == 0:
        turn.start_job("tidy", pause_seconds=10)
    turn.silence = why_skipped(prompt, settings)
    if turn.silence:
        if settings["mode"] != "off" and (command := slash_command(prompt)):
            _record_typed_skill(turn, command)
        return
    library, decision = route(turn, prompt, turn.session)
    if decision.hint:
        _add_stack_line(turn, library, len(decision.hint))
        turn.for_model.append(decision.hint)
        turn.session.mark(*map(mark_of, decision.shown))
    if (settings["mode"] != "local" or settings["pinnedSkills"]) and not turn.is_trial:
        from singular.hooks import third_party

        third_party.on_prompt(turn, typed_text(prompt), library, decision)
    words = {"words": decision.ranking.terms[:100]} if settings["logging.promptWords"] and decision.ranking else {}
    named, milliseconds = [skill.name for skill in decision.shown], round(1000 * (time.monotonic() - started))
    context.log("info", "prompt", chars=len(prompt), named=named, ms=milliseconds, **words)


def route(
    turn: Turn, prompt: str, named_before: Container[str] = (), *, for_subagent: bool = False
) -> tuple[Library, Decision]:
    library = Library(turn.context, host_named(turn.host))
    library.open_with_deadline(prompt)
    decision = decide(prompt, library, turn.context.settings, named_before, for_subagent=for_subagent)
    turn.silence = decision.silence
    if library.is_behind:
        turn.start_job("index", turn.host)
    record_usage(turn, "named", [skill.name for skill in decision.shown])
    return library, decision


def record_usage(turn: Turn, event: str, names: list[str]) -> None:
    if names and not turn.dry_run:
        from singular.state.usage import record

        record(turn.context, turn.session.key, event, names)


def report_config_problems(turn: Turn) -> None:
    for notice in () if turn.is_trial else turn.context.environment.notices:
        turn.tell_once(notice)
    for problem in turn.context.settings.problems:
        turn.tell_once(f"{problem}. Until that is mended, only installed skills are routed.")


def _add_stack_line(turn: Turn, library: Library, hint_chars: int) -> None:
    """SessionStart gives this line; a session that missed it gets it with its first hint."""
    line = library.project.stack_line
    if line and STACK_MARK not in turn.session and len(line) + hint_chars < turn.context.settings["contextBudgetChars"]:
        turn.for_model.append(line)
        turn.session.mark(STACK_MARK)


def _record_typed_skill(turn: Turn, command: str) -> None:
    """A typed /name raises no Skill tool call. Only an indexed name is recorded, as anything else is prompt text."""
    library = Library(turn.context, host_named(turn.host))
    library.open_with_deadline(read_new_skills=False)
    if any(not skill.turned_off for skill in library.named(command)):
        record_usage(turn, "used", [command])
        turn.session.mark(f"skill:{command}")
