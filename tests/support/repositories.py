"""Real git repositories, and a server for them that speaks smart HTTP on loopback."""

import base64
import os
import subprocess
from pathlib import Path

from support.loopback import LoopbackServer
from support.sandbox import skill_text

EXECUTABLE, SYMLINK, SUBMODULE = "100755", "120000", "160000"
LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'4d' * 32}\nsize 12345\n"
_VARIABLES = {"PATH": "/usr/bin:/bin", "HOME": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def skill(name, description="Does one thing well.", body="Follow these steps.", extra="", folder=None):
    return {f"{folder or 'skills/' + name}/SKILL.md": skill_text(name, description, body, extra)}


class Repository:
    """A bare git repository. It is written with fast-import, so that it can hold what no checkout could."""

    def __init__(self, path):
        self.path = Path(path)
        if not self.path.exists():
            self.path.mkdir(parents=True)
            self.git("init", "-q", "--bare", "--template=", "-b", "main")

    def git(self, *args, given=None):
        done = subprocess.run(["git", *args], cwd=self.path, env=_VARIABLES, input=given, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()

    def commit(self, files, ref="refs/heads/main"):
        """Commit `files` on top of `ref`, or else of main. A value is content, (mode, content), or None to delete."""
        packed = self.path / "packed-refs"
        packed_refs = packed.read_text().split() if packed.exists() else []
        refs = [name for name in (ref, "refs/heads/main") if (self.path / name).is_file() or name in packed_refs]
        parent = f"from {refs[0]}^0\n" if refs else ""
        stream = [f"commit {ref}\nmark :1\ncommitter A <a@example.com> 1700000000 +0000\ndata 1\nx\n{parent}".encode()]
        for path, value in files.items():
            mode, content = value if isinstance(value, tuple) else ("100644", value)
            if content is None:
                stream.append(f"D {path}\n".encode())
            elif mode == SUBMODULE:
                stream.append(f"M {mode} {content} {path}\n".encode())
            else:
                data = content if isinstance(content, bytes) else content.encode()
                stream.append(f"M {mode} inline {path}\ndata {len(data)}\n".encode() + data + b"\n")
        stream.append(b"\nget-mark :1\n")
        return self.git(
            "-c", "core.fsync=none", "fast-import", "--quiet", "--big-file-threshold=64k", given=b"".join(stream)
        )


class GitServer(LoopbackServer):
    """Serves the repositories below `root` over smart HTTP.

    `login` is the "user:password" that it wants. Without `filters` it cannot send part of a repository.
    """

    def __init__(self, root, login="", filters=True, protocol=True, tls=None):
        super().__init__(tls)
        self.root, self.login, self.filters, self.protocol, self.status = Path(root), login, filters, protocol, 0

    def answer(self, request):
        body = _body(request)
        if self.status:
            return self.status, {}, b""
        if self.login and request.headers["Authorization"] != "Basic " + base64.b64encode(self.login.encode()).decode():
            return 401, {"WWW-Authenticate": 'Basic realm="git"'}, b""
        path, _, query = request.path.partition("?")
        variables = {
            **_VARIABLES,
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path.replace(".git/", "/"),
            "QUERY_STRING": query,
            "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", "") if self.protocol else "",
        }
        command = ["git", "-c", f"uploadpack.allowFilter={self.filters}", "http-backend"]
        output = subprocess.run(command, env=variables, input=body, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().split("\r\n") if line)
        return int(headers.pop("Status", "200").split()[0]), headers, content


def _body(request):
    if request.headers["Transfer-Encoding"] != "chunked":
        return request.rfile.read(int(request.headers["Content-Length"] or 0))
    chunks = []
    while size := int(request.rfile.readline(), 16):
        chunks.append(request.rfile.read(size + 2)[:-2])
    request.rfile.readline()
    return b"".join(chunks)
