"""The small process between Singular and a script. It sets the limits, and sees that no descendant outlives the run.

It reads its job from standard input, which then stays open: end of input, whether Singular closed it or was killed,
ends the script. One byte on standard output says that the script's time has begun. It starts for every script, so it
imports nothing of Singular at the top.
"""

from __future__ import annotations

import marshal
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

MAX_CPU_SECONDS = 600
MAX_MEMORY_BYTES = 2 * 1024**3
MAX_FILE_BYTES = 256 * 1024**2
MAX_OPEN_FILES = 1024
MAX_NEW_PROCESSES = 1024
TERM_GRACE_SECONDS = 0.1
_KILL_SECONDS = 5
_CANNOT_START = 126
_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    command, variables, folder = marshal.load(sys.stdin.buffer)
    os.write(1, b".")
    try:
        _limit_resources()
        _adopt_orphans()
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, env=variables, cwd=folder, start_new_session=True)
    except (OSError, ValueError) as error:
        print(f"sandbox error: {error}", file=sys.stderr)
        sys.exit(_CANNOT_START)
    over = threading.Event()

    def wait_for(event: Callable[[], object]) -> None:
        event()
        over.set()

    for event in (child.wait, lambda: os.read(0, 1)):
        threading.Thread(target=wait_for, args=[event], daemon=True).start()
    over.wait()
    code = child.returncode
    _end_tree(child)
    if code is None:
        import shutil

        shutil.rmtree(folder, ignore_errors=True)
    os._exit(1 if code is None else code if code >= 0 else 128 - code)


def _limit_resources() -> None:
    if sys.platform != "win32":
        import resource

        limits = {
            resource.RLIMIT_CPU: MAX_CPU_SECONDS,
            resource.RLIMIT_FSIZE: MAX_FILE_BYTES,
            resource.RLIMIT_NOFILE: MAX_OPEN_FILES,
            resource.RLIMIT_CORE: 0,
        }
        if sys.platform == "linux":
            # Not RLIMIT_AS: Node reserves far more address space than it uses.
            limits[resource.RLIMIT_DATA] = MAX_MEMORY_BYTES
            # The user's threads count towards this limit, and the machine's are an upper bound for those.
            with open("/proc/loadavg", "rb") as file:
                limits[resource.RLIMIT_NPROC] = int(file.read().split()[3].partition(b"/")[2]) + MAX_NEW_PROCESSES
        for kind, wanted in limits.items():
            hard = resource.getrlimit(kind)[1]
            resource.setrlimit(kind, (wanted if hard == resource.RLIM_INFINITY else min(wanted, hard),) * 2)


def _adopt_orphans() -> None:
    """Have Linux hand a daemonized descendant to this process, where `_descendants` finds it."""
    if sys.platform == "linux":
        with suppress(ImportError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _descendants() -> list[int]:
    """The ids of this process's live descendants. Empty where there is no /proc."""
    children: dict[int, list[int]] = {}
    for name in filter(str.isdecimal, os.listdir("/proc") if sys.platform == "linux" else ()):
        with suppress(OSError, ValueError), open(f"/proc/{name}/stat", "rb") as file:
            state, parent = file.read().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                children.setdefault(int(parent), []).append(int(name))
    found = [os.getpid()]
    for process in found:
        found += children.pop(process, [])
    return found[1:]


def _end_tree(child: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        from singular.config.processes import kill_tree

        if child.returncode is None:
            kill_tree(child.pid)
    else:
        started, number = time.monotonic(), int(signal.SIGTERM)
        # A negative id is the script's process group.
        while _send(number, [-child.pid, *_descendants()]) and time.monotonic() - started < _KILL_SECONDS:
            time.sleep(0.01)
            _reap()
            number = signal.SIGKILL if time.monotonic() - started >= TERM_GRACE_SECONDS else 0
        _reap()


def _send(number: int, processes: list[int]) -> bool:
    """Send a signal, and return whether any process received it."""
    reached = False
    for process in processes:
        with suppress(OSError):
            os.kill(process, number)
            reached = True
    return reached


def _reap() -> None:
    if sys.platform != "win32":
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
