"""The text for a skill's install count and audit verdict. It is apart from records.py for the prompt hook's sake."""

from __future__ import annotations


def describe_stats(installs: int | None, audit: str, source: str = "", checked: str = "") -> str:
    stats = f"{'installs unknown' if installs is None else f'{installs:,} installs'}, audit {audit}"
    if not source:
        return stats
    claimed = installs is not None or audit != "unknown"
    return f"via {source}; {stats}" + (f", by its own claim of {checked or 'no date'}" if claimed else "")
