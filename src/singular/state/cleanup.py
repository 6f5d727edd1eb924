"""Removing Singular's files: git's work folders, and the old state or all of it, by the table in layout.py."""

from __future__ import annotations

import os
import re
import tempfile
import time
import zlib
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress

from singular.config.context import Context
from singular.config.environment import Environment
from singular.state.layout import KEY, LAYOUT
from singular.system.files import (
    TEMPORARY_SUFFIX,
    LockBusyError,
    may_be_running,
    names_in,
    remove_abandoned,
    remove_file,
)
from singular.system.paths import is_within
from singular.system.trees import remove_if_empty, remove_path, remove_tree

_DAY = 86400
_JOB_WAIT_SECONDS = 30
_WORK_PREFIX = "singular-git-"
# Those that Singular makes, each before its parent.
_FOLDERS = sorted({"cache", *(folder for folder, stored in LAYOUT.items() if stored.names)}, reverse=True)


def _matching(folder: str, pattern: str) -> list[str]:
    return [name for name in names_in(folder) if re.fullmatch(pattern, name, re.S)]


def _is_linked(state_dir: str, folder: str) -> bool:
    return any(os.path.islink(os.path.join(state_dir, part)) for part in (folder, os.path.dirname(folder)) if part)


def _is_ours(state_dir: str, folder: str, name: str) -> bool:
    path, check = os.path.join(state_dir, folder, name), LAYOUT[folder].is_ours
    if not check:
        # A name alone proves too little in a folder that a link leads to.
        return not (os.path.isdir(path) or _is_linked(state_dir, folder))
    try:
        return not os.path.islink(path) and check(path)
    except (OSError, zlib.error):
        return False


def owned_paths(state_dir: str, folder: str) -> list[str]:
    names = _matching(os.path.join(state_dir, folder), LAYOUT[folder].names)
    return [os.path.join(state_dir, folder, name) for name in names if _is_ours(state_dir, folder, name)]


def clean_up(context: Context, in_use: Mapping[str, Callable[[Context], Container[str]]]) -> None:
    """Enforce the table's limits, and remove what killed runs left. `in_use` gives, by folder, the names to keep."""
    environment = context.environment
    if environment.doubted_state_dirs:
        return
    sweep_work_folders(environment)
    remove_abandoned(environment.state_dir)
    for folder, (_, _, limit) in LAYOUT.items():
        # With a broken config, there is no telling what is in use.
        if limit and not (context.settings.problems and (limit.grace_days or folder in in_use)):
            prune(environment.state_dir, folder, *limit, needed=in_use[folder](context) if folder in in_use else ())


def prune(
    state_dir: str, folder: str, most: int, days: float = float("inf"), grace_days: float = 0, *, needed: Container[str]
) -> None:
    """Enforce a limit. Files with the same name up to the end of its hash go together, unless that is `needed`."""
    directory = os.path.join(state_dir, folder)
    names: dict[str, list[str]] = {}
    idle: dict[str, float] = {}
    for name in _matching(directory, LAYOUT[folder].names):
        key = re.sub(rf"(?<={KEY})\.[a-z0-9.]+$", "", name)
        if key not in needed and name not in needed:
            with suppress(OSError):
                status = os.lstat(os.path.join(directory, name))
                # An index is read far more often than it is written.
                used = max(status.st_mtime, status.st_atime) if folder == "cache/index" else status.st_mtime
                names.setdefault(key, []).append(name)
                idle[key] = min(idle.get(key, float("inf")), abs(time.time() - used) / _DAY)
    for position, key in enumerate(sorted(idle, key=idle.__getitem__)):
        if idle[key] > days or (position >= most and idle[key] >= grace_days):
            for path in [os.path.join(directory, name) for name in names[key] if _is_ours(state_dir, folder, name)]:
                (remove_tree if os.path.isdir(path) else remove_file)(path)
    if os.path.isdir(directory):
        remove_abandoned(directory)


def purge(context: Context, skill_folders: Iterable[str]) -> list[str]:
    """Remove all of Singular's state, but nothing that holds one of `skill_folders`. Returns the names that stay.

    The default state folder is Singular's own, so all but the user's skills goes. One that was redirected or linked
    may hold anything, and there only what the table recognizes goes.
    """
    state = context.environment.state_dir
    is_shared = context.environment.redirected or os.path.islink(state)
    skills = list(map(os.path.realpath, skill_folders))
    has_locks = not _is_linked(state, "locks")
    with ExitStack() as locks:
        # A background job would write its part of the state again.
        for name in _matching(os.path.join(state, "locks"), "job-.*") if has_locks else ():
            with suppress(LockBusyError):
                locks.enter_context(context.lock(name, wait_seconds=_JOB_WAIT_SECONDS))
        for path in _recognized(state) if is_shared else _all_but_skills(state):
            if os.path.islink(path) or not any(is_within(folder, os.path.realpath(path)) for folder in skills):
                remove_path(path)
    # Last, since Windows cannot remove a lock that is held.
    for path in owned_paths(state, "locks") if has_locks else ():
        remove_path(path)
    for folder in _FOLDERS:
        if not _is_linked(state, folder):
            remove_if_empty(os.path.join(state, folder) if folder else state)
    return names_in(state)


def _recognized(state: str) -> list[str]:
    folders = [os.path.join(state, folder) for folder in _FOLDERS if not _is_linked(state, folder)]
    temporary = rf"\..*{re.escape(TEMPORARY_SUFFIX)}"
    paths = [os.path.join(folder, name) for folder in folders for name in _matching(folder, temporary)]
    return paths + [path for folder in LAYOUT if folder != "locks" for path in owned_paths(state, folder)]


def _all_but_skills(state: str) -> list[str]:
    paths = {name: os.path.join(state, name) for name in names_in(state) if name != "locks"}
    return [path for name, path in paths.items() if name in _FOLDERS or not _holds_skills(path)]


def _holds_skills(path: str) -> bool:
    return any(name.lower() == "skill.md" for _, _, names in os.walk(path) for name in names)


@contextmanager
def work_folder(environment: Environment) -> Iterator[str]:
    """A temporary folder for git, outside the project."""
    folder = tempfile.mkdtemp(prefix=f"{_WORK_PREFIX}{os.getpid()}-", dir=environment.temporary_root())
    try:
        yield folder
    finally:
        remove_tree(folder)


def sweep_work_folders(environment: Environment) -> None:
    """Remove those that killed processes left."""
    root = environment.temporary_root()
    for name in _matching(root, rf"{_WORK_PREFIX}\d+-.*"):
        with suppress(OSError):
            if _is_abandoned(os.lstat(os.path.join(root, name)), int(name.split("-")[2])):
                remove_tree(os.path.join(root, name))


def _is_abandoned(status: os.stat_result, process_id: int) -> bool:
    is_old = abs(time.time() - status.st_mtime) > _DAY
    if not hasattr(os, "getuid"):
        return is_old  # Windows has no harmless way to ask whether a process is running.
    return status.st_uid == os.getuid() and (is_old or not may_be_running(process_id))
