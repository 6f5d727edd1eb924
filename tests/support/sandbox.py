"""A scratch home and project, with the built plugin and an environment made from nothing."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
# The archive runs on this Python, which need not be the one that runs the tests.
PYTHON = os.path.realpath(os.environ.get("SINGULAR_TEST_PYTHON") or sys.executable)


def build_plugin(folder):
    subprocess.run([sys.executable, str(REPOSITORY / "build" / "build.py"), "--to", str(folder)], check=True)
    return Path(folder)


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, (dict, list)):
        content = json.dumps(content, indent=2)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def skill_text(name, description, body="", extra=""):
    """`extra` is further frontmatter, as YAML lines."""
    lines = [f"name: {name}", f"description: {json.dumps(description, ensure_ascii=False)}", *extra.splitlines()]
    return "---\n" + "\n".join(lines) + f"\n---\n\n{body}\n"


def context_of(reply):
    """What a hook's reply gives the model."""
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


class Sandbox:
    """The registry and git point at stand-ins that hold nothing, until a test sets `env` to its own."""

    def __init__(self, root, plugin):
        self.root, self.plugin = Path(root).resolve(), Path(plugin)
        self.archive = self.plugin / "singular.pyz"
        self.home, self.project, self.git_base = self.root / "home", self.root / "project", self.root / "git"
        self.claude = self.home / ".claude"
        self.skills, self.state = self.claude / "skills", self.claude / "singular"
        for folder in (self.home, self.project, self.git_base, self.root / "tmp", self.root / "bin"):
            folder.mkdir(parents=True, exist_ok=True)
        (self.root / "bin" / "python3").symlink_to(PYTHON)
        # Bound and never listening: connections are refused, and nobody else can take the port.
        self._no_registry = socket.socket()
        self._no_registry.bind(("127.0.0.1", 0))
        self.env = {
            "PATH": os.pathsep.join([str(self.root / "bin"), "/usr/bin", "/bin"]),
            "HOME": str(self.home),
            "TMPDIR": str(self.root / "tmp"),
            "LANG": "C.UTF-8",
            "SINGULAR_REGISTRY_BASE": f"http://127.0.0.1:{self._no_registry.getsockname()[1]}",
            "SINGULAR_GIT_BASE": str(self.git_base),
        }

    def environment(self, changes=None):
        """`env` with `changes`; a value of None removes a variable."""
        return {name: str(value) for name, value in {**self.env, **(changes or {})}.items() if value is not None}

    def command(self, *args):
        return [PYTHON, str(self.archive), *map(str, args)]

    def run(self, *args, code=0, stdin="", env=None, cwd=None):
        """Run the archive and check its exit code (None accepts any)."""
        done = subprocess.run(
            self.command(*args),
            input=stdin,
            env=self.environment(env),
            cwd=cwd or self.project,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert "internal error" not in done.stderr and "Traceback" not in done.stderr, done.stderr + self.log()[-1500:]
        assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def json(self, *args, **options):
        return json.loads(self.run(*args, "--json", **options).stdout)

    def hook_command(self, event, tool=None):
        entries = json.loads((self.plugin / "hooks" / "hooks.json").read_text())["hooks"][event]
        entry = next(entry for entry in entries if not tool or tool in entry["matcher"].split("|"))
        return entry["hooks"][0]["command"]

    def raw_hook(self, event, stdin, tool=None, env=None, cwd=None, shell="/bin/sh"):
        """Run a hook as hooks.json says, and check what must always hold: exit 0, and whole JSON or nothing."""
        cwd = cwd or self.project
        variables = self.environment({"CLAUDE_PLUGIN_ROOT": self.plugin, "CLAUDE_PROJECT_DIR": cwd, **(env or {})})
        command = [shell, "-c", self.hook_command(event, tool)]
        done = subprocess.run(command, input=stdin, env=variables, cwd=cwd, capture_output=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if done.stdout else {}

    def hook(self, event, session="s1", env=None, cwd=None, shell="/bin/sh", **fields):
        payload = {"session_id": session, "cwd": str(cwd or self.project), "hook_event_name": event, **fields}
        reply = self.raw_hook(event, json.dumps(payload).encode(), fields.get("tool_name"), env, cwd, shell)
        assert "internal error" not in reply.get("systemMessage", ""), self.log()[-1500:]
        return reply

    def prompt(self, text, **options):
        """What the model is told for this prompt."""
        return context_of(self.hook("UserPromptSubmit", prompt=text, **options))

    def slash(self, arguments="", **options):
        """The reply to a typed `/singular ARGUMENTS`."""
        command = {"command_name": "singular:singular", "command_args": arguments, "command_source": "plugin"}
        return self.hook("UserPromptExpansion", prompt=f"/singular {arguments}".strip(), **command, **options)

    def add_skill(self, name, description, body="", extra="", root=None):
        return write(Path(root or self.skills) / name / "SKILL.md", skill_text(name, description, body, extra))

    def config(self, **settings):
        """Add top-level keys to config.json, and return all of it."""
        path = self.state / "config.json"
        content = {**(json.loads(path.read_text()) if path.exists() else {}), **settings}
        if settings:
            write(path, content)
        return content

    def log(self):
        path = self.state / "singular.log"
        return path.read_text() if path.is_file() else ""

    def processes(self):
        """The ids of live processes that have this home, detached jobs included (Linux)."""
        found = []
        for path in Path("/proc").glob("[0-9]*/environ"):
            try:
                if f"HOME={self.home}".encode() in path.read_bytes().split(b"\0"):
                    found.append(int(path.parent.name))
            except OSError:
                pass
        return found

    def settle(self, seconds=120):
        """Wait for background jobs."""
        deadline = time.monotonic() + seconds
        while self.processes():
            assert time.monotonic() < deadline, "a background process is still running"
            time.sleep(0.02)

    def close(self):
        for process in self.processes():
            try:
                os.kill(process, 9)
            except OSError:
                pass
        self._no_registry.close()
