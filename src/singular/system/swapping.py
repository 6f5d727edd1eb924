"""Putting one folder in the place of another, in one step where the system can."""

from __future__ import annotations

import os
import sys

_CURRENT_DIRECTORY, _EXCHANGE = -100, 2


def swap(new: str, target: str, spare: str) -> None:
    """Afterwards what was at `target` is at `new`, and the reverse. Either may be missing. `spare` is a free name."""
    if not os.path.lexists(target):
        os.rename(new, target)
    elif not os.path.lexists(new):
        os.rename(target, new)
    elif not _exchange(os.fsencode(new), os.fsencode(target)):
        os.rename(target, spare)
        os.rename(new, target)
        os.rename(spare, new)


def _exchange(first: bytes, second: bytes) -> bool:
    if sys.platform == "win32":
        return False
    else:  # noqa: RET505 - the form that mypy understands
        try:
            import ctypes

            system = ctypes.CDLL(None)
            if hasattr(system, "renamex_np"):  # macOS
                return not system.renamex_np(first, second, _EXCHANGE)
            return not system.renameat2(_CURRENT_DIRECTORY, first, _CURRENT_DIRECTORY, second, _EXCHANGE)
        except (ImportError, OSError, AttributeError):
            return False
