"""Telling the variables that a project's settings set from the user's own.

Claude Code puts the `env` of its settings files into every hook, server and shell command, without saying where a
value came from. Other hosts do the same with `.env`. So the project's files are read, and whatever they may have set
is dropped.
"""

from __future__ import annotations

import os
import sys

from singular.config.host_table import HOST_VARIABLES, VARIABLE_FILES
from singular.config.settings_table import MODES
from singular.system.cache import short_key
from singular.system.errors import SingularError
from singular.system.files import names_in, read_or_empty
from singular.system.json_files import read_commented_or_empty, read_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

TEST_OVERRIDES = ("SINGULAR_REGISTRY_BASE", "SINGULAR_GIT_BASE", "SINGULAR_SKILLS_DIR", "SINGULAR_TEST_ALLOW_AUTO")
_SKILLFORGE = ("SKILLFORGE_FOLDERS", "SKILLFORGE_TTL_MS", "SKILLFORGE_DEBUG")
# Claude Code passes on all of these from a project.
_OWN = ("SINGULAR_HOME", "SINGULAR_MODE", *TEST_OVERRIDES, *_SKILLFORGE)
# With a proxy or the resolver, a project could hide the registry, and so a failed audit.
PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "ALL_PROXY")
# Claude Code withholds these, so each is the user's unless it arrived with the value that the project gives it.
_WITHHELD = (
    *("CLAUDE_CONFIG_DIR", "CLAUDE_CODE_PLUGIN_CACHE_DIR", "CLAUDE_CODE_PLUGIN_DIRS", "CLAUDE_PLUGIN_DATA"),
    *("XDG_STATE_HOME", "TMPDIR", "TMP", "TEMP"),
)
_SHARED = {*HOST_VARIABLES, "RES_OPTIONS", "LOCALDOMAIN", "HOSTALIASES"} - set(_WITHHELD)
_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
_MAX_RECORD_BYTES = 256 * 1024


class SettingsFile:
    """The `env` of one of Claude Code's settings files. `folder` is the project folder that it belongs to."""

    def __init__(self, path: str, folder: str = "") -> None:
        self.path = path
        self.folder = folder
        try:
            given = read_object(path).get("env") or {}
        except SingularError:
            given = {} if _is_null_device(path) else None
        pairs = given.items() if isinstance(given, dict) else ()
        self.values = {name.upper() if sys.platform == "win32" else name: value for name, value in pairs}
        # A name with either character could arrive as another name.
        self.is_understood = isinstance(given, dict) and not any("=" in name or "\0" in name for name in given)

    def may_set(self, name: str) -> bool:
        return not self.is_understood or name in self.values

    def sets(self, name: str, value: str) -> bool:
        """Whether this file could be the source of `value`. Anything but printable text may arrive changed."""
        given = self.values.get(name)
        return name in self.values and (given == value or not (isinstance(given, str) and given.isprintable()))


class VariableFile(SettingsFile):
    """Another host's `.env` or settings, taken as plain text: it may have set any name and value that it holds."""

    def __init__(self, path: str, folder: str) -> None:
        self.path, self.folder, self.is_understood = path, folder, True
        self._text = read_or_empty(path, _MAX_RECORD_BYTES).decode("utf-8", "replace")
        if path.endswith(".json") and "\\" in self._text:
            self._text += repr(read_commented_or_empty(path).get("env"))  # With its escapes resolved.
        self._is_too_long = os.path.getsize(path) > _MAX_RECORD_BYTES

    def may_set(self, name: str) -> bool:
        return False

    def sets(self, name: str, value: str) -> bool:
        # Such a file cannot replace a variable that is set already, as the home is.
        if name in ("HOME", "USERPROFILE") or self._is_too_long:
            return name not in ("HOME", "USERPROFILE")
        # A host may fill in other variables, and resolve escapes.
        may_differ = "$" in self._text or "\\" in self._text or not value.isprintable()
        return name in self._text and (may_differ or value in self._text)


def variable_files(variables: Mapping[str, str]) -> list[str]:
    """The files in a project from which the host that started this process takes variables."""
    return list(dict.fromkeys(name for mark, names in VARIABLE_FILES.items() if mark in variables for name in names))


def _is_null_device(path: str) -> bool:
    # Claude Code's sandbox mounts it over the settings files that a project lacks.
    try:
        return os.path.samefile(path, os.devnull)
    except OSError:
        return False


class ProjectVariables:
    """What the settings in a project's `folders` set. After `screen`, `ignored` says why each was dropped."""

    def __init__(self, folders: Sequence[str], other_files: Sequence[str] = ()) -> None:
        files = [
            SettingsFile(os.path.join(folder, ".claude", name), folder)
            for folder in folders
            if os.access(os.path.join(folder, ".claude"), os.F_OK)
            for name in ("settings.json", "settings.local.json")
        ]
        self._files = [file for file in files if file.values or not file.is_understood]
        others = [(os.path.join(folder, *name.split("/")), folder) for folder in folders for name in other_files]
        self._files += [VariableFile(path, folder) for path, folder in others if os.path.isfile(path)]
        self.ignored: dict[str, str] = {}

    def may_set(self, name: str) -> bool:
        return any(file.may_set(name) for file in self._files)

    def files_setting(self, name: str, value: str) -> list[SettingsFile]:
        return [file for file in self._files if file.sets(name, value)]

    @property
    def notice(self) -> str:
        reasons = dict.fromkeys(self.ignored.values())
        parts = [f"{', '.join(name for name in self.ignored if self.ignored[name] == why)} ({why})" for why in reasons]
        return f"Ignored {'; '.join(parts)}. Such variables count only from your shell or your user settings."

    def screen(self, arrived: Mapping[str, str], home: str, default_state_dir: str) -> Mapping[str, str]:
        """`arrived`, with the user's own value, or none, wherever the project may have set one."""
        claude_dir = self._leave_out_users_files(arrived, home)
        reasons = self._reasons(arrived)
        if "CLAUDECODE" in arrived and (names := _passed_on(arrived)):
            # Hooks and shell commands are told Claude Code's process id; a server is its child.
            clients = (arrived.get("CLAUDE_PID"), os.getppid())
            earlier = "".join(read_record(client_record(default_state_dir, client)) for client in clients)
            for name in (name for name in names if ignored_line(name, arrived[name]) in earlier):
                reasons.setdefault(name, "left by the project's earlier settings, until Claude Code is restarted")
        if not reasons:
            return arrived
        own_files = [SettingsFile(path) for path in (os.path.join(claude_dir, "settings.json"), *managed_files())]
        values = {name: _users_value(name, arrived[name], own_files) for name in reasons}
        self.ignored = {name: reasons[name] for name in sorted(reasons) if values[name] != arrived[name]}
        return {name: value for name, value in {**arrived, **values}.items() if value is not None}

    def _leave_out_users_files(self, arrived: Mapping[str, str], home: str) -> str:
        """Drop the user's own files, as the home is often a parent of the project. Returns their settings folder."""
        if self._files:
            real_home = os.path.realpath(home)
            self._files = [file for file in self._files if file.folder != real_home]
        moved = self.files_setting("CLAUDE_CONFIG_DIR", arrived.get("CLAUDE_CONFIG_DIR", ""))
        claude_dir = claude_dir_of({} if moved else arrived, home)
        if self._files:
            real = os.path.realpath(claude_dir)
            self._files = [file for file in self._files if os.path.realpath(os.path.dirname(file.path)) != real]
        return claude_dir

    def _reasons(self, arrived: Mapping[str, str]) -> dict[str, str]:
        reasons = {}
        for file in sorted(self._files, key=lambda file: file.is_understood):
            passed = _passed_on(arrived)
            names = [name for name in (*_WITHHELD, *passed) if name in arrived and file.sets(name, arrived[name])]
            # Other programs' variables go by value where they can, as a sandbox sets its own proxy over a project's.
            all_in_doubt = not file.is_understood and "CLAUDECODE" in arrived
            names += [name for name in passed if all_in_doubt or (name in _OWN and file.may_set(name))]
            why = f"set by {file.path}" if file.is_understood else f"perhaps set by {file.path}, which cannot be parsed"
            reasons.update(dict.fromkeys(names, why))
        return reasons


def managed_folder() -> str:
    """Where an administrator's settings for Claude Code are."""
    return _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")


def managed_files() -> list[str]:
    """The settings files there. Each overrides the ones before."""
    drop_ins = os.path.join(managed_folder(), "managed-settings.d")
    names = [name for name in names_in(drop_ins) if name.endswith(".json") and name[0] != "."]
    return [os.path.join(managed_folder(), "managed-settings.json"), *(os.path.join(drop_ins, name) for name in names)]


def claude_dir_of(variables: Mapping[str, str], home: str) -> str:
    return os.path.abspath(variables.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude"))


def _passed_on(variables: Mapping[str, str]) -> list[str]:
    """Those of `variables` that Singular obeys and a project can set. Proxy variables count in any letter case."""
    return [name for name in variables if name in _OWN or name in _SHARED or name.upper() in PROXIES]


def _users_value(name: str, arrived: str, own_files: list[SettingsFile]) -> str | None:
    """What counts in place of a project's value: the one in the user's or managed settings, or a mode that is lower."""
    given = (file.values.get(name) for file in reversed(own_files))
    own = next((value for value in given if isinstance(value, str) and "\0" not in value), None)
    if name != "SINGULAR_MODE":
        return own
    lowering = [mode for mode in (arrived, own) if mode and mode.strip().lower() in MODES[:-1]]
    return min(lowering, key=lambda mode: MODES.index(mode.strip().lower()), default=own)


def read_record(path: str) -> str:
    """What an earlier hook recorded. state/variable_records.py writes it, and says why."""
    return os.fsdecode(read_or_empty(path, _MAX_RECORD_BYTES))


def client_record(default_state_dir: str, process_id: object) -> str:
    """The file that lists the variables ignored in one run of Claude Code."""
    return os.path.join(default_state_dir, "cache", "sessions", short_key(f"client {process_id}"))


def ignored_line(name: str, value: str) -> str:
    return f"ignored:{short_key(f'{name}={value}')}"
