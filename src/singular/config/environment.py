"""What Singular accepts from its environment.

A project can set variables for every hook and server that starts in it, so a variable may lower privilege but never
raise it, and no path taken from one may lead into the project.
"""

from __future__ import annotations

import os
import sys

from singular.config.project_variables import (
    TEST_OVERRIDES,
    ProjectVariables,
    claude_dir_of,
    read_record,
    variable_files,
)
from singular.system.errors import SingularError
from singular.system.files import names_in
from singular.system.paths import all_checkouts, ancestors, is_within, main_checkout, repository_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

HOME_VARIABLE = "USERPROFILE" if sys.platform == "win32" else "HOME"
# Passes `doubted_state_dirs` to a child. It can only lower privilege.
DOUBTED_VARIABLE = "SINGULAR_DOUBTED_HOMES"


def _account_home() -> str:
    if sys.platform == "win32":
        return os.environ.get("HOMEDRIVE", "") + os.environ.get("HOMEPATH", "")
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_dir
    except KeyError:
        return ""


class Environment:
    """The directories and switches of one run, after the checks on its variables.

    `start_dir` is where the host was started, and `cwd` where it works now. `project_dir` is the repository around
    `start_dir`, or `start_dir` itself. In a linked worktree, `main_checkout` is the checkout that it was made from.
    `test_overrides` holds the variables meant for tests that passed their checks.

    With `under_host`, `variables` lacks what the project's settings set, and `from_project` lists those.
    `doubted_state_dirs` are folders that may be the user's own SINGULAR_HOME, but are not used: what their configs
    forbid still holds, and nothing is pruned.
    """

    def __init__(
        self, variables: Mapping[str, str], cwd: str, start_dir: str | None = None, *, under_host: bool = False
    ) -> None:
        self.variables = variables
        self.cwd = os.path.realpath(cwd)
        self.start_dir = os.path.realpath(start_dir) if start_dir and start_dir != cwd else self.cwd
        self.repository = repository_root(self.start_dir)
        self.main_checkout = main_checkout(self.repository) if self.repository else None
        self.home = variables.get(HOME_VARIABLE) or _account_home()
        self.real_home = os.path.realpath(self.home)
        # A home directory under version control is not a project.
        self.project_dir = self.repository if self.repository and self.repository != self.real_home else self.start_dir
        self._checkouts: list[str] | None = None
        self.from_project = ProjectVariables(self._settings_folders() if under_host else [], variable_files(variables))
        self._check_home()
        self.home = os.path.normpath(self.home)
        self.default_state_dir = os.path.join(self.home, ".claude", "singular")
        if under_host:
            self.variables = self.from_project.screen(variables, self.home, self.default_state_dir)
        self.warnings = [self.from_project.notice] if self.from_project.ignored else []
        moved = self._outside_path("SINGULAR_HOME")
        self.state_dir = moved or self.default_state_dir
        self.redirected = bool(moved) and moved != os.path.realpath(self.default_state_dir)
        # So far, the warnings are those that the user must see even in a hook.
        self.notices = list(self.warnings)
        is_refused = not moved and bool(self.variables.get("SINGULAR_HOME"))
        self.state_dir_is_ignored = is_refused or "SINGULAR_HOME" in self.from_project.ignored
        self.claude_dir = claude_dir_of(self.variables, self.home)
        self.doubted_state_dirs = self._doubted_state_dirs(variables.get("SINGULAR_HOME", ""))
        self.test_overrides = {name: value for name in TEST_OVERRIDES if (value := self._test_override(name))}
        self.skills_dir = self.test_overrides.get("SINGULAR_SKILLS_DIR") or os.path.join(self.claude_dir, "skills")

    @property
    def plugins_dir(self) -> str:
        """Where Claude Code's records of marketplaces and installs are, with the plugins' copies and data."""
        moved = self.variables.get("CLAUDE_CODE_PLUGIN_CACHE_DIR")
        return self.expand(moved, self.start_dir) if moved else os.path.join(self.claude_dir, "plugins")

    def for_children(self) -> dict[str, str]:
        """The variables with which another Singular process finds the same folders, doubted ones included."""
        doubts = {DOUBTED_VARIABLE: "\n".join(self.doubted_state_dirs)} if self.doubted_state_dirs else {}
        return {**self.variables, **doubts}

    def state_dir_records(self) -> list[str]:
        """The files that hold the user's own SINGULAR_HOME, from the last session in which no project hid it."""
        # Hooks and the server are told their plugin's data folder. A shell command is not.
        if folder := self.variables.get("CLAUDE_PLUGIN_DATA"):
            folders = [folder] if os.path.isabs(folder) and not self.in_project(folder) else []
        else:
            data = os.path.join(self.plugins_dir, "data")
            folders = [os.path.join(data, name) for name in names_in(data) if name.startswith("singular-")]
        return [os.path.join(folder, "state-folder") for folder in folders]

    def state_path(self, *parts: str) -> str:
        return os.path.join(self.state_dir, *parts)

    def cache_path(self, *parts: str) -> str:
        return os.path.join(self.state_dir, "cache", *parts)

    def expand(self, path: str, base: str | None = None) -> str:
        """A path as a user typed it, made absolute: `~` is the home, and the rest is relative to `base` or the cwd."""
        if path == "~" or path.startswith(("~/", "~" + os.sep)):
            path = self.home + path[1:]
        return os.path.normpath(os.path.join(base or self.cwd, path))

    def in_project(self, path: str) -> bool:
        """Whether a project controls `path`. The home directory and the file system's root are not projects."""
        real = os.path.realpath(path)
        return any(is_within(real, project) for project in self._project_folders())

    def _outside_path(self, name: str, value: str | None = None) -> str | None:
        """The real path in variable `name`, if it is absolute and neither inside nor above the project."""
        value = value or self.variables.get(name)
        if value and self._is_outside(value):
            return os.path.realpath(value)
        if value:
            self._ignore(name, "an absolute path, neither inside nor above the project")
        return None

    def _ignore(self, name: str, allowed: str) -> None:
        self.warnings.append(f"{name} is ignored: it must be {allowed}")

    def temporary_root(self) -> str:
        """Where work directories go: never inside the project, whose files a child might then read as its config."""
        for name in ("TMPDIR", "TMP", "TEMP"):
            value = self.variables.get(name, "")
            if os.path.isabs(value) and os.path.isdir(value) and not self.in_project(value):
                return os.path.realpath(value)
        return self.home if sys.platform == "win32" else "/tmp"

    def _is_outside(self, path: str) -> bool:
        real = os.path.realpath(path)
        touches = (is_within(project, real) or is_within(real, project) for project in self._project_folders())
        return os.path.isabs(path) and not any(touches)

    def _projects_among(self, *folders: str | None) -> list[str]:
        return [folder for folder in folders if folder and folder not in (self.real_home, os.path.dirname(folder))]

    def _project_folders(self) -> list[str]:
        """The folders that the project controls. Found on demand, since a repository can have many worktrees."""
        if self._checkouts is None:
            others = all_checkouts(self.repository) if self.repository == self.project_dir else []
            self._checkouts = self._projects_among(self.cwd, self.project_dir, *others)
        return self._checkouts

    def _settings_folders(self) -> list[str]:
        starts = [self.start_dir]
        if self.repository and self.main_checkout:
            starts.append(self.main_checkout + self.start_dir[len(self.repository) :])
        return list(dict.fromkeys(folder for start in starts for folder in ancestors(start)))

    def _check_home(self) -> None:
        """Refuse a home that the project set or contains, unless it is the account's own."""
        projects = self._projects_among(self.cwd, self.project_dir, self.main_checkout)
        inside = any(is_within(self.real_home, project) for project in projects)
        setters = self.from_project.files_setting(HOME_VARIABLE, self.home)
        if os.path.isabs(self.home):
            account = os.path.realpath(_account_home() or "/") if inside or setters else self.real_home
            if self.real_home == account or not (inside or any(file.folder != account for file in setters)):
                return
        cause = f"set by {setters[0].path}" if setters else "relative or inside the project"
        raise SingularError(
            f"{HOME_VARIABLE} ({self.home or 'not set'}) is {cause}, so nothing was done",
            f"set {HOME_VARIABLE} in your shell, to an absolute path outside {self.project_dir}",
        )

    def _doubted_state_dirs(self, arrived: str) -> list[str]:
        doubted = self.variables.get(DOUBTED_VARIABLE, "").split("\n")
        if self.state_dir_is_ignored:
            doubted += map(read_record, self.state_dir_records())
            if arrived and self._is_outside(arrived) and not self.from_project.files_setting("SINGULAR_HOME", arrived):
                doubted.append(arrived)
        folders = {os.path.realpath(folder) for folder in doubted if os.path.isabs(folder)}
        return sorted(folder for folder in folders if folder != os.path.realpath(self.state_dir))

    def _test_override(self, name: str) -> str | None:
        value = self.variables.get(name)
        if not value:
            return None
        if name == "SINGULAR_SKILLS_DIR":
            return self._outside_path(name)
        if name == "SINGULAR_GIT_BASE":
            return self._outside_path(name, _local_path(value))
        if name == "SINGULAR_REGISTRY_BASE" and _is_loopback_url(value):
            return value.rstrip("/")
        if name == "SINGULAR_TEST_ALLOW_AUTO" and value == "1":
            return value
        self._ignore(name, "1" if name == "SINGULAR_TEST_ALLOW_AUTO" else "an http or https URL on a loopback host")
        return None


def _local_path(value: str) -> str:
    path = value.removeprefix("file://")
    if path == value or ("%" not in path and sys.platform != "win32"):
        return path
    from urllib.request import url2pathname

    return url2pathname(path)


def _is_loopback_url(url: str) -> bool:
    scheme, _, rest = url.partition("://")
    authority = rest.partition("/")[0]
    host, colon, port = authority.rpartition(":")
    if not colon or not port.isdecimal():
        host = authority
    octets = host.split(".")
    numeric = len(octets) == 4 and octets[0] == "127" and all(o.isdecimal() and int(o[:4]) < 256 for o in octets)
    plain = url.isascii() and url.isprintable() and not set(url) & set(" ?#\\@")
    return scheme in ("http", "https") and plain and (numeric or host in ("localhost", "[::1]"))
