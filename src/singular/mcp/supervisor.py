"""When the server stops: at end of input, on a signal, when its parent has gone, or when it has been idle."""

from __future__ import annotations

import os
import queue
import signal
import sys
from typing import Callable

from singular.mcp.calls import Calls
from singular.mcp.stdio import END_OF_INPUT
from singular.serving.service import Service

# These keep the promise of an exit within a second.
MAX_TICK_SECONDS = 0.4
MAX_CALL_GRACE_SECONDS = 0.8
MAX_SCRIPT_GRACE_SECONDS = 0.5
KILL_SECONDS = 0.3
_MIN_TICK_SECONDS = 0.01
_SYNCHRONIZE = 0x00100000


def watch_parent() -> Callable[[], bool]:
    """A function that tells whether the parent process has ended. It returns False if that cannot be known."""
    parent = os.getppid()
    if sys.platform == "win32":
        import _winapi

        try:
            handle = _winapi.OpenProcess(_SYNCHRONIZE, False, parent)
        except OSError:
            return lambda: False
        return lambda: _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
    else:  # noqa: RET505 - the form that mypy understands
        return lambda: os.getppid() != parent


class Supervisor:
    def __init__(self) -> None:
        self._parent_has_gone = watch_parent()
        # Unlike an Event, this may be used from a signal handler.
        self._reasons: queue.SimpleQueue[str] = queue.SimpleQueue()
        for name in ("SIGTERM", "SIGINT", "SIGHUP", "SIGBREAK"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda number, _: self.stop(signal.Signals(number).name))

    def stop(self, reason: str) -> None:
        self._reasons.put(reason)

    def run(self, service: Service, calls: Calls) -> tuple[str, int]:
        """Wait for a reason to stop, and end all calls. Returns the reason, and how many calls got no answer."""
        reason = ""
        while not reason:
            reason = self._tick(service, calls)
        grace = service.context.settings["lifecycle.shutdownGraceMs"] / 1000 if reason == END_OF_INPUT else 0
        for_scripts = min(grace, MAX_SCRIPT_GRACE_SECONDS)
        return reason, calls.close(for_scripts, min(grace, MAX_CALL_GRACE_SECONDS), for_scripts + KILL_SECONDS)

    def _tick(self, service: Service, calls: Calls) -> str:
        pause = min(service.context.settings["lifecycle.supervisorIntervalMs"] / 1000, MAX_TICK_SECONDS)
        try:
            return self._reasons.get(timeout=max(pause, _MIN_TICK_SECONDS))
        except queue.Empty:
            service.follow_config()
        settings = service.context.settings
        if settings["lifecycle.parentCheck"] and self._parent_has_gone():
            return "parent gone"
        return "idle" if 0 < settings["lifecycle.idleTimeoutMs"] <= calls.idle_seconds() * 1000 else ""
