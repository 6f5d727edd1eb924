"""Reading what earlier hooks recorded about variables. state/variable_records.py writes it, and says why."""

from __future__ import annotations

import os

from singular.system.cache import short_key
from singular.system.files import names_in, read_or_empty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

_MAX_RECORD_BYTES = 256 * 1024


def read_record(path: str) -> str:
    return os.fsdecode(read_or_empty(path, _MAX_RECORD_BYTES))


def client_record(default_state_dir: str, process_id: object) -> str:
    """The file that lists the variables ignored in one run of Claude Code."""
    return os.path.join(default_state_dir, "cache", "sessions", short_key(f"client {process_id}"))


def ignored_line(name: str, value: str) -> str:
    return f"ignored:{short_key(f'{name}={value}')}"


def ignored_earlier(default_state_dir: str, variables: Mapping[str, str], names: list[str]) -> list[str]:
    """Those of `names` whose present value was ignored earlier in this run of Claude Code."""
    # Hooks and shell commands are told its process id; a server is its child.
    clients = (variables.get("CLAUDE_PID"), os.getppid())
    lines = "".join(read_record(client_record(default_state_dir, client)) for client in clients)
    return [name for name in names if ignored_line(name, variables[name]) in lines]


def state_dir_records(variables: Mapping[str, str], plugins_dir: str, in_project: Callable[[str], bool]) -> list[str]:
    """The files that hold the user's own SINGULAR_HOME, from the last session in which no project hid it."""
    # Hooks and the server are told their plugin's data folder. A shell command is not.
    if folder := variables.get("CLAUDE_PLUGIN_DATA"):
        folders = [folder] if os.path.isabs(folder) and not in_project(folder) else []
    else:
        data = os.path.join(plugins_dir, "data")
        folders = [os.path.join(data, name) for name in names_in(data) if name.startswith("singular-")]
    return [os.path.join(folder, "state-folder") for folder in folders]
