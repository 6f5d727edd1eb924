"""Recording which skills are named and used. No prompt text is kept; usage_totals.py does the counting.

usage.log has one JSON array a line: the format's version, the time, a session key, the event and the skill names.
"""

from __future__ import annotations

import time

from singular.config.context import Context
from singular.system import quick_json
from singular.system.files import append_line

USAGE_VERSION = 1
EVENTS_NAME = "usage.log"
# Past this, the events are folded into totals.
MAX_EVENTS_BYTES = 256 * 1024


def record(context: Context, session_key: str, event: str, names: list[str]) -> None:
    """Record that skills were "named" or "used". A failure to write is ignored."""
    line = quick_json.dumps([USAGE_VERSION, int(time.time()), session_key, event, [name[:200] for name in names]])
    try:
        if names and append_line(context.environment.state_path(EVENTS_NAME), line) > MAX_EVENTS_BYTES:
            from singular.state.jobs import start_job

            start_job(context, "tidy", pause_seconds=10)
    except OSError:
        pass
