"""The catalogue of third-party skills as the prompt hook sees it: the files in cache/catalogue/.

`public` and `sources` are index segments, `state` says when the job last ran, and `dropped` lists the candidates that
a load has found gone or refused since.
"""

from __future__ import annotations

from singular.search.index.segment import DamagedIndexError, Segment, open_segment
from singular.system.cache import is_recent, read_value, short_key
from singular.system.files import append_line, read_or_empty, remove_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.context import Context
    from singular.config.environment import Environment

PUBLIC, SOURCES, STATE, DROPPED = "public", "sources", "state", "dropped"
LOADS_FOLDER = "loads"
# How long a failed request is not tried again, and the shortest pause after HTTP 429.
PAUSE_SECONDS = 300
_MAX_DROPPED_BYTES = 64 * 1024
_SETTINGS = ("allowlist", "blockedRefs", "installFloor", "requireAuditPass", "prefetch", "sources", "offline")


def catalogue_path(environment: Environment, name: str) -> str:
    return environment.cache_path("catalogue", name)


def settings_digest(context: Context) -> str:
    return short_key(repr([context.environment.test_overrides, *(context.settings[key] for key in _SETTINGS)]))


def sources_digest(context: Context) -> bytes:
    return short_key(repr(context.settings["sources"])).encode()


def open_part(environment: Environment, name: str) -> Segment | None:
    try:
        return open_segment(catalogue_path(environment, name))
    except (OSError, DamagedIndexError):
        return None


def drop_candidate(environment: Environment, reference: str) -> None:
    path = catalogue_path(environment, DROPPED)
    try:
        if append_line(path, reference) > _MAX_DROPPED_BYTES:
            remove_file(path)
    except OSError:
        pass


def dropped_candidates(environment: Environment) -> list[str]:
    return read_or_empty(catalogue_path(environment, DROPPED), _MAX_DROPPED_BYTES).decode("utf-8", "replace").split()


class RemoteIndex:
    """The catalogue's index. `is_complete` is false if one of its segments is missing, damaged or out of date."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._state = read_value(catalogue_path(context.environment, STATE))
        opened = []
        if context.settings["sources"]:
            segment = open_part(context.environment, SOURCES)
            opened.append(segment if segment and segment.meta == sources_digest(context) else None)
        if not context.settings["offline"]:
            opened.append(open_part(context.environment, PUBLIC))
        self.is_complete = None not in opened
        self.segments = [segment for segment in opened if segment and segment.count]

    @property
    def is_waiting(self) -> bool:
        """Whether the last refresh did not finish, and the next is not due yet."""
        return bool(self._state.get("unfinished")) and is_recent(self._state["ran"], PAUSE_SECONDS)

    def is_due(self) -> bool:
        if not self.is_complete or self._state.get("settings") != settings_digest(self._context):
            return True
        return not self.is_waiting and (self._state["unfinished"] or not self._is_fresh(self._state["at"]))

    def unsearched(self, words: list[str]) -> list[str]:
        return [word for word in words if not self._is_fresh(self._state.get("words", {}).get(word, 0))]

    def _is_fresh(self, moment: float) -> bool:
        return is_recent(moment, self._context.settings["cacheTtlHours"] * 3600)
