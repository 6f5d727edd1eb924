"""The transport: one JSON message a line, on standard input and output."""

from __future__ import annotations

import json
import os
import sys
import threading
from collections.abc import Iterator
from typing import BinaryIO, Callable

from singular.mcp.calls import Calls, Reply
from singular.mcp.protocol import MAX_MESSAGE_BYTES, Cancel, Conversation, ExtensionCall, Response, ToolCall

END_OF_INPUT = "end of input"


def lines(stream: BinaryIO) -> Iterator[bytes]:
    """The stream's lines. One past the limit is cut, but left long enough to be refused."""
    while line := stream.readline(MAX_MESSAGE_BYTES + 1):
        yield line
        while line and not line.endswith(b"\n"):
            line = stream.readline(1 << 16)


class Connection:
    """Reads requests and writes responses. `on_end` gets the reason when the input or the output closes."""

    def __init__(self, calls: Calls, on_end: Callable[[str], None]) -> None:
        self._calls = calls
        self._on_end = on_end
        self._conversation = Conversation()
        self._writing = threading.Lock()

    def listen(self) -> None:
        try:
            # With no standard input at all, descriptor 0 is some other file by now.
            if sys.stdin:
                with open(0, "rb", closefd=False) as stream:
                    for line in lines(stream):
                        self._receive(line)
        except OSError:
            pass
        finally:
            self._on_end(END_OF_INPUT)

    def _receive(self, line: bytes) -> None:
        read = self._conversation.read(line)
        reply = self._batch_reply(len(read)) if isinstance(read, list) else self._send
        for reaction in read if isinstance(read, list) else [read]:
            if isinstance(reaction, (ToolCall, ExtensionCall)):
                self._calls.submit(reaction, len(line), self._conversation.client, reply)
            elif isinstance(reaction, Cancel):
                self._calls.cancel(reaction.id)
                reply(None)
            else:
                reply(reaction)

    def _batch_reply(self, size: int) -> Reply:
        responses: list[Response | None] = []
        collecting = threading.Lock()

        def reply(response: Response | None) -> None:
            with collecting:
                responses.append(response)
                if len(responses) == size:
                    self._send(list(filter(None, responses)))

        return reply

    def _send(self, message: Response | list[Response] | None) -> None:
        data = memoryview(json.dumps(message, separators=(",", ":")).encode() + b"\n" if message else b"")
        try:
            with self._writing:
                while data:
                    data = data[os.write(1, data) :]
        except OSError:
            self._on_end("closed output")
