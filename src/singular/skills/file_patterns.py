"""Patterns for a project's files, as in a path rule or a skill's `paths`. They read as in a .gitignore."""

from __future__ import annotations

import os

from singular.skills.globs import path_matches
from singular.system.paths import is_within

MAX_PATTERN_CHARS = 200
MAX_ALTERNATIVES = 32


def alternatives(pattern: str) -> list[str]:
    """`*.{ts,tsx}` as `*.ts` and `*.tsx`. A ValueError says why the pattern cannot be used."""
    if not pattern.strip("/. ") or not pattern.isprintable() or len(pattern) > MAX_PATTERN_CHARS:
        raise ValueError(f"a path is one line of 1 to {MAX_PATTERN_CHARS} characters, such as db/**")
    if pattern.startswith("!"):
        raise ValueError("a path cannot start with !, as there are no exceptions")
    first, *groups = pattern.strip().replace("\\", "/").split("{")
    found = [first]
    for group in groups:
        choices, closed, rest = group.partition("}")
        if not closed:
            raise ValueError("a { is not closed, or is inside another")
        found = [start + choice.strip() + rest for start in found for choice in choices.split(",")]
        if len(found) > MAX_ALTERNATIVES:
            raise ValueError(f"its braces give more than the limit of {MAX_ALTERNATIVES} paths")
    return found


def literal_runs(pattern: str) -> list[str]:
    """The pieces between wildcards, all of which a matching path holds."""
    return [run.strip("/") for run in pattern.removeprefix("./").replace("?", "*").split("*") if run.strip("/")]


class ProjectFile:
    """A file at `path`, for patterns that start at `root`."""

    def __init__(self, path: str, root: str) -> None:
        self.path = path
        self._inside = path[len(root) :].lstrip(os.sep).replace(os.sep, "/") if is_within(path, root) else ""

    def matches(self, pattern: str) -> bool:
        """For one of `alternatives`. A folder covers all below it, and a name with no `/` counts at any depth."""
        name = pattern.rstrip("/")
        if (name.startswith("/") or name[1:3] == ":/") and path_matches(f"{name}/**", self.path.replace(os.sep, "/")):
            return True
        from_root = name.removeprefix("./").removeprefix("/") if "/" in name else f"**/{name}"
        return bool(self._inside) and path_matches(f"{from_root}/**", self._inside)
