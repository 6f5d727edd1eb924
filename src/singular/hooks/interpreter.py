"""Remembering the real Python for launch.sh, since a pyenv shim costs eight times the interpreter's own start."""

from __future__ import annotations

import os
import sys

from singular.config.environment import Environment
from singular.system.files import remove_file, write_atomically


def remember_python(environment: Environment) -> None:
    """Never one that a project controls or chose: it would then run in every other project."""
    folder = environment.variables.get("CLAUDE_PLUGIN_DATA") or os.path.join(environment.home, ".claude", "singular")
    if not os.path.isabs(folder) or environment.in_project(folder):
        return
    remove_file(os.path.join(folder, "could-not-start"))
    python = os.path.realpath(sys.executable)
    if environment.in_project(python) or environment.in_project(os.path.dirname(sys.executable)) or "\n" in python:
        return
    if environment.from_project.may_set("PATH"):
        return
    try:
        write_atomically(os.path.join(folder, "python"), os.fsencode(python) + b"\n", durable=False)
    except OSError:
        pass
