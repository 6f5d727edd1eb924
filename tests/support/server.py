"""A raw JSON-RPC client for Singular's MCP server."""

import itertools
import json
import queue
import threading
import time

from support.sandbox import write

TIMEOUT_SECONDS = 60


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def add_script_skill(box, name, source, extra="", file="main.py", root=None, body="Body."):
    path = box.add_skill(name, f"About {name}", body, f"allowScripts: true\nscripts: [{file}]\n{extra}", root)
    return write(path.parent / "scripts" / file, source)


class Server:
    """A running `singular serve`, and the client's end of its pipes."""

    def __init__(self, box, *flags, env=None, cwd=None):
        self.errors = box.root / "server-stderr"
        with self.errors.open("ab") as errors:
            self.process = box.start("serve", *flags, stderr=errors, env=env, cwd=cwd)
        self._ids, self._messages = itertools.count(1), queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        with self.process.stdout:
            for line in self.process.stdout:
                self._messages.put(line)
        self._messages.put(b"")

    def write(self, message):
        self.process.stdin.write((message if isinstance(message, bytes) else json.dumps(message).encode()) + b"\n")
        self.process.stdin.flush()

    def receive(self, seconds=TIMEOUT_SECONDS):
        line = self._messages.get(timeout=seconds)
        assert line, f"the server stopped: {self.errors.read_text()}"
        return json.loads(line)

    def send(self, method, **params):
        request_id = next(self._ids)
        self.write({"jsonrpc": "2.0", "id": request_id, "method": method, "params": params})
        return request_id

    def request(self, method, **params):
        request_id, response = self.send(method, **params), self.receive()
        assert response["id"] == request_id
        return response

    def modern(self, method, client="tests", **params):
        """A request under the newest revision."""
        keys = {
            "protocolVersion": "2026-07-28",
            "clientInfo": {"name": client, "version": "1"},
            "clientCapabilities": {},
        }
        return self.request(
            method, _meta={f"io.modelcontextprotocol/{key}": one for key, one in keys.items()}, **params
        )

    def listed_skills(self, **options):
        """Every entry of `skills/list`."""
        entries, cursor = [], {}
        while True:
            result = self.modern("skills/list", **cursor, **options)["result"]
            entries += result["skills"]
            if "nextCursor" not in result:
                return entries
            cursor = {"cursor": result["nextCursor"]}

    def start(self, tool, /, **arguments):
        return self.send("tools/call", name=f"skills__{tool}", arguments=arguments)

    def text(self, tool, /, failed=False, **arguments):
        result = self.request("tools/call", name=f"skills__{tool}", arguments=arguments)["result"]
        text = result["content"][0]["text"]
        assert result.get("isError", False) == failed and not text.startswith("internal error"), text
        return text

    def call(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def refusal(self, tool, /, **arguments):
        return self.text(tool, failed=True, **arguments)

    def names(self, **arguments):
        return [skill["name"] for skill in self.call("list", **arguments)["skills"]]

    def close(self):
        self.process.stdin.close()
        return self.process.wait(TIMEOUT_SECONDS)
