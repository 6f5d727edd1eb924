"""A scratch home and project, with the built plugin and an environment made from nothing."""

import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
# The archive runs on this Python, which need not be the one that runs the tests.
PYTHON = os.path.realpath(os.environ.get("SINGULAR_TEST_PYTHON") or sys.executable)
TIMEOUT_SECONDS = 300
# Python and its libraries read these as they start, so only a new process shows their effect.
_START_UP_VARIABLES = ("PYTHON", "SHIV_", "OPENSSL_", "LD_", "LC_", "TZ")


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


def _variables_of(process):
    """A process's environment. It reads as empty during an exec, so that of a running process is read again."""
    folder, deadline = Path("/proc", process), time.monotonic() + 1
    while not (variables := (folder / "environ").read_bytes()):
        state = (folder / "stat").read_bytes().rpartition(b") ")[2][:1]
        if state not in (b"R", b"D") or time.monotonic() > deadline:
            variables = (folder / "environ").read_bytes()
            break
        time.sleep(0.001)
    return variables.split(b"\0")


def skill_text(name, description, body="", extra=""):
    """The text of a SKILL.md. `extra` is further frontmatter, as YAML lines."""
    lines = [f"name: {name}", f"description: {json.dumps(description, ensure_ascii=False)}", *extra.splitlines()]
    return "---\n" + "\n".join(lines) + f"\n---\n\n{body}\n"


def context_of(reply):
    """What a hook's reply gives the model."""
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


class Sandbox:
    """A scratch home and project in which commands and hooks run.

    The registry and git point at stand-ins that hold nothing, until a test sets `env` to its own. With `in_process`,
    commands and hooks run inside the test process wherever that makes no difference; otherwise each starts the archive.
    """

    def __init__(self, root, plugin, in_process=False):
        self.root, self.plugin = Path(root).resolve(), Path(plugin)
        self.archive = self.plugin / "singular.pyz"
        self.in_process, self._built, self._children = in_process, (self.plugin, self.archive), []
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
        """Run a command and check its exit code (None accepts any)."""
        done = self._execute(self.command(*args), stdin.encode(), self.environment(env), cwd or self.project)
        done.stdout, done.stderr = (
            io.TextIOWrapper(io.BytesIO(data), "utf-8").read() for data in (done.stdout, done.stderr)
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
        if self._can_run_in_process(variables) and self._launcher_finds_own_python(shell, variables):
            command = self.command(*re.search(r"hook \w+", command[-1])[0].split())
        done = self._execute(command, stdin, variables, cwd)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout) if done.stdout else {}

    def start(self, *args, stderr, env=None, cwd=None):
        """Start a command that runs beside the test, with pipes for its input and output."""
        command, variables, cwd = self.command(*args), self.environment(env), cwd or self.project
        if self._can_run_in_process(variables):
            from support.in_process import CAN_FORK, Fork

            if CAN_FORK:
                self._children.append(Fork(command, variables, cwd, stderr))
                return self._children[-1]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=stderr, env=variables, cwd=cwd)

    def _execute(self, command, stdin, variables, cwd):
        # A job or a server changes its whole process: its priority, its signal handlers, its threads.
        is_plain = command[:2] == [PYTHON, str(self.archive)] and command[2:3] not in (["job"], ["serve"])
        if not is_plain or not self._can_run_in_process(variables):
            return subprocess.run(
                command, input=stdin, env=variables, cwd=cwd, capture_output=True, timeout=TIMEOUT_SECONDS
            )
        from support.in_process import run_in_process  # The benchmarks use a sandbox without pytest.

        return run_in_process(command, stdin, variables, cwd, self._children)

    def _launcher_finds_own_python(self, shell, variables):
        """Whether launch.sh would do nothing but start the sandbox's own Python."""
        found, remembered = shutil.which("python3", path=variables.get("PATH", "")), self.state / "python"
        is_other = remembered.is_file() and remembered.read_text() != f"{PYTHON}\n"
        return shell == "/bin/sh" and found and os.path.realpath(found) == PYTHON and not is_other

    def _can_run_in_process(self, variables):
        """False with another archive or from a thread, and with variables whose effect needs a new process."""
        return (
            self.in_process
            and (self.plugin, self.archive) == self._built
            and threading.current_thread() is threading.main_thread()
            # A thread that outlives its run must have nowhere to go but the stand-in.
            and "SINGULAR_REGISTRY_BASE" in variables
            and variables.get("LANG") == "C.UTF-8"
            and not any(name.startswith(_START_UP_VARIABLES) for name in variables)
        )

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
        found = {child.pid for child in self._children if child.poll() is None}
        home = f"HOME={self.home}".encode()
        for name in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else ()):
            try:
                if home in _variables_of(name):
                    found.add(int(name))
            except OSError:
                pass
        return sorted(found)

    def settle(self, seconds=120):
        """Wait until every background job has ended."""
        deadline = time.monotonic() + seconds
        # Asking the known children is cheaper than searching all processes.
        while any(child.poll() is None for child in self._children) or self.processes():
            assert time.monotonic() < deadline, "a background process is still running"
            time.sleep(0.005 if self.in_process else 0.02)

    def close(self):
        for child in self._children:
            child.stop()
        for process in self.processes():
            try:
                os.kill(process, 9)
            except OSError:
                pass
        self._no_registry.close()
