"""Running the programs that set-up depends on: a host's command, git, Python, a copy of Singular."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence

from singular.config.environment import Environment
from singular.config.processes import locate_program, minimal_environment, path_variables, programs_named, search_path
from singular.system.errors import SingularError
from singular.system.paths import is_within
from singular.system.text import one_line

_REASON_CHARS = 400


class ProgramError(SingularError):
    """A program could not start, ran too long or failed. The message is its reason."""


def output_of(
    environment: Environment,
    command: Sequence[str],
    *,
    seconds: float = 30,
    inherit: tuple[str, ...] = (),
    variables: Mapping[str, str] | None = None,
    cwd: str | None = None,
    stdin: bytes = b"",
) -> bytes:
    """What `command` prints. It gets the minimal environment, variables with a prefix in `inherit`, and `variables`."""
    program = command[0] if os.path.isabs(command[0]) else locate_program(environment, command[0])
    if not program:
        raise ProgramError(f"{command[0]} is not on PATH outside this project")
    minimal = {**minimal_environment(environment), **path_variables(environment)}
    inherited = {name: value for name, value in environment.variables.items() if name.startswith(inherit)}
    try:
        done = subprocess.run(
            [program, *command[1:]],
            input=stdin,
            capture_output=True,
            timeout=seconds,
            cwd=cwd or os.path.abspath(os.sep),
            env={**minimal, "TMPDIR": environment.temporary_root(), **inherited, **(variables or {})},
        )
    except subprocess.TimeoutExpired:
        raise ProgramError(f"it timed out after {seconds:g} s") from None
    except OSError as error:
        raise ProgramError(f"{program} could not start: {error.strerror}") from error
    if done.returncode:
        said = one_line((done.stderr.strip() or done.stdout).decode("utf-8", "replace"))
        raise ProgramError(said[-_REASON_CHARS:] or f"it ended with status {done.returncode}")
    return done.stdout


def reported_version(environment: Environment, command: Sequence[str], inherit: str = "") -> str:
    printed = output_of(environment, [*command, "--version"], inherit=(inherit,) if inherit else ())
    return one_line(printed.decode("utf-8", "replace"), 80)


def python_command(environment: Environment, script: str) -> list[str]:
    """The command that runs `script` with a Python that should last: not a virtual environment's, nor the project's.

    A name on PATH is preferred to the file behind it, whose path often holds a version that the next upgrade removes.
    """
    running = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
    folders = search_path(environment)
    named = [path for name in ("python3", "python") for path in programs_named(environment, name, folders)]
    stable = [path for path in named if _is_stable(environment, path)]
    for path in (*(path for path in stable if os.path.realpath(path) == running), running, *stable):
        if not environment.in_project(path) and _is_supported(environment, path):
            return [path, "-I", "-S", script]
    raise SingularError("every Python 3.9 or newer that was found lies inside this project", "run this elsewhere")


def _is_stable(environment: Environment, path: str) -> bool:
    folder = os.path.realpath(os.path.dirname(path))
    virtual = os.path.exists(os.path.join(folder, os.pardir, "pyvenv.cfg"))
    return not (virtual or is_within(folder, os.path.realpath(environment.temporary_root())))


def _is_supported(environment: Environment, python: str) -> bool:
    try:
        answer = output_of(environment, [python, "-I", "-S", "-c", "import sys; print(sys.version_info >= (3, 9))"])
    except ProgramError:
        return False
    return answer.strip() == b"True"
