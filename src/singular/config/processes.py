"""Other programs: finding one outside the project, and ending one with all that it started."""

from __future__ import annotations

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator

from singular.config.environment import HOME_VARIABLE, Environment
from singular.config.project_variables import PROXIES

_WINDOWS = ("SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA")
_INHERITED = ("PATH", "USER", "LOGNAME", "LANG", *PROXIES, *(name.lower() for name in PROXIES))
# Where Claude Code's own installers put it, for shells whose PATH has not caught up.
_USUAL_PLACES = {"claude": (".local/bin", ".claude/local")}
_WINDOWS_ENDINGS = (".exe", ".com", ".cmd", ".bat")
_WINDOWS_PATH_CHARS = 260


def search_path(environment: Environment) -> list[str]:
    """The folders on PATH, less those that a project fills: its own, and any that is relative."""
    folders = environment.variables.get("PATH", os.defpath).split(os.pathsep)
    return [folder for folder in folders if os.path.isabs(folder) and not environment.in_project(folder)]


def path_variables(environment: Environment) -> dict[str, str]:
    """The variables with which a child's own look-ups stay out of the project too."""
    # Resolved, as /proc/self/cwd is another folder in the child. An empty PATH would mean its working directory.
    path = os.pathsep.join(map(os.path.realpath, search_path(environment))) or os.devnull
    return {"PATH": path, **({"NoDefaultCurrentDirectoryInExePath": "1"} if sys.platform == "win32" else {})}


def programs_named(environment: Environment, name: str, folders: Iterable[str]) -> Iterator[str]:
    """Each `name` in `folders`, outside the project. `shutil.which` tries the working directory first on Windows."""
    needs_ending = sys.platform == "win32" and not name.lower().endswith(_WINDOWS_ENDINGS)
    for folder in folders if name == os.path.basename(name) else ():
        for ending in _WINDOWS_ENDINGS if needs_ending else ("",):
            path = os.path.join(folder, name + ending)
            if os.path.isfile(path) and os.access(path, os.X_OK) and not environment.in_project(path):
                yield path


def locate_program(environment: Environment, name: str) -> str | None:
    """The absolute path of `name` on PATH, or else in its usual place; never one that leads into the project."""
    usual = (os.path.join(environment.home, place) for place in _USUAL_PLACES.get(name, ()))
    others = (folder for folder in usual if not environment.in_project(folder))
    return next(programs_named(environment, name, map(os.path.realpath, [*search_path(environment), *others])), None)


def kill_tree(process_id: int) -> None:
    """End a child that was started in a session of its own, and its descendants."""
    try:
        if sys.platform == "win32":
            import ctypes

            # Asked of the system, since a project can set SYSTEMROOT.
            folder = ctypes.create_unicode_buffer(_WINDOWS_PATH_CHARS)
            if ctypes.windll.kernel32.GetSystemDirectoryW(folder, _WINDOWS_PATH_CHARS):
                command = [os.path.join(folder.value, "taskkill.exe"), "/F", "/T", "/PID", str(process_id)]
                subprocess.run(command, capture_output=True, check=False, cwd=folder.value)
        else:
            os.killpg(process_id, signal.SIGKILL)
    except OSError:
        pass


def minimal_environment(environment: Environment) -> dict[str, str]:
    """All that a child inherits: no GIT_*, CA, loader or API key variable."""
    names = _INHERITED + _WINDOWS if sys.platform == "win32" else _INHERITED
    inherited = {name: environment.variables[name] for name in names if name in environment.variables}
    return {**inherited, HOME_VARIABLE: environment.home, "HOME": environment.home}
