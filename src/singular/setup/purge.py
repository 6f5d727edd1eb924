"""Removing Singular's state, and nothing else.

The default state folder is Singular's own, so all but the user's skills goes. One that was redirected or linked may
hold anything, and there only what Singular can tell that it wrote goes.
"""

from __future__ import annotations

import os
from contextlib import ExitStack
from fnmatch import fnmatchcase

from singular.config.context import Context
from singular.library.folder_roots import folder_path
from singular.remote.catalogue.remote_index import PUBLIC, SOURCES, STATE
from singular.remote.dropped import DROPPED
from singular.setup.ledger import LEDGER_NAME
from singular.setup.wiring import BACKUPS
from singular.state.layout import OWNED, owned_paths
from singular.system.files import TEMPORARY_SUFFIX, LockBusyError
from singular.system.log import LOG_NAME
from singular.system.paths import is_within
from singular.system.trees import remove_if_empty, remove_path

JOB_WAIT_SECONDS = 30

_KEY = "[0-9a-f]" * 16
_FILES = (
    *("config.json", "pins.json", "installed.json", LEDGER_NAME, "python", "could-not-start"),
    *(LOG_NAME, f"{LOG_NAME}.1", "usage.json", "usage.log", "usage.log.folding"),
    *("install-journal.json", ".auto-mode-warned"),
)
_IN_FOLDERS = (
    *(f"cache/catalogue/{name}" for name in (PUBLIC, SOURCES, STATE, DROPPED)),
    f"{BACKUPS}/{_KEY}-*",
)
# Those below the state folder, the deepest first.
_FOLDERS = sorted({*OWNED, *(pattern.rpartition("/")[0] for pattern in _IN_FOLDERS), "cache"}, reverse=True)
_LOCKS = "locks"


def purge(context: Context) -> list[str]:
    """Returns the names that stay."""
    state = context.environment.state_dir
    shared = context.environment.redirected or os.path.islink(state)
    libraries = [folder_path(context, folder["path"]) for folder in context.settings["folders"]]
    skills = [os.path.realpath(folder) for folder in (context.environment.skills_dir, *libraries)]
    with ExitStack() as locks:
        _wait_for_jobs(context, locks)
        for path in _written_by_singular(state) if shared else _all_but_skills(state):
            if os.path.islink(path) or not any(is_within(folder, os.path.realpath(path)) for folder in skills):
                remove_path(path)
    # Last, since Windows cannot remove a lock that is held. Locks are empty files.
    for path in _matching(state, f"{_LOCKS}/*"):
        if os.path.isfile(path) and not os.path.getsize(path):
            remove_path(path)
    for pattern in (*_FOLDERS, _LOCKS):
        for folder in _matching(state, pattern):
            remove_if_empty(folder)
    remove_if_empty(state)
    return _names(state)


def _wait_for_jobs(context: Context, locks: ExitStack) -> None:
    """A background job would write its part of the state again."""
    for path in _matching(context.environment.state_dir, f"{_LOCKS}/job-*"):
        try:
            locks.enter_context(context.lock(os.path.basename(path), wait_seconds=JOB_WAIT_SECONDS))
        except LockBusyError:
            pass


def _names(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def _matching(state: str, pattern: str) -> list[str]:
    """Like `glob`, but it follows no link below `state`, and `state` is no pattern."""
    paths = [state]
    for part in pattern.split("/"):
        folders = (path for path in paths if path == state or not os.path.islink(path))
        paths = [os.path.join(folder, name) for folder in folders for name in _names(folder) if fnmatchcase(name, part)]
    return paths


def _written_by_singular(state: str) -> list[str]:
    files = [path for name in _FILES for path in _matching(state, name) if not os.path.isdir(path)]
    files += [path for folder in OWNED for path in owned_paths(state, folder)]
    patterns = (*_IN_FOLDERS, f".*{TEMPORARY_SUFFIX}", *(f"{folder}/.*{TEMPORARY_SUFFIX}" for folder in _FOLDERS))
    return files + [path for pattern in patterns for path in _matching(state, pattern)]


def _all_but_skills(state: str) -> list[str]:
    paths = {name: os.path.join(state, name) for name in _names(state) if name != _LOCKS}
    return [path for name, path in paths.items() if name in _FOLDERS or not _holds_skills(path)]


def _holds_skills(path: str) -> bool:
    return any(name.lower() == "skill.md" for _, _, names in os.walk(path) for name in names)
