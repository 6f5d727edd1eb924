"""`singular serve`: starting the server, and stopping it at end of input, on a signal, when orphaned or when idle."""

from __future__ import annotations

import os
import queue
import signal
import sys
import threading
from argparse import Namespace
from contextlib import suppress
from typing import Callable

from singular.commands.framework import parsing
from singular.config.context import Context
from singular.mcp.calls import Calls
from singular.mcp.indexer import CHILD_WORD, Indexer, run_child
from singular.mcp.stdio import END_OF_INPUT, Connection
from singular.serving.served_skills import pattern_warnings
from singular.serving.service import Service
from singular.system.errors import SingularError, describe_os_error
from singular.system.text import one_line

# These keep the promise of an exit within a second.
MAX_TICK_SECONDS = 0.4
MAX_CALL_GRACE_SECONDS = 0.8
MAX_SCRIPT_GRACE_SECONDS = 0.5
KILL_SECONDS = 0.3
_MIN_TICK_SECONDS = 0.01
_SYNCHRONIZE = 0x00100000


def main(words: list[str]) -> int:
    if words == [CHILD_WORD] and not os.isatty(0):
        return run_child()
    supervisor = Supervisor()
    try:
        args = parsing.parse(["serve", *words]).args
        context = Context(parsing.project_folder(args), in_host=args.plugin)
        # A host does not start a plugin's server again, so that one stays, and each call says what to correct.
        if not args.plugin:
            context.settings.require_valid()
    except SingularError as error:
        _say(str(error))
        return error.exit_code
    except OSError as error:
        _say(describe_os_error(error))
        return 1
    _serve(supervisor, context, args)
    # Threads may be waiting for input or building the index; nothing that they hold needs closing.
    os._exit(0)


def _serve(supervisor: Supervisor, context: Context, args: Namespace) -> None:
    def detail(text: str) -> None:
        if not args.quiet and (args.verbose or context.settings["logging.level"] == "debug"):
            _say(text)

    for warning in () if args.quiet else [*context.warnings, *pattern_warnings(context)]:
        _say(warning)
    if os.isatty(0) and not args.quiet:
        _say("waiting for an MCP client on standard input; `singular install --help` shows how to wire one up")
    indexer = Indexer(context)
    service = Service(context, args.folder, detail, indexer.update)
    calls = Calls(service)
    detail(f"serving, with the settings of {context.settings.path}")
    threading.Thread(target=Connection(calls, supervisor.stop).listen, daemon=True).start()
    reason, unanswered = supervisor.run(service, calls)
    indexer.stop()
    context.log("debug", "server-stopped", reason=reason, unanswered=unanswered)
    (_say if unanswered and not args.quiet else detail)(f"stopped ({reason}); calls not answered: {unanswered}")


def _say(text: str) -> None:
    if sys.stderr:
        with suppress(OSError):
            print(f"singular: {one_line(text)}", file=sys.stderr, flush=True)


def _watch_parent() -> Callable[[], bool]:
    """A function that tells whether the parent process has ended. It returns False if that cannot be known."""
    parent = os.getppid()
    if sys.platform == "win32":
        import _winapi

        try:
            handle = _winapi.OpenProcess(_SYNCHRONIZE, False, parent)
        except OSError:
            return lambda: False
        return lambda: _winapi.WaitForSingleObject(handle, 0) == _winapi.WAIT_OBJECT_0
    return lambda: os.getppid() != parent


class Supervisor:
    def __init__(self) -> None:
        self._parent_has_gone = _watch_parent()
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
