"""Globs for names and paths, without `re`, which is slow to import and a hostile glob could stall."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Callable


def _matches(pattern: Sequence[str], items: Sequence[str], star: str, fits: Callable[[str, str], bool]) -> bool:
    at = item = 0
    resume: tuple[int, int] | None = None
    while item < len(items):
        if at < len(pattern) and pattern[at] == star:
            at += 1
            resume = (at, item)
        elif at < len(pattern) and fits(pattern[at], items[item]):
            at, item = at + 1, item + 1
        elif resume:
            at, item = resume = (resume[0], resume[1] + 1)
        else:
            return False
    return all(rest == star for rest in pattern[at:])


def name_matches(pattern: str, name: str) -> bool:
    """Match a name: `*` is any run of characters and `?` any one; letter case counts."""
    if "*" not in pattern and "?" not in pattern:
        return pattern == name
    return _matches(pattern, name, "*", lambda wanted, found: wanted in ("?", found))


def path_matches(pattern: str, path: str) -> bool:
    """As `name_matches` within each part of a `/` path; `**` crosses parts."""
    parts = pattern.split("/")
    for position, part in enumerate(parts):
        if "**" in part and part.strip("*"):
            # `a**b` either stays in one part or spans several.
            before, _, after = part.partition("**")
            after = after.lstrip("*").replace("**", "*")
            head = parts[:position]
            tail = [rest if rest == "**" else rest.replace("**", "*") for rest in parts[position + 1 :]]
            readings = ([f"{before}*{after}"], [f"{before}*", "**", f"*{after}"])
            return any(_matches([*head, *middle, *tail], path.split("/"), "**", name_matches) for middle in readings)
    return _matches(parts, path.split("/"), "**", name_matches)


def blacklist_kind(entry: str) -> str:
    return "path-glob" if "/" in entry else "name-glob" if "*" in entry or "?" in entry else "exact"
