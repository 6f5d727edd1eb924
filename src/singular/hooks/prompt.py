"""The hooks that route a prompt, a subagent's task or an edit, record the decision, and keep the indexes fresh."""

from __future__ import annotations

import os
import time

from singular.hooks.turn import Turn
from singular.hosts.host import OWN_COMMANDS
from singular.library.library import Library
from singular.routing.decision import Decision, Request, SearchLine
from singular.routing.hints import HINT_START
from singular.routing.route import route, slash_command, why_skipped
from singular.routing.typed_text import typed_text
from singular.state.history import HistoryEvent
from singular.system.json_files import as_list, read_object_or_empty
from singular.system.text import TAG

# One new session in this many starts a clean-up, for hosts that send no SessionStart.
_CLEAN_UP_ONE_IN = 256
_MAX_EDITED_CHARS = 1024


def on_prompt(turn: Turn) -> None:
    started = time.monotonic()
    context, settings, prompt = turn.context, turn.context.settings, turn.event.prompt
    if turn.history.key and not turn.history.events and int(turn.history.key, 16) % _CLEAN_UP_ONE_IN == 0:
        turn.start_job("tidy", pause_seconds=10)
    if prompt and turn.event.event_id and not turn.history.claim(turn.event.event_id):
        turn.silence = "another of Singular's hooks answers this prompt"
        return
    if settings["mode"] != "off":
        _prepare(turn)
    turn.report_config_problems()
    turn.silence = why_skipped(prompt, settings)
    if turn.silence:
        # The host sends Singular's own command here too, and `why` must not explain itself.
        if settings["mode"] != "off" and (command := slash_command(prompt)) not in ("", *OWN_COMMANDS):
            _record_typed_skill(turn, command)
            turn.history.add(Decision(turn.silence).record("prompt", context.environment.project_dir))
        return
    request, decision = _decide(turn, prompt)
    if settings["mode"] == "auto" and not turn.from_doctor:
        _warn_of_auto(turn)
    try:
        if decision.loads:
            from singular.routing.loads import fill_loads

            fill_loads(request, decision, "inline" if turn.dry_run else "job")
    finally:
        # A failed load must not cost what was settled before it.
        _give(turn, decision)
    _refresh_catalogue(turn, decision)
    words = {"words": decision.terms[:100]} if settings["logging.promptWords"] else {}
    milliseconds = round(1000 * (time.monotonic() - started))
    context.log("info", "prompt", chars=len(prompt), named=decision.shown, ms=milliseconds, **words)


def _prepare(turn: Turn) -> None:
    """Do what some hosts need before a prompt is routed."""
    host, environment = turn.host, turn.context.environment
    if turn.event.listed is not None and not turn.dry_run:
        host.note_listed(environment, turn.event.listed)
    kept, named = turn.event.kept_context, turn.history.last("hint", "rule", "project-rule", "reset")
    if kept is not None and named and named.subject not in kept:
        turn.history.reset()
    if "session" not in dict(host.hook_events) and not turn.history.events:
        from singular.hooks.session_start import freshen

        freshen(turn)
    if host.can_drop_listing and host.name in _slimmed_hosts(turn):
        turn.reply.drops_listing = True
        if not turn.history.in_context("", "search"):
            turn.give(SearchLine(is_listed=False))


def _slimmed_hosts(turn: Turn) -> list[object]:
    return as_list(read_object_or_empty(turn.context.environment.state_path("slim.json")).get("hosts"))


def on_agent_call(turn: Turn) -> None:
    """Append the hint to a subagent's task. No permission decision is made, so the user's rules still apply."""
    settings, task = turn.context.settings, turn.event.task
    if settings["mode"] == "off" or not settings["subagentRouting"]:
        turn.silence = "the mode is off, or subagentRouting is false"
    elif task is None or f"\n\n{HINT_START}" in task:
        turn.silence = "the call has no task, or the task has a hint already"
    elif (decision := _decide(turn, task, for_subagent=True)[1]).items:
        turn.reply.new_task = f"{task}\n\n{decision.text}"
        turn.reply.for_user += [hint.for_user for hint in decision.hints if hint.for_user]
        events = [event for item in decision.items for event in item.events]
        turn.history.add(decision.record("task", turn.context.environment.project_dir), *events)


def on_edit(turn: Turn) -> None:
    """Name the skills that rules ask for on a file. No permission decision is made."""
    path = turn.event.edit_path
    if turn.context.settings["mode"] == "off" or not path.isprintable() or not 0 < len(path) <= _MAX_EDITED_CHARS:
        turn.silence = "the mode is off, or the call has no file"
        return
    request, decision = _decide(turn, "", edited=path)
    if decision.items:
        events = [event for item in decision.items for event in item.events]
        if turn.event.agent_id:
            request.history.add(*events)
            # A subagent's reads go by the conversation's history, in which only an event with a root grants any.
            events = [HistoryEvent("subagent", one.subject, one.root if one.kind == "rule" else "") for one in events]
        turn.reply.for_model.append(decision.text)
        turn.reply.for_user += [hint.for_user for hint in decision.hints if hint.for_user]
        turn.history.add(decision.record("edit", turn.context.environment.project_dir), *events)


def _decide(turn: Turn, prompt: str, *, for_subagent: bool = False, edited: str = "") -> tuple[Request, Decision]:
    """Route a prompt against the index as it is, and count the hints for `stats`."""
    library = Library(turn.context, turn.host)
    library.open_with_deadline(prompt)
    options = {"installed_only": turn.from_doctor, "for_subagent": for_subagent}
    history = turn.listener_history() if edited else turn.history
    request = Request(prompt, turn.context, turn.host, library, history, ranked=0, edited=edited, **options)
    decision = route(request)
    for hint in decision.hints if turn.from_doctor else ():
        hint.for_user = ""
    turn.silence = decision.silence
    if library.is_behind:
        turn.start_job("index", turn.host.name)
    turn.record_usage("named", decision.shown)
    if any(hint.skill.by_file for hint in decision.hints):
        from singular.state.reading_marks import watch_reads

        watch_reads(turn.context.environment, turn.event.session_id)
    return request, decision


def _give(turn: Turn, decision: Decision) -> None:
    for problem in decision.problems:
        turn.tell_once(problem)
    record = decision.record("prompt", turn.context.environment.project_dir)
    turn.give(*decision.items, remember=[*decision.memory, record])
    for load in decision.loads:
        if load.log and not turn.dry_run:
            turn.context.log("info", "load", **load.log)


def _warn_of_auto(turn: Turn) -> None:
    marker = turn.context.environment.state_path(".auto-mode-warned")
    if not os.path.exists(marker):
        turn.tell_once(
            "Warning: the mode is auto, so third-party text that you have not read is loaded without asking, and it "
            "can try to steer the model (prompt injection). `/singular mode suggest` turns that off."
        )
        try:
            if not turn.dry_run:
                open(marker, "wb").close()
        except OSError:
            pass


def _refresh_catalogue(turn: Turn, decision: Decision) -> None:
    """Start the catalogue job if it is due, or if this prompt has technology words or audits to look up."""
    if not (index := decision.remote_index):
        return
    is_due = index.is_due()
    if not is_due and (index.is_waiting or turn.context.settings["offline"]):
        return
    from singular.remote.catalogue.tech_words import MAX_WORDS_PER_PROMPT, tech_words
    from singular.remote.remote_index import PAUSE_SECONDS

    words = index.unsearched(tech_words(typed_text(turn.event.prompt))[:MAX_WORDS_PER_PROMPT])
    if turn.dry_run and words:
        turn.reply.for_user.append(f"{TAG} These words would be sent to the registry: {', '.join(words)}")
    unaudited = [one.reference for one in decision.candidates if not one.source and one.audit == "unknown"]
    if (wanted := words + index.unsearched(unaudited)) or is_due:
        turn.start_job("catalogue", *wanted, pause_seconds=PAUSE_SECONDS)


def _record_typed_skill(turn: Turn, command: str) -> None:
    """Count a typed /name, which raises no tool call. Only an indexed name is kept, as anything else is prompt text."""
    library = Library(turn.context, turn.host)
    # Without a hook at the session's start, there may be no index yet.
    library.open_with_deadline(read_new_skills="session" not in dict(turn.host.hook_events))
    if skill := next((skill for skill in library.named(command) if not skill.turned_off), None):
        turn.record_usage("used", [command])
        turn.history.add(HistoryEvent("used", command, skill.root.path))
