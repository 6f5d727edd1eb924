"""The words about third-party skills that hooks need. They are apart from records.py, which is slow to import."""

from __future__ import annotations

LOCK_NAME = "singular.lock"
INSTALLS_FILE = "installed.json"


def describe_stats(installs: int | None, audit: str, source: str = "", checked: str = "") -> str:
    stats = f"{'installs unknown' if installs is None else f'{installs:,} installs'}, audit {audit}"
    if not source:
        return stats
    claimed = installs is not None or audit != "unknown"
    return f"via {source}; {stats}" + (f", by its own claim of {checked or 'no date'}" if claimed else "")
