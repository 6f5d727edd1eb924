"""The record of what `install` has written into other programs' files."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from singular.config.environment import Environment
from singular.hosts import all_hosts
from singular.setup.host_files.targets import Target
from singular.system.cache import short_key
from singular.system.errors import SingularError
from singular.system.files import remove_file
from singular.system.json_files import read_versioned, write_object

LEDGER_VERSION = 1


class Made(NamedTuple):
    """What was created for an entry: how many tables for each slot, and how many of the file and its folders."""

    containers: tuple[int, ...] = ()
    paths: int = 0


class Ledger:
    """hosts.json: the files that hold Singular's entries, and the `claude_dirs` in which the payload is registered.

    `command_folders` counts the folders that were made for the `singular` command.

    A file's text cannot tell whether an empty table, the file or its folder was there before the entry. An entry is
    noted before it is written and forgotten after it is removed, so a kill loses track of none.
    """

    def __init__(self, environment: Environment) -> None:
        self._path = environment.state_path("hosts.json")
        self._record = read_versioned(self._path, LEDGER_VERSION)
        self._files: dict[str, Any] = self._record.setdefault("files", {})
        self.claude_dirs: list[str] = self._record.setdefault("claudeDirs", [])
        try:
            for path in self._files.keys():  # noqa: SIM118 - a list must fail here
                self.made_for(path)
            self.claude_dirs[:] = map(os.fspath, self.claude_dirs)
            self.command_folders = int(self._record.get("commandFolders", 0))
        except (TypeError, KeyError, ValueError, AttributeError):
            raise SingularError(f"{self._path} is not as Singular wrote it", "fix the file or remove it") from None

    def targets(self) -> list[Target]:
        return [
            Target(host, path, bool(noted.get("hooks")))
            for path, noted in self._files.items()
            for host in all_hosts()
            if host.name == noted.get("host")
        ]

    def made_for(self, path: str) -> Made:
        noted = self._files.get(path, {"madeContainers": [], "madePaths": 0})
        return Made(tuple(map(int, noted["madeContainers"])), int(noted["madePaths"]))

    def is_edited(self, target: Target, text: str) -> bool:
        """Whether a file that is all Singular's is no longer as it was written."""
        return target.is_all_ours and self._files.get(target.path, {}).get("written") != short_key(text)

    def note(self, target: Target, made: Made, text: str) -> None:
        self._files[target.path] = {
            "host": target.host.name,
            "hooks": target.is_hooks_file,
            "madeContainers": list(made.containers),
            "madePaths": made.paths,
            **({"written": short_key(text)} if target.is_all_ours else {}),
        }
        self._save()

    def forget(self, target: Target) -> None:
        if self._files.pop(target.path, None):
            self._save()

    def note_claude_dir(self, folder: str, *, registered: bool) -> None:
        if registered != (folder in self.claude_dirs):
            (self.claude_dirs.append if registered else self.claude_dirs.remove)(folder)
            self._save()

    def note_command_folders(self, count: int) -> None:
        if count != self.command_folders:
            self.command_folders = self._record["commandFolders"] = count
            self._save()

    def _save(self) -> None:
        if self._files or self.claude_dirs or self.command_folders:
            write_object(self._path, self._record)
        else:
            remove_file(self._path)
