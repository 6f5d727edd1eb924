"""Tool calls in flight, and the server's one error boundary.

Calls are answered in the order they came, by one thread, so each sees what the earlier ones changed. Only a running
script leaves that order: it gets a thread of its own, and holds up nothing.
"""

from __future__ import annotations

import json
import queue
import threading
import time
from typing import Callable

from singular.config.own_command import with_working_command
from singular.mcp.protocol import (
    INTERNAL_ERROR,
    INVALID_PARAMS,
    ExtensionCall,
    Response,
    ToolCall,
    error,
    extension_response,
    tool_response,
)
from singular.serving.served_skills import NotServedError
from singular.serving.service import Answer, Service
from singular.system.errors import SingularError, describe_os_error
from singular.system.log import LOG_NAME, crash_report

# Past either, the server reads no more input until a call is answered.
MAX_WAITING_CALLS = 1024
MAX_WAITING_BYTES = 8 * 1024 * 1024
MAX_RUNNING_SCRIPTS = 64

Reply = Callable[["Response | None"], None]


class _Pending:
    def __init__(self, call: ToolCall | ExtensionCall, size: int, client: str, reply: Reply) -> None:
        self.call = call
        self.size = size
        self.client = client
        self.reply = reply
        self.stop = threading.Event()
        self.runs_script = False


class Calls:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._waiting: queue.Queue[_Pending] = queue.Queue(MAX_WAITING_CALLS)
        self._waiting_bytes = 0
        self._pending: set[_Pending] = set()
        self._changed = threading.Condition()
        self._last_ended = time.monotonic()
        threading.Thread(target=self._work, daemon=True).start()

    def submit(self, call: ToolCall | ExtensionCall, size: int, client: str, reply: Reply) -> None:
        """Queue a call of `size` bytes. `reply` is called once, with None if the call was cancelled."""
        pending = _Pending(call, size, client, reply)
        with self._changed:
            self._changed.wait_for(lambda: self._waiting_bytes + size <= MAX_WAITING_BYTES or not self._waiting_bytes)
            self._waiting_bytes += size
            self._pending.add(pending)
        self._waiting.put(pending)

    def cancel(self, request_id: object) -> None:
        with self._changed:
            for pending in self._pending:
                if pending.call.id == request_id:
                    pending.stop.set()

    def idle_seconds(self) -> float:
        with self._changed:
            return 0.0 if self._pending else time.monotonic() - self._last_ended

    def close(self, script_seconds: float, call_seconds: float, last_seconds: float) -> int:
        """End all calls, and return how many were cancelled.

        Each argument is a time from now: when scripts are cancelled, when other calls are, and when the wait ends.
        """
        started, cancelled = time.monotonic(), set[_Pending]()
        with self._changed:
            for seconds, scripts_only in ((script_seconds, True), (call_seconds, False)):
                self._changed.wait_for(lambda: not self._pending, started + seconds - time.monotonic())
                cancelled.update(each for each in self._pending if each.runs_script or not scripts_only)
                for pending in cancelled:
                    pending.stop.set()
            self._changed.wait_for(lambda: not self._running_scripts(), started + last_seconds - time.monotonic())
        return len(cancelled)

    def _running_scripts(self) -> int:
        with self._changed:
            return sum(pending.runs_script for pending in self._pending)

    def _work(self) -> None:
        while True:
            pending = self._waiting.get()
            with self._changed:
                self._waiting_bytes -= pending.size
                self._changed.notify_all()
            self._advance(pending)

    def _advance(self, pending: _Pending, rest: Callable[[], Answer] | None = None) -> None:
        call = pending.call
        try:
            if pending.stop.is_set():
                raise SingularError("cancelled")
            if isinstance(call, ExtensionCall):
                response = extension_response(
                    call, self._service.call_extension(call.method, call.params, pending.client, pending.stop)
                )
            else:
                answer = rest() if rest else self._service.call(call.name, call.arguments, pending.client, pending.stop)
                if callable(answer):
                    self._start_script(pending, answer)
                    return
                response = tool_response(call, json.dumps(answer, indent=2, ensure_ascii=False), failed=False)
        except Exception as failure:
            text = self._described(failure)
            if isinstance(call, ExtensionCall):
                response = error(
                    call.id, INVALID_PARAMS if isinstance(failure, NotServedError) else INTERNAL_ERROR, text
                )
            else:
                response = tool_response(call, text, failed=True)
        pending.reply(None if pending.stop.is_set() else response)
        with self._changed:
            self._pending.remove(pending)
            self._last_ended = time.monotonic()
            self._changed.notify_all()

    def _described(self, failure: Exception) -> str:
        context = self._service.context
        if isinstance(failure, SingularError):
            return with_working_command(context.environment, str(failure))
        if isinstance(failure, OSError):
            return describe_os_error(failure)
        context.log("error", "crash", **crash_report(failure))
        where = context.environment.state_path(LOG_NAME)
        return f"internal error: {failure!r} (please report it, with the last line of {where})"

    def _start_script(self, pending: _Pending, rest: Callable[[], Answer]) -> None:
        if self._running_scripts() >= MAX_RUNNING_SCRIPTS:
            raise SingularError(f"the limit of {MAX_RUNNING_SCRIPTS} running scripts is reached", "wait for one to end")
        pending.runs_script = True
        threading.Thread(target=self._advance, args=(pending, rest), daemon=True).start()
