"""What `doctor` reports. Whatever is not in order says how to mend it."""

from __future__ import annotations

from typing import NamedTuple

OK, WARN, FAIL = "ok", "warn", "fail"


class Finding(NamedTuple):
    check: str
    status: str
    message: str
    fix: str = ""
