"""Temporary folders for git, outside the project. Those that a killed process left are removed later."""

from __future__ import annotations

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from singular.config.environment import Environment
from singular.system.files import may_be_running, names_in
from singular.system.trees import remove_tree

_PREFIX = "singular-git-"
_LONGEST_USE_SECONDS = 86400


@contextmanager
def work_folder(environment: Environment) -> Iterator[str]:
    folder = tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-", dir=environment.temporary_root())
    try:
        yield folder
    finally:
        remove_tree(folder)


def sweep_work_folders(environment: Environment) -> None:
    root = environment.temporary_root()
    for name in names_in(root):
        owner = name.removeprefix(_PREFIX).partition("-")[0]
        with suppress(OSError):
            if name.startswith(_PREFIX) and owner.isdecimal() and _is_abandoned(os.path.join(root, name), int(owner)):
                remove_tree(os.path.join(root, name))


def _is_abandoned(folder: str, process_id: int) -> bool:
    status = os.lstat(folder)
    if abs(time.time() - status.st_mtime) > _LONGEST_USE_SECONDS:
        return not hasattr(os, "getuid") or status.st_uid == os.getuid()
    # Windows has no harmless way to ask whether a process is running.
    return hasattr(os, "getuid") and status.st_uid == os.getuid() and not may_be_running(process_id)
