"""The system's sandbox, where there is one: bubblewrap on Linux."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from functools import cache

from singular.config.context import Context
from singular.serving.invoke import keeper
from singular.system.paths import is_within

MAX_OUTPUT_BYTES = 1_000_000
PROBE_SECONDS = 5
# Never the caller's PATH, by which a project could swap the sandbox for a program that confines nothing.
_SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"
_ISOLATION = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--ro-bind", "/", "/"]
# Containers often forbid a new /proc; an empty one hides as much.
_PROC_CHOICES = (["--proc", "/proc"], ["--tmpfs", "/proc"])
# Sockets here lead out of any sandbox, and a read-only mount does not close them: tmux's runs any command.
_SHARED_FOLDERS = ("/run", "/var/run", "/tmp", "/var/tmp")


@cache
def _bubblewrap() -> tuple[list[str], str]:
    """The start of a bubblewrap command that works here, or an empty list and the reason."""
    if sys.platform == "linux":
        program = shutil.which("bwrap", path=_SYSTEM_PATH)
        return _probe(program) if program else ([], "bubblewrap is not installed")
    return [], "Singular has a sandbox on Linux only"


def _probe(program: str) -> tuple[list[str], str]:
    message = ""
    for proc in _PROC_CHOICES:
        command = [program, *_ISOLATION, "--dev", "/dev", *proc]
        no_op = [*command, "/bin/sh", "-c", ":"]
        try:
            done = subprocess.run(no_op, stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=PROBE_SECONDS)
        except OSError as error:
            message = str(error)
            continue
        if not done.returncode:
            return command, ""
        message = done.stderr.decode("utf-8", "replace").strip()
    return [], f"bubblewrap cannot work here ({message})"


def missing_because(context: Context) -> str:
    """Why scripts run with no sandbox, or "". A probe that hangs raises TimeoutExpired, so that no script runs."""
    return _bubblewrap()[1] if context.settings["security.sandboxScripts"] else "security.sandboxScripts is false"


def confined(context: Context, command: list[str], readable: list[str], work: str, *, network: bool) -> list[str]:
    """`command` inside the sandbox, if there is one. `readable` paths stay visible inside hidden ones."""
    if missing_because(context):
        return command
    hidden = _hidden_paths(context)
    resolver = [os.path.realpath("/etc/resolv.conf")] if network else []
    mounts = {path: ["--ro-bind-try", path, path] for path in [*readable, *resolver]}
    mounts |= {path: ["--tmpfs", path] if os.path.isdir(path) else ["--ro-bind", os.devnull, path] for path in hidden}
    mounts[work] = ["--bind", work, work]
    # A mount covers those made before it, so the most specific path goes last.
    words = [word for path in sorted(mounts, key=len) for word in mounts[path]]
    return [*_bubblewrap()[0], *(["--share-net"] if network else []), *words, "--chdir", work, "--", *command]


def _hidden_paths(context: Context) -> list[str]:
    environment = context.environment
    configured = context.settings["security.sandboxRestrictedPaths"]
    restricted = [environment.expand(path, environment.home) for path in configured]
    own = [environment.home, environment.state_dir, environment.claude_dir, environment.temporary_root()]
    agent = environment.variables.get("SSH_AUTH_SOCK", "")
    paths = {os.path.realpath(path) for path in [*own, *restricted, *_SHARED_FOLDERS, agent] if os.path.exists(path)}
    return [path for path in paths if not is_within("/usr/bin", path)]


def describe_enforcement(context: Context) -> list[str]:
    """The restrictions on a skill's script on this machine, one to a line."""
    allowed = context.settings["security.allowScripts"]
    lines = ["Scripts run if their skill sets allowScripts." if allowed else "Scripts are off (security.allowScripts)."]
    try:
        missing = missing_because(context)
    except subprocess.TimeoutExpired:
        return [*lines, f"bubblewrap did not answer in {PROBE_SECONDS} s, so no script can start."]
    if missing:
        lines.append(f"No sandbox: {missing}. allowNetwork: false is not enforced, and the home directory is visible.")
    else:
        lines.append(
            "Sandbox: bubblewrap. allowNetwork: false is enforced; the home directory and "
            "security.sandboxRestrictedPaths are hidden; /tmp is the script's own; all else is read-only."
        )
    lines.append(
        f"A script gets a minimal environment and a temporary directory; output is cut at {MAX_OUTPUT_BYTES:,} bytes."
    )
    return [*lines, describe_limits(sys.platform)]


def describe_limits(platform: str) -> str:
    if platform == "win32":
        return "There are no resource limits. A timeout ends the process tree."
    limits = (
        f"Limits for each process: {keeper.MAX_CPU_SECONDS} s of CPU, files of {keeper.MAX_FILE_BYTES >> 20} MiB, "
        f"{keeper.MAX_OPEN_FILES:,} open files"
    )
    if platform != "linux":
        return f"{limits}. A timeout ends the script's process group."
    return f"{limits}, {keeper.MAX_MEMORY_BYTES >> 30} GiB of memory. A timeout ends the whole process tree."
