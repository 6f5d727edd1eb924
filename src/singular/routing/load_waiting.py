"""The loads that a prompt may wait for, within `totalBudgetMs` together: `pinnedSkills`, and the `auto` mode."""

from __future__ import annotations

from typing import Any

from singular.remote.actions.hook_loads import Fetching, HookLoad, UnfinishedError, budget_deadline
from singular.remote.actions.loading import AUTO, MIN_ROOM, PINNED, Loaded, is_muted, is_temporary, may_load_unasked
from singular.remote.catalogue.candidates import Candidate
from singular.remote.installed.pins import Pins
from singular.routing.decision import Decision, Request
from singular.skills.skill import stamp_of
from singular.system.errors import SingularError
from singular.system.text import utf16_length
from singular.trust.references import parse_reference

# hooks.json gives the prompt hook 30 s, and the host discards everything from a hook that takes longer.
MAX_BUDGET_SECONDS = 25


def load_pinned(
    request: Request, decision: Decision, entries: list[str], room: int, fetching: Fetching
) -> tuple[dict[str, dict[str, Any]], dict[str, int]]:
    """Load entries of `pinnedSkills`. Those for which there is no room or no time wait for the next prompt.

    Returns a part for each entry that is settled and, if these may be cached, the stamps of the files behind them.
    """
    parts: dict[str, dict[str, Any]] = {}
    problems_before = len(decision.problems)

    def report(entry: str, error: SingularError) -> None:
        state = "is not ready" if isinstance(error, UnfinishedError) else "was ignored"
        decision.problems.append(f"A skill in pinnedSkills {state}: {error}")
        if not is_temporary(error):
            parts[entry] = {}

    started: dict[str, HookLoad] = {}
    for entry in entries:
        try:
            if len(started) < room // MIN_ROOM:
                started[entry] = HookLoad(request.context, parse_reference(entry), PINNED, fetching)
        except SingularError as error:
            report(entry, error)
    ready: dict[str, Loaded] = {}
    for entry, pending in started.items():
        try:
            ready[entry], parts[entry] = pending.result(budget_deadline(request.context, MAX_BUDGET_SECONDS)), {}
        except SingularError as error:
            report(entry, error)
    # Two entries may mean one skill.
    first = {loaded.record.reference: entry for entry, loaded in reversed(ready.items())}
    new = [entry for reference, entry in first.items() if not request.history.in_context(reference, "loaded")]
    # The short ones first, so that the room they leave goes to the long ones.
    for position, entry in enumerate(sorted(new, key=lambda entry: len(ready[entry].message()))):
        parts[entry] = _part(ready[entry], room // (len(new) - position))
        room -= utf16_length(parts[entry]["message"]) + 1
    if len(decision.problems) > problems_before or len(new) < len(first):
        return parts, {}
    stamps = {path: stamp_of(path) for entry, loaded in ready.items() for path in started[entry].input_files(loaded)}
    # Checked again after the stamps, so that no change can fall between the two.
    return parts, stamps if all(started[entry].is_unchanged(loaded) for entry, loaded in ready.items()) else {}


def load_auto(
    request: Request, decision: Decision, candidate: Candidate, room: int, fetching: Fetching
) -> dict[str, Any] | None:
    """Load `candidate` at the commit that was ranked. Empty if it may not be used; None if it is only suggested."""
    context, reference = request.context, parse_reference(candidate.reference)
    pinned = Pins(context).find(reference)
    if room < MIN_ROOM or (pinned and candidate.commit not in ("", pinned.commit)):
        return None
    try:
        pending = HookLoad(context, reference._replace(commit=candidate.commit), AUTO, fetching)
        loaded = pending.result(budget_deadline(context, MAX_BUDGET_SECONDS))
    except SingularError as error:
        if fetching == "never" and isinstance(error, UnfinishedError):
            decision.problems.append(f"auto would fetch and load {candidate.reference}, in place of any suggestion")
        else:
            decision.problems.append(f"auto did not load {candidate.reference}: {error.message}")
        return None if is_temporary(error) else {}
    if may_load_unasked(context, loaded.record):
        return _part(loaded, room)
    return {} if is_muted(context, loaded.record) else None


def _part(loaded: Loaded, room: int) -> dict[str, Any]:
    return {"message": loaded.message(room - 1), "notice": loaded.notice(), "log": loaded.for_log}
