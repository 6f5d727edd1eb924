"""What the user types to run Singular. Messages say `singular`, which is replaced where there is no such command."""

from __future__ import annotations

import os
import sys

from singular.system.files import read_or_empty
from singular.system.program import archive_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.environment import Environment

COMMAND = "singular"
_MAX_SCRIPT_BYTES = 4096


def command_path(environment: Environment) -> str:
    """Where `install` puts the command."""
    return os.path.join(environment.home, ".local", "bin", COMMAND + ".cmd" * (sys.platform == "win32"))


def working_command(environment: Environment) -> str:
    """The shortest words that start Singular in the user's shell."""
    from singular.config.processes import programs_named, search_path

    folders = search_path(environment)
    if _is_singular(next(programs_named(environment, COMMAND, folders), "")):
        return COMMAND
    python = "python3" if next(programs_named(environment, "python3", folders), None) else ""
    if python and os.access(link := command_path(environment), os.X_OK) and _is_singular(link):
        return _typed(environment, link)
    archive = archive_path()
    target = _typed(environment, archive) if archive else "-m singular"
    return f"{(archive and python) or _typed(environment, sys.executable)} {target}"


def _is_singular(program: str) -> bool:
    """Whether it is the archive, pip's script or our batch file. Other programs have the same name."""
    from zipfile import is_zipfile

    script = read_or_empty(program, _MAX_SCRIPT_BYTES)
    return os.path.isfile(program) and (b"singular.entry" in script or b"launch.py" in script or is_zipfile(program))


def _typed(environment: Environment, path: str) -> str:
    if sys.platform == "win32":
        return f'"{path}"' if " " in path else path
    import shlex

    below_home = path.removeprefix(os.path.join(environment.home, ""))
    return "~/" * (below_home != path) + shlex.quote(below_home)


def with_working_command(environment: Environment, text: str) -> str:
    """A message for the user, with each `singular …` in backticks as they can type it."""
    start = f"`{COMMAND} "
    return text.replace(start, f"`{working_command(environment)} ") if start in text else text
