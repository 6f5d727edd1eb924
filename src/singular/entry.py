"""The first word picks the door, so that a hook never pays for importing the other two."""

from __future__ import annotations

import sys


def main() -> None:
    words = sys.argv[1:]
    door = words[0] if words else ""
    if door == "hook":
        from singular.hooks.main import main as run
    elif door == "job":
        from singular.hooks.jobs import main as run
    elif door == "serve" and not {"-h", "--help"} & set(words):
        from singular.mcp.main import main as run
    else:
        from singular.cli.main import main as run

        sys.exit(run(words))
    sys.exit(run(words[1:]))
