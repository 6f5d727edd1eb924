"""Small cached values, stored with a checksum. One that is damaged or of another format counts as missing."""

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


def _checksum(data: bytes) -> bytes:
    return b"%08x " % crc32(data, FORMAT)


def is_intact(content: bytes) -> bool:
    return content[:9] == _checksum(content[9:])


def read_value(path: str) -> dict[str, Any]:
    try:
        data = read_bytes(path, MAX_VALUE_BYTES)
        return quick_json.loads(data[9:]) if is_intact(data) else {}
    except (OSError, ValueError):
        return {}


def write_value(path: str, value: dict[str, Any]) -> None:
    """Store `value`. A failure is ignored, since it only costs time later."""
    data = quick_json.dumps(value).encode()
    try:
        write_atomically(path, _checksum(data) + data, durable=False)
    except OSError:
        pass


def is_recent(moment: float, seconds: float) -> bool:
    """Whether `moment` is within the last `seconds`. The future is not, in case the clock was set back."""
    return -2 <= time.time() - moment < seconds


def short_key(text: str) -> str:
    """A file name for any text, which does not reveal it."""
    data = text.encode("utf-8", "backslashreplace")
    return f"{crc32(data):08x}{crc32(data[::-1]):08x}"
