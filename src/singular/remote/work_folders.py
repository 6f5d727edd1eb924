"""Folders for git to work in: outside the project, and swept up after a process that was killed."""

from __future__ import annotations

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

from singular.state.environment import Environment
from singular.state.files import Lock, LockBusyError

_PREFIX = "singular-git-"
_IN_USE = "in-use"
# A folder is made a moment before its lock is taken.
_GRACE_SECONDS = 60


def remove_tree(path: str) -> None:
    """Remove a folder of ours, read-only files included, as far as that can be done."""
    shutil.rmtree(path, ignore_errors=True)
    if os.path.isdir(path) and not os.path.islink(path):
        for folder, _, names in os.walk(path):
            for entry in (folder, *(os.path.join(folder, name) for name in names)):
                try:
                    if not os.path.islink(entry):
                        os.chmod(entry, stat.S_IRWXU)
                except OSError:
                    pass
        shutil.rmtree(path, ignore_errors=True)


@contextmanager
def work_folder(environment: Environment) -> Iterator[str]:
    sweep_work_folders(environment)
    folder = tempfile.mkdtemp(prefix=_PREFIX, dir=environment.temporary_root())
    try:
        with Lock(os.path.join(folder, _IN_USE)):
            work = os.path.join(folder, "work")
            os.mkdir(work)
            try:
                yield work
            finally:
                remove_tree(work)
    finally:
        remove_tree(folder)


def sweep_work_folders(environment: Environment) -> None:
    root = environment.temporary_root()
    for name in os.listdir(root) if os.access(root, os.R_OK) else ():
        if name.startswith(_PREFIX):
            try:
                _remove_if_abandoned(os.path.join(root, name))
            except (OSError, LockBusyError):
                pass


def _remove_if_abandoned(folder: str) -> None:
    status = os.lstat(folder)
    own = not hasattr(os, "getuid") or status.st_uid == os.getuid()
    was_used = os.path.isdir(os.path.join(folder, "work"))
    if own and stat.S_ISDIR(status.st_mode) and (was_used or abs(time.time() - status.st_mtime) > _GRACE_SECONDS):
        with Lock(os.path.join(folder, _IN_USE), wait_seconds=0):
            pass
        remove_tree(folder)
