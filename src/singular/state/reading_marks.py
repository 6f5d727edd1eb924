"""An empty file for each conversation that was told to read a skill's file. plugin/launch.sh looks for it by the
session's id, so that in any other conversation a `Read` starts no Python."""

from __future__ import annotations

from singular.system.files import write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.environment import Environment


def watch_reads(environment: Environment, session_id: str) -> None:
    if session_id.isascii() and session_id.replace("-", "").replace("_", "").isalnum() and len(session_id) <= 100:
        try:
            write_atomically(environment.cache_path("reading", session_id), b"", durable=False)
        except OSError:
            pass
