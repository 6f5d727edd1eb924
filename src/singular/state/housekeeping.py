"""Keeping the state directory bounded."""

from __future__ import annotations

import os
import time

from singular.state.context import Context
from singular.state.files import remove_abandoned, remove_file
from singular.state.usage_totals import fold_events

MAX_AGE_DAYS = 30
# folder in cache/: the most entries kept
MAX_ENTRIES = {"sessions": 500, "projects": 200, "index": 100}


def tidy_state(context: Context) -> None:
    remove_abandoned(context.environment.state_dir)
    for name, most in MAX_ENTRIES.items():
        folder = context.environment.cache_path(name)
        if os.path.isdir(folder):
            remove_abandoned(folder)
            _prune(folder, most)
    fold_events(context)


def _prune(folder: str, most: int) -> None:
    """Remove the entries used longest ago. Files that share a name up to its first dot are one entry."""
    paths: dict[str, list[str]] = {}
    last_used: dict[str, float] = {}
    for entry in os.scandir(folder):
        key = entry.name.partition(".")[0]
        try:
            status = entry.stat()
        except OSError:
            continue
        if key:
            paths.setdefault(key, []).append(entry.path)
            last_used[key] = max(last_used.get(key, 0), status.st_mtime, status.st_atime)
    oldest = time.time() - MAX_AGE_DAYS * 86400
    for position, key in enumerate(sorted(last_used, key=lambda key: -last_used[key])):
        if position >= most or last_used[key] < oldest:
            for path in paths[key]:
                remove_file(path)
