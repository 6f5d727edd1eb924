"""What `pinnedSkills` last added to a prompt, reused for as long as nothing that it came from has changed.

Working it out again is quick, but imports `re`, `typing` and `hashlib`, which take longer than the whole hook.
"""

from __future__ import annotations

import os
import time

from singular.remote.catalogue.remote_index import settings_stamp
from singular.system.cache import LOADS_FOLDER, is_recent, read_value, short_key, write_value
from singular.system.program import archive_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from singular.hooks.turn import Turn

# Hints differ in length, and would otherwise give each prompt a room of its own.
_ROOM_STEP = 1000
# Working it out tells the clean-up that the documents are in use.
_REUSE_SECONDS = 5 * 86400


def file_stamps(paths: Iterable[str]) -> dict[str, list[int]]:
    stamps: dict[str, list[int]] = {}
    for path in paths:
        try:
            status = os.stat(path)
            stamps[path] = [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        except OSError:
            stamps[path] = []
    return stamps


class PinnedReply:
    """Each of its parts has a `message` for the model, a `notice` for the user, `marks` and `log` fields."""

    def __init__(self, turn: Turn, wanted: list[str]) -> None:
        self._turn = turn
        self.room = turn.room - turn.room % _ROOM_STEP
        self._archive = archive_path()
        self._own_stamp = file_stamps([self._archive] if self._archive else [])
        self._key = repr([wanted, self.room, settings_stamp(turn.context), self._archive])
        self._path = turn.context.environment.cache_path(LOADS_FOLDER, short_key(self._key))

    def reuse(self) -> bool:
        kept = read_value(self._path)
        if kept.get("key") != self._key or not is_recent(kept["at"], _REUSE_SECONDS):
            return False
        is_new = not any(f"loaded:{part['log']['ref']}" in self._turn.session for part in kept["parts"])
        if is_new and file_stamps(kept["stamps"]) == kept["stamps"]:
            self.give(kept["parts"], kept["marks"])
            return True
        return False

    def give(self, parts: list[dict[str, Any]], marks: list[str]) -> None:
        for part in parts:
            give_part(self._turn, part)
        self._turn.session.mark(*marks)

    def keep(self, parts: list[dict[str, Any]], marks: list[str], stamps: dict[str, list[int]]) -> None:
        """`stamps` are of every file that the parts came from, and were taken before it was read."""
        if self._archive:
            stamps = {**stamps, **self._own_stamp}
            value = {"key": self._key, "at": time.time(), "parts": parts, "marks": marks, "stamps": stamps}
            write_value(self._path, value)


def give_part(turn: Turn, part: dict[str, Any]) -> None:
    turn.for_model.append(part["message"])
    turn.for_user.append(part["notice"])
    turn.session.mark(*part["marks"])
    if not turn.dry_run:
        turn.context.log("info", "load", **part["log"])
