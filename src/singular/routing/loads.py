"""Filling in the loads that `route` asked for. Unlike `route`, this may fetch a skill and wait for it.

The result for `pinnedSkills` is cached here, since working it out imports `re`, `typing` and `hashlib`, which take
longer than the whole hook. The work itself is in routing/load_waiting.py.

A *part* is the result of one load: a dict of `message` (for the model), `notice` (for the user) and `log` fields. It is
empty if there is nothing to give.
"""

from __future__ import annotations

import time

from singular.remote.remote_index import LOADS_FOLDER, settings_digest
from singular.skills.skill import stamp_of
from singular.state.history import HistoryEvent
from singular.system.cache import is_recent, read_value, short_key, write_value
from singular.system.program import archive_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.remote.actions.hook_loads import Fetching
    from singular.routing.decision import Decision, Load, Request

# Hints differ in length, and would otherwise give each prompt a cache entry of its own.
_ROOM_STEP = 1000
# Working the result out again tells the clean-up that the documents are in use.
_REUSE_SECONDS = 5 * 86400


def fill_loads(request: Request, decision: Decision, fetching: Fetching) -> None:
    """Give each load its text, and drop the suggestions that it replaces. One that is not ready stays empty."""
    limit = request.host.output_limit
    if pinned := [load for load in decision.loads if not load.candidate]:
        room = decision.room(limit) // _ROOM_STEP * _ROOM_STEP
        parts = _pinned_parts(request, decision, [load.reference for load in pinned], room, fetching)
        for load in pinned:
            if load.reference in parts:
                _fill(load, parts[load.reference], HistoryEvent("pinned", load.reference))
    loaded = [load.log["ref"] for load in decision.loads if load.log]
    decision.drop([item for item in decision.suggestions if item.reference in loaded])
    for load in decision.loads:
        if load.candidate:
            from singular.routing.load_waiting import load_auto

            room = decision.room(limit, without=decision.suggestions)
            part = {} if load.reference in loaded else load_auto(request, decision, load.candidate, room, fetching)
            if part is not None:
                _fill(load, part)
                decision.drop(decision.suggestions)
                decision.candidates = []


def _fill(load: Load, part: dict[str, Any], *events: HistoryEvent) -> None:
    load.events = events
    if part:
        load.for_model, load.for_user, load.log = part["message"], part["notice"], part["log"]
        load.events = [HistoryEvent("loaded", load.log["ref"]), *events]


def _pinned_parts(
    request: Request, decision: Decision, entries: list[str], room: int, fetching: Fetching
) -> dict[str, dict[str, Any]]:
    """The part for each entry that is settled, from the cache while none of the files behind it has changed."""
    archive = archive_path()
    key = repr([entries, room, settings_digest(request.context), archive and stamp_of(archive)])
    path = request.context.environment.cache_path(LOADS_FOLDER, short_key(key))
    cached = read_value(path)
    if cached.get("key") == key and is_recent(cached["at"], _REUSE_SECONDS):
        parts: dict[str, dict[str, Any]] = cached["parts"]
        is_new = not any(request.history.in_context(part["log"]["ref"], "loaded") for part in parts.values() if part)
        if is_new and all(stamp_of(file) == stamp for file, stamp in cached["stamps"].items()):
            return parts
    from singular.routing.load_waiting import load_pinned

    parts, stamps = load_pinned(request, decision, entries, room, fetching)
    if stamps and archive and fetching == "job":
        write_value(path, {"key": key, "at": time.time(), "parts": parts, "stamps": stamps})
    return parts
