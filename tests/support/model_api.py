"""A mock model on loopback that speaks the Chat Completions API and Gemini's."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "MOCK-OK"


def _chat_events(call, number):
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]}
    else:
        delta = {"content": ANSWER}
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    first = {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": None}]}
    return [json.dumps(first), json.dumps({**chunk, "choices": [last], "usage": usage}), "[DONE]"]


def _gemini_events(call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": ANSWER}
    return [json.dumps({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})]


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        api, body = self.server.api, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        is_chat = self.path.endswith("/chat/completions")
        if not (is_chat or "streamGenerateContent" in self.path):
            self.send_error(404)
            return
        request, call = json.loads(body), None
        # Side calls, such as titles, carry no tools and must not use up the script.
        if request.get("tools"):
            api.requests.append(request)
            call = api.calls.pop(0) if api.calls else None
        api.served += 1
        events = _chat_events(call, api.served) if is_chat else _gemini_events(call)
        data = "".join(f"data: {event}\n\n" for event in events).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)


class ModelApi:
    """Answers with each of `calls`, a tool's name and its input, and then with text."""

    def __init__(self):
        self.requests, self.calls, self.served = [], [], 0
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        server.api = self
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.url = f"http://127.0.0.1:{server.server_address[1]}"
