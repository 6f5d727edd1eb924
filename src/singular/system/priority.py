"""Letting the user's own work go first."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

_NICENESS = 10
# Windows' BELOW_NORMAL_PRIORITY_CLASS, which children inherit.
_BELOW_NORMAL = 0x4000


def yield_to_user() -> None:
    """Lower the priority of this process, and of those that it starts from now on."""
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL)
        return
    os.nice(_NICENESS)
    # Linux shares the processors between sessions first, so niceness alone counts only inside one.
    if os.getsid(0) == os.getpid():
        with suppress(OSError), open("/proc/self/autogroup", "w") as group:
            group.write(str(_NICENESS))
