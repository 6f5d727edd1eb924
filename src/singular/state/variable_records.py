"""Recording facts about variables that a later run could not work out. config/ reads them.

Claude Code keeps a project's variable after the file that set it has gone, as on a change of branch. And a project's
SINGULAR_HOME hides the one in the user's shell, with all that its config forbids.
"""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.config.project_variables import client_record, ignored_line, read_record
from singular.system.files import append_line, remove_file, write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


def forget_ignored(environment: Environment) -> bool:
    """Remove the record of an earlier run of Claude Code that had this one's process id. True if there was one."""
    path = client_record(environment.default_state_dir, environment.variables.get("CLAUDE_PID"))
    found = os.path.exists(path)
    remove_file(path)
    return found


def note_ignored(environment: Environment, arrived: Mapping[str, str]) -> None:
    """Record the ignored variables, with the values that they `arrived` with."""
    path = client_record(environment.default_state_dir, arrived.get("CLAUDE_PID"))
    noted = read_record(path)
    lines = (ignored_line(name, arrived[name]) for name in environment.from_project.ignored)
    try:
        if arrived.get("CLAUDE_PID") and (new := [line for line in lines if line not in noted]):
            append_line(path, "\n" + "\n".join(new))
    except OSError:
        pass


def note_state_dir(environment: Environment) -> None:
    """Record the user's own SINGULAR_HOME, unless a project hides it."""
    if environment.state_dir_is_ignored or "CLAUDE_PLUGIN_DATA" not in environment.variables:
        return
    own = environment.state_dir if environment.redirected else ""
    for path in environment.state_dir_records():
        try:
            if own != read_record(path):
                write_atomically(path, os.fsencode(own), durable=False)
        except OSError:
            pass
