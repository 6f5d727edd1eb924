"""Paths above and below one another."""

from __future__ import annotations

import os


def is_within(path: str, directory: str) -> bool:
    """Whether `path` is `directory` or lies below it. Both must be resolved already."""
    path, directory = os.path.normcase(path), os.path.normcase(directory)
    return path == directory or path.startswith(directory.rstrip(os.sep) + os.sep)


def ancestors(directory: str) -> list[str]:
    """`directory` and its parents, nearest first."""
    found = [directory]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def repository_root(directory: str) -> str | None:
    for candidate in ancestors(directory):
        if os.access(os.path.join(candidate, ".git"), os.F_OK):
            return candidate
    return None
