"""The payload: the installed copy of the plugin, `plugin/` in the state folder. `plugin.prev/` is the one before it.

A new copy is written to `plugin.work`, renamed to `plugin.swap` when complete, and exchanged with `plugin`. Each copy
counts its generation in install.json, so after a kill it is plain whether `plugin.swap` is the old one or the new.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from singular.config.context import Context
from singular.setup.plugin_state import MARKETPLACE
from singular.setup.programs import ProgramError, python_command, reported_version
from singular.setup.release import MAX_ARCHIVE_BYTES, Release
from singular.setup.shell_lines import lacks_sh, plugin_without_sh
from singular.skills.plugin_layout import manifest_of
from singular.system.errors import SingularError
from singular.system.files import read_bytes, remove_abandoned, write_atomically
from singular.system.json_files import read_object, read_versioned, write_object
from singular.system.program import ARCHIVE_NAME
from singular.system.trees import remove_path, swap

RECORD_NAME = "install.json"
RECORD_VERSION = 1
_MARKETPLACE_MANIFEST = {
    "name": MARKETPLACE,
    "owner": {"name": "The Singular authors"},
    "description": "The copy of Singular that `singular install` keeps.",
    "plugins": [{"name": "singular", "source": "./"}],
}


def _record_in(folder: str) -> dict[str, Any]:
    """A copy's install.json. A damaged one counts as none, so that installing again can repair the folder."""
    path = os.path.join(folder, RECORD_NAME)
    try:
        found = read_object(path).get("version")
    except SingularError:
        return {}
    return read_versioned(path, RECORD_VERSION) if type(found) is int and found > 0 else {}


def _generation(folder: str) -> int:
    generation = _record_in(folder).get("generation")
    return generation if isinstance(generation, int) else 0


class Payload:
    """The installed copy. Change it only inside `with payload.locked()`."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self.folder = context.environment.state_path("plugin")
        self.archive = os.path.join(self.folder, ARCHIVE_NAME)
        self.launcher = os.path.join(self.folder, "launch.py")
        self.previous, self._work = self.folder + ".prev", self.folder + ".work"
        self._swap, self._spare = self.folder + ".swap", self.folder + ".spare"

    @property
    def version(self) -> str:
        """Its version; empty if there is no copy, or its manifest is damaged."""
        return str(manifest_of(self.folder).get("version", ""))

    @property
    def exists(self) -> bool:
        return os.path.isdir(self.folder) and self._is_ours(self.folder)

    @property
    def source(self) -> str:
        """Where the last `update --from` pointed."""
        return str(_record_in(self.folder).get("source") or "")

    def _python(self) -> str:
        """The Python that the plugin names in place of launch.sh, or "". Once chosen, it stays while it exists."""
        environment, chosen = self._context.environment, str(_record_in(self.folder).get("python") or "")
        if os.path.isfile(chosen):
            return chosen
        return python_command(environment, self.launcher)[0] if lacks_sh(environment) else ""

    def _files(self, release: Release) -> dict[str, bytes]:
        files = {
            **release.files,
            ".claude-plugin/marketplace.json": json.dumps(_MARKETPLACE_MANIFEST, indent=2).encode(),
        }
        python = self._python()
        return {**files, **plugin_without_sh(files, [python, "-I", "-S", self.launcher])} if python else files

    def holds(self, release: Release) -> bool:
        """Whether it has every file of `release`, unchanged."""
        try:
            files = self._files(release).items()
            return all(read_bytes(os.path.join(self.folder, name), MAX_ARCHIVE_BYTES) == data for name, data in files)
        except OSError:
            return False

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._context.lock("install"):
            remove_abandoned(self._context.environment.state_dir)
            self._finish_swap()
            try:
                yield
            finally:
                remove_path(self._work)

    @contextmanager
    def replaced_by(self, release: Release, source: str = "") -> Iterator[None]:
        """Put `release` in place for the block, and undo that if the block fails."""
        source = source or self.source
        if self.holds(release):
            yield
            if source != self.source:
                self._write_record(self.folder, _generation(self.folder), source)
            return
        for folder in (self.folder, self.previous):
            if os.path.lexists(folder) and not self._is_ours(folder):
                raise SingularError(f"{folder} is not Singular's", "move it away, or set SINGULAR_HOME elsewhere")
        self._stage(release, source)
        os.rename(self._work, self._swap)
        try:
            swap(self._swap, self.folder, self._spare)
            try:
                yield
            except BaseException:
                swap(self._swap, self.folder, self._spare)
                raise
        finally:
            self._finish_swap()

    def remove(self) -> None:
        for folder in (self.previous, self.folder):
            if os.path.lexists(folder) and self._is_ours(folder):
                self._discard(folder)

    def _stage(self, release: Release, source: str) -> None:
        remove_path(self._work)
        for name, data in self._files(release).items():
            write_atomically(os.path.join(self._work, name), data, mode=0o755 if name == ARCHIVE_NAME else 0o644)
        self._write_record(self._work, _generation(self.folder) + 1, source)
        command = [sys.executable, "-I", "-S", os.path.join(self._work, "launch.py")]
        try:
            if (reported := reported_version(self._context.environment, command)) != release.version:
                raise ProgramError(f'it calls itself "{reported}", not {release.version}')
        except ProgramError as error:
            raise SingularError(f"{release.origin} does not run here: {error}", "nothing was changed") from error

    def _write_record(self, folder: str, generation: int, source: str) -> None:
        record = {"version": RECORD_VERSION, "generation": generation, "source": source or None}
        python = self._python()
        write_object(os.path.join(folder, RECORD_NAME), {**record, "python": python} if python else record)

    def _finish_swap(self) -> None:
        """Finish a replacement: this run's, or one that was killed."""
        remove_path(self._work)
        if os.path.lexists(self._spare):
            os.rename(self._spare, self._swap if os.path.lexists(self.folder) else self.folder)
        if not os.path.lexists(self._swap):
            return
        if _generation(self._swap) < _generation(self.folder):
            self._discard(self.previous)
            os.rename(self._swap, self.previous)
        else:
            self._discard(self._swap)

    def _discard(self, folder: str) -> None:
        """Remove a copy. It is renamed first, so that a kill leaves no half of it under its own name."""
        remove_path(self._work)
        if os.path.lexists(folder):
            os.rename(folder, self._work)
            remove_path(self._work)

    def _is_ours(self, folder: str) -> bool:
        if not self._context.environment.redirected:
            return True
        return manifest_of(folder).get("name") == "singular" or os.path.exists(os.path.join(folder, ARCHIVE_NAME))
