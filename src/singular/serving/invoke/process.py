"""Running an approved script: its interpreter, environment, working directory, output and time."""

from __future__ import annotations

import marshal
import os
import subprocess
import sys
import tempfile
import time
from threading import Event, Thread
from typing import IO

import singular
from singular.config.context import Context
from singular.config.environment import Environment
from singular.config.processes import locate_program, minimal_environment, path_variables, programs_named
from singular.serving.invoke.plan import Script
from singular.serving.invoke.sandbox import MAX_OUTPUT_BYTES, confined
from singular.system.errors import SingularError
from singular.system.program import archive_path

# Linux refuses a variable of 128 KiB, name included.
MAX_INPUT_BYTES = 131_000
SCRIPT_PATH = "/usr/bin:/bin"
_POLL_SECONDS = 0.02
_LAST_OUTPUT_SECONDS = 1.0
_START_KEEPER = "import sys; sys.path.append(sys.argv[1]); from singular.serving.invoke.keeper import main; main()"


class _Capture(Thread):
    """Keeps the start of a stream and reads past the rest, so that the script is never left waiting to write."""

    def __init__(self, stream: IO[bytes] | None, skipped_bytes: int = 0) -> None:
        super().__init__(daemon=True)
        assert stream
        self._stream = stream
        self._skipped_bytes = skipped_bytes
        self._kept = bytearray()
        self.began = float("inf")
        self.start()

    def run(self) -> None:
        with self._stream:
            self._stream.read(self._skipped_bytes)
            self.began = time.monotonic()
            while chunk := self._stream.read(65536):
                self._kept += chunk[: MAX_OUTPUT_BYTES - len(self._kept)]

    def text(self) -> str:
        self.join(_LAST_OUTPUT_SECONDS)
        return bytes(self._kept).decode("utf-8", "replace")


def run_script(context: Context, script: Script, text: str, timeout_ms: float, stop: Event) -> tuple[str, str]:
    """Return the output and the error, once the script and all its children have ended. A timeout of 0 is no limit."""
    environment = context.environment
    try:
        variables = _variables(environment, text)
        program, needed = _interpreter(environment, script.interpreter)
        with tempfile.TemporaryDirectory(prefix="singular-", dir=environment.temporary_root()) as folder:
            work = os.path.realpath(folder)
            readable = [script.folder, os.path.dirname(script.path), needed]
            command = confined(context, [program, script.path], readable, work, network=script.allow_network)
            return _supervise(environment, marshal.dumps((command, variables, work)), timeout_ms, stop)
    except (OSError, SingularError, subprocess.TimeoutExpired) as error:
        return "", f"sandbox error: {error}"


def _variables(environment: Environment, text: str) -> dict[str, str] | dict[bytes, bytes]:
    data = text.encode("utf-8", "replace")
    if len(data) > MAX_INPUT_BYTES:
        raise SingularError(f"the input is longer than the limit of {MAX_INPUT_BYTES:,} bytes for a script")
    if b"\0" in data:
        raise SingularError("the input holds a NUL character, which a script cannot be given")
    if sys.platform != "win32":
        return {b"PATH": SCRIPT_PATH.encode(), b"SKILLFORGE_INPUT": data}
    system_root = environment.variables.get("SYSTEMROOT", "")
    return {**path_variables(environment), "SYSTEMROOT": system_root, "SKILLFORGE_INPUT": text}


def _interpreter(environment: Environment, name: str) -> tuple[str, str]:
    """The program, and the path that a sandbox must leave visible for it."""
    system_folders = SCRIPT_PATH.split(":") if sys.platform != "win32" else []
    if found := next(programs_named(environment, name, system_folders), None):
        return found, os.path.dirname(os.path.realpath(found))
    if name == "python3":
        return os.path.realpath(sys.executable), os.path.realpath(sys.base_prefix)
    if found := locate_program(environment, name):
        return os.path.realpath(found), os.path.realpath(found)
    raise SingularError(f"{name} is not installed, or only inside the project")


def _supervise(environment: Environment, job: bytes, timeout_ms: float, stop: Event) -> tuple[str, str]:
    archive = archive_path()
    source = os.path.join(archive, "site-packages") if archive else os.path.dirname(singular.__path__[0])
    keeper = subprocess.Popen(
        [sys.executable, "-I", "-S", "-B", "-c", _START_KEEPER, source],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=minimal_environment(environment),
        cwd=os.path.abspath(os.sep),
        start_new_session=True,
    )
    assert keeper.stdin
    output, errors = _Capture(keeper.stdout, skipped_bytes=1), _Capture(keeper.stderr)
    try:
        with keeper.stdin:
            keeper.stdin.write(job)
            while output.is_alive() and keeper.poll() is None:
                if stop.is_set():
                    return "", "cancelled"
                if timeout_ms and time.monotonic() - output.began >= timeout_ms / 1000:
                    return "", "timeout"
                output.join(_POLL_SECONDS)
    finally:
        keeper.wait()
    return output.text(), (errors.text() or f"exit code {keeper.returncode}") if keeper.returncode else ""
