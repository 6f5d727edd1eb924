"""Small checksummed values in cache/. One that is damaged or from another version is simply not there."""

from __future__ import annotations

import time
from zlib import crc32

from singular.system import quick_json
from singular.system.files import read_bytes, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT = 1
MAX_VALUE_BYTES = 64 * 1024 * 1024
# How long a failed request is not tried again, and the shortest pause after HTTP 429.
PAUSE_SECONDS = 300
LOADS_FOLDER = "loads"


def read_value(path: str) -> dict[str, Any]:
    try:
        data = read_bytes(path, MAX_VALUE_BYTES)
        return quick_json.loads(data[9:]) if data[:9] == b"%08x " % crc32(data[9:], FORMAT) else {}
    except (OSError, ValueError):
        return {}


def write_value(path: str, value: dict[str, Any]) -> None:
    """A cache that cannot be written costs time, and nothing else."""
    data = quick_json.dumps(value).encode()
    try:
        write_atomically(path, b"%08x " % crc32(data, FORMAT) + data, durable=False)
    except OSError:
        pass


def is_recent(moment: float, seconds: float) -> bool:
    """A moment in the future counts as old, so that a clock set back freezes nothing."""
    return -2 <= time.time() - moment < seconds


def short_key(text: str) -> str:
    """A file name for any text, which does not reveal it."""
    data = text.encode("utf-8", "backslashreplace")
    return f"{crc32(data):08x}{crc32(data[::-1]):08x}"
