"""The checks behind `singular doctor`. Every warning and failure says how to fix it."""

from __future__ import annotations

from typing import NamedTuple

OK, WARN, FAIL = "ok", "warn", "fail"


class CheckResult(NamedTuple):
    check: str
    status: str
    message: str
    fix: str = ""
