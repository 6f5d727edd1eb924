"""The loads that a prompt may wait for, within `totalBudgetMs` together: `pinnedSkills`, and the `auto` mode."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from singular.hooks.pinned_reply import PinnedReply, file_stamps, give_part
from singular.hooks.turn import Turn
from singular.remote.actions.hook_loads import (
    AUTO,
    PINNED,
    HookLoad,
    UnfinishedError,
    budget_deadline,
    is_muted,
    may_load_unasked,
    may_pass,
)
from singular.remote.actions.loading import MIN_ROOM, Loaded
from singular.remote.installed.pins import Pins
from singular.remote.records import UNKNOWN
from singular.system.errors import SingularError
from singular.system.text import utf16_length
from singular.trust.references import parse_reference

if TYPE_CHECKING:
    from singular.remote.catalogue.candidates import Candidate

# hooks.json gives the prompt hook 30 s, and the host discards everything from a hook that takes longer.
MAX_BUDGET_SECONDS = 25


def load_pinned(turn: Turn, wanted: list[str], reply: PinnedReply) -> None:
    """Those for which this prompt has no room or no time wait for the next."""
    started: dict[str, HookLoad] = {}
    is_whole = not turn.dry_run
    for text in wanted:
        try:
            if len(started) < reply.room // MIN_ROOM:
                started[text] = HookLoad(turn.context, parse_reference(text), PINNED, dry_run=turn.dry_run)
        except SingularError as error:
            is_whole = False
            _report(turn, text, error)
    ready: dict[str, Loaded] = {}
    for text, pending in started.items():
        try:
            ready[text] = pending.result(budget_deadline(turn.context, MAX_BUDGET_SECONDS))
        except SingularError as error:
            is_whole = False
            _report(turn, text, error)
    skills = {one.record.reference: one for one in reversed(ready.values())}
    new = [one for one in reversed(skills.values()) if f"loaded:{one.record.reference}" not in turn.session]
    parts, marks = _sharing(new, reply.room), [f"pinned:{text}" for text in ready]
    reply.give(parts, marks)
    if is_whole and len(new) == len(skills):
        stamps = file_stamps(path for text, loaded in ready.items() for path in started[text].files_behind(loaded))
        # Asked again after the stamps, so that no change can fall between the two.
        if all(started[text].still_gives(loaded) for text, loaded in ready.items()):
            reply.keep(parts, marks, stamps)


def _sharing(skills: list[Loaded], room: int) -> list[dict[str, Any]]:
    """The short ones first, so that the room they leave goes to the long ones."""
    parts = []
    for position, loaded in enumerate(sorted(skills, key=lambda one: len(one.message()))):
        parts.append(_part(loaded, room // (len(skills) - position)))
        room -= utf16_length(parts[-1]["message"]) + 1
    return parts


def _report(turn: Turn, text: str, error: SingularError) -> None:
    state = "is not ready" if isinstance(error, UnfinishedError) else "was ignored"
    turn.tell_once(f"A skill in pinnedSkills {state}: {error}")
    if not may_pass(error):
        turn.session.mark(f"pinned:{text}")


def is_eligible(candidate: Candidate, prompt: str) -> bool:
    """A source's audit figures are its own claim, so they count as unknown."""
    from singular.remote.catalogue.relevance import name_overlap

    return not candidate.source and candidate.audit != UNKNOWN and name_overlap(prompt, candidate.skill) > 0


def load_unasked(turn: Turn, candidate: Candidate) -> bool:
    """Whether there is no more to say: the model now has it, at the commit that was ranked, or may not have it."""
    if f"loaded:{candidate.reference}" in turn.session:
        return True
    reference = parse_reference(candidate.reference)
    pinned = Pins(turn.context).find(reference)
    if turn.room < MIN_ROOM or (pinned and candidate.commit not in ("", pinned.commit)):
        return False
    try:
        pending = HookLoad(turn.context, reference._replace(commit=candidate.commit), AUTO, dry_run=turn.dry_run)
        loaded = pending.result(budget_deadline(turn.context, MAX_BUDGET_SECONDS))
    except SingularError as error:
        turn.tell_once(f"auto did not load {candidate.reference}: {error.message}")
        # What was refused or is gone is not worth suggesting either.
        return not may_pass(error)
    if may_load_unasked(turn.context, loaded.record):
        give_part(turn, _part(loaded, turn.room))
        return True
    return is_muted(turn.context, loaded.record)


def _part(loaded: Loaded, room: int) -> dict[str, Any]:
    return {
        "message": loaded.message(room - 1),
        "notice": loaded.notice(),
        "marks": loaded.marks,
        "log": loaded.for_log,
    }
