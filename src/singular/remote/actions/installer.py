"""Changing an installed skill, its record and its lock entry as one step.

A journal is written first. After a kill, the next run finishes the step if the folder had been swapped, and otherwise
takes it back.
"""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from singular.config.context import Context
from singular.config.project_links import ProjectLinkError
from singular.remote.installed.installs import (
    PROJECT,
    Install,
    differences,
    install_from,
    read_installs,
    record_install,
)
from singular.remote.installed.lock_file import ProjectLock, lock_beside
from singular.system.errors import SingularError
from singular.system.files import remove_abandoned, remove_file
from singular.system.json_files import read_versioned, write_object
from singular.system.trees import remove_tree, swap
from singular.trust.inspection import unwritable
from singular.trust.tree import EXECUTABLE, File

JOURNAL_FILE = "install-journal.json"
JOURNAL_VERSION = 1
STAGE_NAME = ".singular-stage"


@contextmanager
def installing(context: Context, *, wait_seconds: float = 120) -> Iterator[Installer]:
    """Whatever is decided about a folder has to be checked inside this block."""
    with context.lock("install", wait_seconds=wait_seconds):
        installer = Installer(context)
        installer.recover()
        yield installer


def recover_if_interrupted(context: Context) -> None:
    if os.path.exists(context.environment.state_path(JOURNAL_FILE)):
        with installing(context):
            pass


class Installer:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._journal = context.environment.state_path(JOURNAL_FILE)

    def put(self, install: Install, files: Sequence[File], lock: ProjectLock | None = None) -> None:
        if findings := unwritable(files):
            raise SingularError(f"refused {install.record.reference}: {findings[0]}")
        self._change(install.folder, install, files, lock)

    def remove(self, folder: str, lock: ProjectLock | None = None) -> None:
        self._change(folder, None, [], lock)

    def back_up(self, folder: str) -> str:
        """Where the copy is. Backups are the user's to delete."""
        name = f"{os.path.basename(folder)}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        backup = self._context.environment.state_path("backups", name)
        try:
            shutil.copytree(folder, backup, symlinks=True)
        except OSError:
            remove_tree(backup)
            raise SingularError(f"{folder} could not be backed up, so it was left alone", "move it yourself") from None
        return backup

    def recover(self) -> None:
        journal = read_versioned(self._journal, JOURNAL_VERSION)
        if "folder" not in journal:
            return
        folder, stage, entry = journal["folder"], journal["stage"], journal["install"]
        install = install_from(folder, entry["scope"], entry) if entry else None
        known = install or self._recorded(folder)
        if self._is_redirected(stage, folder, in_project=bool(journal["root"] or (known and known.scope == PROJECT))):
            remove_file(self._journal)
            return
        if install:  # A removal makes no spare, so any that is there came with the project.
            _restore_spare(stage, folder)
        if _is_in_place(install, stage, journal["inode"]) if install else not os.path.lexists(folder):
            is_there = journal["root"] and os.path.isdir(journal["root"])
            self._record(folder, install, ProjectLock(self._context.environment, journal["root"]) if is_there else None)
        self._clear(stage)

    def _change(self, folder: str, install: Install | None, files: Sequence[File], lock: ProjectLock | None) -> None:
        before = self._recorded(folder)
        if lock or any(one.scope == PROJECT for one in (install, before) if one):
            lock_beside(self._context.environment, folder).require_contained()
        stage = _stage_for(os.path.dirname(folder))
        new, spare = os.path.join(stage, "new"), os.path.join(stage, "spare")
        journal = {"version": JOURNAL_VERSION, "folder": folder, "stage": stage, "root": lock and lock.root}
        swapped = False
        _clear_stage(stage)
        if os.path.lexists(stage):
            raise SingularError(f"{stage} is in the way, and could not be removed", "remove it yourself")
        try:
            os.makedirs(new if install else stage)
            write_object(self._journal, {**journal, "install": install and install.as_json(), "inode": _inode(new)})
            if install:
                _write_files(new, files, install)
            if install or os.path.lexists(folder):
                swap(new, folder, spare)
                swapped = True
            self._record(folder, install, lock)
        except (OSError, SingularError):
            # A swap in three moves has taken place even if its last move failed.
            if swapped or (os.path.lexists(spare) and os.path.lexists(folder)):
                swap(new, folder, spare)
                if self._recorded(folder) != before:
                    record_install(self._context, folder, before)
            _restore_spare(stage, folder)
            self._clear(stage)
            raise
        except KeyboardInterrupt:
            self.recover()
            raise
        self._clear(stage)

    def _is_redirected(self, stage: str, folder: str, *, in_project: bool) -> bool:
        """A checkout since the kill can have put links on the journal's paths. The stage's was real at the time."""
        try:
            if in_project:
                lock_beside(self._context.environment, folder).require_contained()
        except ProjectLinkError:
            return True
        return os.path.realpath(os.path.dirname(stage)) != os.path.dirname(stage)

    def _recorded(self, folder: str) -> Install | None:
        return next((one for one in read_installs(self._context) if one.folder == folder), None)

    def _record(self, folder: str, install: Install | None, lock: ProjectLock | None) -> None:
        record_install(self._context, folder, install)
        if lock:
            lock.put(os.path.basename(folder), install)

    def _clear(self, stage: str) -> None:
        _clear_stage(stage)
        remove_file(self._journal)
        remove_abandoned(self._context.environment.state_dir)


def _inode(path: str) -> int:
    return os.lstat(path).st_ino if os.path.lexists(path) else 0


def _is_in_place(install: Install, stage: str, staged_inode: int) -> bool:
    """The inode tells even after an edit. The content tells where a move or a new mount changes inodes."""
    if not os.path.lexists(install.folder) or _inode(os.path.join(stage, "new")) == staged_inode:
        return False
    return _inode(install.folder) == staged_inode or not differences(install)


def _stage_for(skills_dir: str) -> str:
    """Beside the skills folder, where no host looks; inside it only if that is another file system."""
    real = os.path.realpath(skills_dir)
    os.makedirs(real, exist_ok=True)
    parent = os.path.dirname(real)
    beside = os.access(parent, os.W_OK) and os.stat(parent).st_dev == os.stat(real).st_dev
    return os.path.join(parent if beside else real, STAGE_NAME)


def _clear_stage(stage: str) -> None:
    remove_file(stage)  # A repository may have put a link here.
    remove_tree(stage)


def _restore_spare(stage: str, folder: str) -> None:
    """Where folders cannot be exchanged, there is a moment with neither in place."""
    spare = os.path.join(stage, "spare")
    if os.path.lexists(spare) and not os.path.lexists(folder) and not os.path.islink(stage):
        os.rename(spare, folder)


def _write_files(folder: str, files: Sequence[File], install: Install) -> None:
    for file in files:
        path = os.path.join(folder, *file.path.split("/"))
        os.makedirs(os.path.dirname(path), exist_ok=True)
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
        with open(os.open(path, flags, 0o777 if file.mode == EXECUTABLE else 0o666), "wb") as stream:
            stream.write(file.data)
    if changed := differences(install._replace(folder=folder)):
        raise SingularError(f"the copy of {install.name} differs from what was inspected, at {changed[0][0]}")
