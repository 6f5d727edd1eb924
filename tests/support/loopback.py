"""A web server on loopback that records what it is asked."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def do_GET(self):
        server = self.server.owner
        server.requests.append(self.path)
        server.headers.append(dict(self.headers))
        if server.hangs:
            server.closing.wait(60)
            return
        status, headers, body = server.answer(self)
        server.bytes_sent += len(body)
        try:
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)
        except OSError:
            pass

    do_POST = do_GET  # noqa: N815


class LoopbackServer:
    """An HTTP server in a thread of the test. Subclasses give `answer(request) -> (status, headers, body)`.

    With `hangs`, nothing is ever answered.
    """

    def __init__(self, tls=None):
        self.requests, self.headers, self.bytes_sent, self.hangs = [], [], 0, False
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.owner = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class StaticServer(LoopbackServer):
    """Serves the files below a folder."""

    def __init__(self, folder, tls=None):
        super().__init__(tls)
        self.folder = Path(folder)

    def answer(self, request):
        path = self.folder / unquote(request.path.partition("?")[0]).lstrip("/")
        return (200, {}, path.read_bytes()) if path.is_file() else (404, {}, b"<html>Not here</html>")
