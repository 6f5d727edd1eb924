"""The list of catalogue candidates that a load has found gone or refused since the catalogue was last refreshed."""

from __future__ import annotations

from singular.system.files import append_line, read_bytes, remove_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.environment import Environment

DROPPED = "dropped"
_MAX_BYTES = 64 * 1024


def dropped_path(environment: Environment) -> str:
    return environment.cache_path("catalogue", DROPPED)


def drop_candidate(environment: Environment, reference: str) -> None:
    try:
        if append_line(dropped_path(environment), reference) > _MAX_BYTES:
            remove_file(dropped_path(environment))
    except OSError:
        pass


def dropped_candidates(environment: Environment) -> list[str]:
    try:
        return read_bytes(dropped_path(environment), _MAX_BYTES).decode("utf-8", "replace").split()
    except OSError:
        return []
