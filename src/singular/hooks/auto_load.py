"""The loads that a prompt may wait for, within `totalBudgetMs` together: `pinnedSkills`, and the `auto` mode."""

from __future__ import annotations

import time

from singular.hooks.turn import Turn
from singular.remote.access import Access
from singular.remote.cache import PAUSE_SECONDS, is_recent, keyed_path, read_value, write_value
from singular.remote.candidates import Candidate
from singular.remote.failures import UnavailableError
from singular.remote.loading import MIN_ROOM, Loaded, load
from singular.remote.pins import Pins
from singular.remote.records import Fetched
from singular.remote.registry import UNKNOWN
from singular.remote.resolver import obtain
from singular.state.errors import SingularError
from singular.trust.references import Reference, parse_reference
from singular.trust.relevance import name_overlap

# hooks.json gives the prompt hook 30 s, and the host discards everything from a hook that takes longer.
MAX_BUDGET_SECONDS = 25
# This module is imported once a process, when its first load begins.
_STARTED = time.monotonic()


def load_pinned(turn: Turn, wanted: list[str]) -> None:
    """Those for which this prompt has no room wait for the next."""
    ready: list[tuple[str, Loaded]] = []
    with _access(turn) as access:
        for text in wanted[: turn.room // MIN_ROOM]:
            try:
                reference = parse_reference(text)
                ready.append((text, _present(turn, access, reference, _obtain(access, reference))))
            except SingularError as error:
                turn.tell_once(f"A skill in pinnedSkills was ignored: {error}")
                if not isinstance(error, UnavailableError):
                    turn.session.mark(f"pinned:{text}")
    # The short ones first, so that the room they leave goes to the long ones.
    for position, (text, loaded) in enumerate(sorted(ready, key=lambda pair: len(pair[1].message(None)))):
        if f"loaded:{loaded.record.reference}" not in turn.session:
            _give(turn, loaded, turn.room // (len(ready) - position))
        turn.session.mark(f"pinned:{text}")


def is_eligible(candidate: Candidate, prompt: str) -> bool:
    """A source's audit figures are its own claim, so they count as unknown."""
    return not candidate.source and candidate.audit != UNKNOWN and name_overlap(prompt, candidate.skill) > 0


def load_unasked(turn: Turn, candidate: Candidate) -> bool:
    """Whether the model now has it, at the commit that was ranked."""
    if f"loaded:{candidate.reference}" in turn.session:
        return True
    reference = parse_reference(candidate.reference)
    pinned = Pins(turn.context).find(reference)
    if turn.room < MIN_ROOM or (pinned and candidate.commit not in ("", pinned.commit)):
        return False
    reference = reference._replace(commit=candidate.commit)
    with _access(turn) as access:
        try:
            skill = _obtain(access, reference)
            if skill.record.source or skill.record.audit == UNKNOWN:
                return False
            _give(turn, _present(turn, access, reference, skill), turn.room)
        except SingularError as error:
            turn.tell_once(f"auto did not load {candidate.reference}: {error.message}")
            # What was refused or is gone is not worth suggesting either.
            return not isinstance(error, UnavailableError)
    return True


def _access(turn: Turn) -> Access:
    settings = turn.context.settings
    budget = min(settings["totalBudgetMs"] / 1000, MAX_BUDGET_SECONDS)
    access = Access(turn.context, 0.9 * budget - (time.monotonic() - _STARTED))
    if settings["mode"] == "local" and not access.forbidden_by:
        access.forbidden_by = "the mode `local`"
    return access


def _obtain(access: Access, reference: Reference) -> Fetched:
    """After a failure, only what is on this machine is tried for a while, so that not every prompt waits."""
    path = keyed_path(access.context.environment, "registry", f"load {reference}")
    failure, forbidden_by = read_value(path), access.forbidden_by
    waiting = bool(failure) and is_recent(failure["at"], PAUSE_SECONDS)
    access.forbidden_by = forbidden_by or ("an earlier failure" if waiting else "")
    try:
        return obtain(access, reference)
    except UnavailableError as error:
        if waiting:
            error.message, error.next_step = failure["message"], failure["next"]
        elif not forbidden_by:
            write_value(path, {"at": time.time(), "message": error.message, "next": error.next_step})
        raise
    finally:
        access.forbidden_by = forbidden_by


def _present(turn: Turn, access: Access, reference: Reference, skill: Fetched) -> Loaded:
    return Loaded(turn.context.environment, skill) if turn.dry_run else load(access, reference, skill)


def _give(turn: Turn, loaded: Loaded, room: int) -> None:
    turn.for_model.append(loaded.message(room - 1))
    turn.for_user.append(loaded.notice())
    turn.session.mark(*loaded.marks)
