"""Removing Singular's state, by name. The folder may be one that the user also keeps other things in."""

from __future__ import annotations

import os
from contextlib import ExitStack
from fnmatch import fnmatchcase

from singular.hosts.ledger import LEDGER_NAME
from singular.hosts.trees import remove_if_empty, remove_tree
from singular.hosts.wiring import BACKUPS
from singular.state.context import Context
from singular.state.environment import is_within
from singular.state.files import TEMPORARY_SUFFIX, LockBusyError
from singular.state.log import LOG_NAME

JOB_WAIT_SECONDS = 30

_FILES = ("config.json", LEDGER_NAME, LOG_NAME, f"{LOG_NAME}.1", "python", "could-not-start", f".*{TEMPORARY_SUFFIX}")
# Each folder, with what Singular puts in it. In a redirected state folder, nothing else in it is touched.
_FOLDERS = {
    "cache": ("jobs", "sessions"),
    "locks": ("*",),
    "runtime": ("*-*-*-*-[01]",),
    BACKUPS: ("*",),
}


def purge(context: Context) -> list[str]:
    """Returns the names that stay."""
    state = context.environment.state_dir
    with ExitStack() as locks:
        _wait_for_jobs(context, locks)
        doomed = _ours(context)
        for path in doomed:
            if os.path.dirname(path) != os.path.join(state, "locks") and path != os.path.join(state, "locks"):
                remove_tree(path)
    for path in doomed:
        remove_tree(path)
    for name in _FOLDERS:
        remove_if_empty(os.path.join(state, name))
    remove_if_empty(state)
    return _names(state)


def _wait_for_jobs(context: Context, locks: ExitStack) -> None:
    """A background job would write its part of the state again."""
    for name in _names(context.environment.state_path("locks")):
        if name.startswith("job-"):
            try:
                locks.enter_context(context.lock(name, wait_seconds=JOB_WAIT_SECONDS))
            except LockBusyError:
                pass


def _names(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def _matching(folder: str, patterns: tuple[str, ...]) -> list[str]:
    names = (name for name in _names(folder) if any(fnmatchcase(name, pattern) for pattern in patterns))
    return [os.path.join(folder, name) for name in names]


def _ours(context: Context) -> list[str]:
    environment = context.environment
    paths = [path for path in _matching(environment.state_dir, _FILES) if not os.path.isdir(path)]
    for name, inside in _FOLDERS.items():
        folder = environment.state_path(name)
        paths += _matching(folder, (*inside, f".*{TEMPORARY_SUFFIX}")) if environment.redirected else [folder]
    libraries = (environment.expand(folder["path"], environment.state_dir) for folder in context.settings["folders"])
    skills = [os.path.realpath(folder) for folder in (environment.skills_dir, *libraries)]
    return [path for path in paths if not any(is_within(folder, os.path.realpath(path)) for folder in skills)]
