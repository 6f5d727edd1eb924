"""What the hooks note about variables, where a later run could not work it out.

Claude Code keeps a project's variable after the file that set it has gone, as on a change of branch. And a project's
SINGULAR_HOME hides the one in the user's shell, with all that its config forbids.
"""

from __future__ import annotations

import os

from singular.state.history import MAX_SESSION_BYTES
from singular.system.cache import short_key
from singular.system.files import append_line, read_bytes, remove_file, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from singular.config.environment import Environment

_HOME_RECORD = "state-folder"


def _read(path: str) -> str:
    try:
        return os.fsdecode(read_bytes(path, MAX_SESSION_BYTES))
    except OSError:
        return ""


def _client_record(default_state_dir: str, process_id: object) -> str:
    return os.path.join(default_state_dir, "cache", "sessions", short_key(f"client {process_id}"))


def _mark(name: str, value: str) -> str:
    return f"ignored:{short_key(f'{name}={value}')}"


def ignored_earlier(default_state_dir: str, variables: Mapping[str, str], names: list[str]) -> list[str]:
    """Those of `names` whose present value was ignored earlier in this run of Claude Code."""
    # Hooks and shell commands are told its process id; a server is its child.
    clients = (variables.get("CLAUDE_PID"), os.getppid())
    marks = "".join(_read(_client_record(default_state_dir, client)) for client in clients)
    return [name for name in names if _mark(name, variables[name]) in marks]


def forget_ignored(environment: Environment) -> bool:
    """For a new run of Claude Code, which may have an earlier one's process id. True if there was a record."""
    path = _client_record(environment.default_state_dir, environment.variables.get("CLAUDE_PID"))
    found = os.path.exists(path)
    remove_file(path)
    return found


def note_ignored(environment: Environment, variables: Mapping[str, str]) -> None:
    """`variables` are as they arrived."""
    path = _client_record(environment.default_state_dir, variables.get("CLAUDE_PID"))
    noted = _read(path)
    marks = [mark for name in environment.from_project.ignored if (mark := _mark(name, variables[name])) not in noted]
    try:
        if marks and variables.get("CLAUDE_PID"):
            append_line(path, "\n" + "\n".join(marks))
    except OSError:
        pass


def _plugin_data_folders(environment: Environment) -> list[str]:
    """Hooks and the server are told theirs. A shell command is not."""
    if folder := environment.variables.get("CLAUDE_PLUGIN_DATA"):
        return [folder] if os.path.isabs(folder) and not environment.in_project(folder) else []
    data = os.path.join(environment.plugins_dir, "data")
    names = os.listdir(data) if os.access(data, os.R_OK) else []
    return [os.path.join(data, name) for name in names if name.startswith("singular-")]


def usual_state_dirs(environment: Environment) -> list[str]:
    """The user's own SINGULAR_HOME in the last session in which no project hid it."""
    return [path for folder in _plugin_data_folders(environment) if (path := _read(os.path.join(folder, _HOME_RECORD)))]


def note_state_dir(environment: Environment) -> None:
    if environment.state_dir_is_ignored or "CLAUDE_PLUGIN_DATA" not in environment.variables:
        return
    own = environment.state_dir if environment.redirected else ""
    for path in (os.path.join(folder, _HOME_RECORD) for folder in _plugin_data_folders(environment)):
        try:
            if own != _read(path):
                write_atomically(path, os.fsencode(own), durable=False)
        except OSError:
            pass
