"""The real Codex, against a mock of the Responses API on loopback."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from support.claude import all_text, installed_client
from support.sandbox import write

_CONFIG = """\
model_provider = "mock"

[model_providers.mock]  # on loopback
name = "mock"
base_url = "http://127.0.0.1:{port}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""
_ANSWER = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "MOCK-OK"}]}


class _ResponsesApi(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_POST(self):
        client = self.server.client
        client.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        response = {"id": f"resp_{len(client.requests)}"}
        events = [
            {"type": "response.created", "response": response},
            {"type": "response.output_item.done", "item": client.replies.pop(0) if client.replies else _ANSWER},
            {"type": "response.completed", "response": response},
        ]
        data = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


class Codex:
    """Puts `codex` on the sandbox's PATH, with a made-up key. `requests` holds the model calls of the last run."""

    def __init__(self, box):
        self.box, self.requests, self.replies = box, [], []
        self.binary = installed_client("@openai/codex-linux-*/vendor/*/bin/codex")
        (box.root / "bin" / "codex").symlink_to(self.binary)
        server = ThreadingHTTPServer(("127.0.0.1", 0), _ResponsesApi)
        server.client = self
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.home = box.home / ".codex"
        self.config = write(self.home / "config.toml", _CONFIG.format(port=server.server_address[1]))
        box.env.update(MOCK_KEY="made-up-key-for-the-mock")

    def _options(self):
        return {"env": self.box.environment(), "cwd": self.box.project, "text": True}

    def cli(self, *args):
        command = [str(self.binary), *map(str, args)]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=180, **self._options())
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def ask(self, prompt, replies=()):
        """One `codex exec`. A reply is an output item of the Responses API."""
        self.requests, self.replies = [], list(replies)
        return self.cli("exec", "--skip-git-repo-check", prompt)

    def told(self):
        """The text of the input of each model call of the last run."""
        return [all_text(request["input"]) for request in self.requests]

    def call(self, method, **params):
        """One request to Codex's app server, which is what its terminal interface talks to."""
        messages = [
            {"id": 0, "method": "initialize", "params": {"clientInfo": {"name": "tests", "version": "1"}}},
            {"method": "initialized"},
            {"id": 1, "method": method, "params": params},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([str(self.binary), "app-server"], **pipes, **self._options()) as server:
            server.stdin.write("".join(json.dumps(message) + "\n" for message in messages))
            server.stdin.flush()
            reply = next(reply for reply in map(json.loads, server.stdout) if reply.get("id") == 1)
            server.terminate()
        assert "result" in reply, reply
        return reply["result"]

    def hooks(self):
        return self.call("hooks/list", cwds=[str(self.box.project)])["data"][0]["hooks"]

    def approve_hooks(self):
        """What the user does in /hooks. Singular never does this for them."""
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in self.hooks()}
        self.call("config/batchWrite", edits=[{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}])

    def skills(self):
        return self.call("skills/list", cwds=[str(self.box.project)])["data"][0]["skills"]
