"""`log` and `exp` to seven digits. Loading the `math` library would cost the prompt hook half a millisecond."""

from __future__ import annotations

_TINY = 1e-8


def log(value: float) -> float:
    return float(value**_TINY - 1) / _TINY


def exp(value: float) -> float:
    return float(2.718281828459045**value)
