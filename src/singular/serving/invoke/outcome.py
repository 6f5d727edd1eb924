"""What invoking a skill gives."""

from __future__ import annotations

from typing import NamedTuple


class Outcome(NamedTuple):
    ok: bool
    output: str
    error: str = ""


def failure(error: str) -> Outcome:
    return Outcome(False, "", error)


TIMEOUT = failure("timeout")
CANCELLED = failure("cancelled")
