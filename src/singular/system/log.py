"""singular.log: JSON lines, capped in size. Failures to write it are ignored."""

from __future__ import annotations

import os
import time

from singular import __version__
from singular.system import quick_json
from singular.system.files import append_line, read_or_empty

LOG_NAME = "singular.log"
# One earlier file is kept, so the log takes twice this at most.
MAX_LOG_BYTES = 256 * 1024
_MAX_ENTRY_CHARS = 8000


def write_entry(state_dir: str, level: str, event: str, fields: dict[str, object]) -> None:
    head = {"time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()), "level": level, "event": event}
    path = os.path.join(state_dir, LOG_NAME)
    try:
        line = quick_json.dumps({**head, **fields})
        if len(line) > _MAX_ENTRY_CHARS:
            line = quick_json.dumps({**head, "cut": line[: _MAX_ENTRY_CHARS // 2]})
        if append_line(path, line) > MAX_LOG_BYTES:
            os.replace(path, path + ".1")
    except (OSError, ValueError):
        pass


def crash_report(error: BaseException) -> dict[str, object]:
    """The log fields that locate a crash. The exception's message is left out, since it may quote a prompt."""
    import platform
    import traceback

    frames = traceback.extract_tb(error.__traceback__)[-12:]
    return {
        "error": type(error).__name__,
        "at": [f"{os.path.basename(frame.filename)}:{frame.lineno} {frame.name}" for frame in frames],
        "singular": __version__,
        "python": platform.python_version(),
    }


def last_entries(state_dir: str, count: int) -> list[str]:
    content = read_or_empty(os.path.join(state_dir, LOG_NAME), 4 * MAX_LOG_BYTES)
    return content.decode("utf-8", "replace").splitlines()[-count:]
