"""The `singular` command: a link in ~/.local/bin to the installed archive. No shell file is edited."""

from __future__ import annotations

import os
import sys

from singular.config.environment import Environment
from singular.config.own_command import COMMAND, command_path, working_command
from singular.config.processes import locate_program
from singular.setup.host_files.ledger import Ledger
from singular.setup.payload import Payload
from singular.system.errors import describe_os_error
from singular.system.files import read_or_empty, write_atomically
from singular.system.paths import ancestors
from singular.system.trees import remove_if_empty


def _batch_line(payload: Payload) -> bytes:
    """How the file that stands for the link on Windows ends."""
    return f' -I -S "{payload.launcher}" %*\r\n'.encode()


def _is_ours(path: str, payload: Payload) -> bool:
    if sys.platform == "win32":
        return read_or_empty(path, 4096).endswith(_batch_line(payload))
    return os.path.islink(path) and os.path.realpath(path) == os.path.realpath(payload.archive)


def has_command(environment: Environment, payload: Payload) -> bool:
    return _is_ours(command_path(environment), payload)


def provide_command(environment: Environment, payload: Payload, ledger: Ledger) -> str:
    """Make the command, unless there is one. Returns what the user should know, or ""."""
    path, made = command_path(environment), ""
    if not os.path.lexists(path) and not locate_program(environment, COMMAND):
        try:
            ledger.note_command_folders(sum(not os.path.exists(folder) for folder in ancestors(path)[1:]))
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if sys.platform == "win32":
                write_atomically(path, f'@"{sys.executable}"'.encode() + _batch_line(payload))
            else:
                os.symlink(payload.archive, path)
            made = f"Made the command {path}."
        except OSError as error:
            made = f"No command was made ({describe_os_error(error)})."
    elif not _is_ours(path, payload) and not locate_program(environment, COMMAND):
        made = f"No command was made, as {path} is something else."
    if (command := working_command(environment)) == COMMAND:
        return made
    cause = f"{os.path.dirname(path)} is not on your PATH, so r" if _is_ours(path, payload) else "R"
    return f"{made} {cause}un Singular as `{command}`.".lstrip()


def remove_command(environment: Environment, payload: Payload, ledger: Ledger) -> None:
    if _is_ours(path := command_path(environment), payload):
        os.unlink(path)
        for folder in ancestors(path)[1 : 1 + ledger.command_folders]:
            remove_if_empty(folder)
    ledger.note_command_folders(0)
