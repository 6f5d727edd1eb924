"""Which versions of git will do."""

from __future__ import annotations

import re

OLDEST_GIT = (2, 20)
# The first with `fetch --stdin`. An older one fetches a whole commit, where this one fetches a skill's files.
PARTIAL_FETCH_GIT = (2, 29)


def is_older(reported: str, wanted: tuple[int, int]) -> bool:
    """`reported` is what `git --version` printed. One that states no version is given a try."""
    found = re.search(r"git version ([0-9]{1,9})\.([0-9]{1,9})", reported)
    return bool(found and (int(found[1]), int(found[2])) < wanted)


def or_newer(version: tuple[int, int]) -> str:
    return f"git {version[0]}.{version[1]} or newer"
