"""How a skill's figures are put, everywhere the same. The prompt hook imports this."""

from __future__ import annotations


def describe_stats(installs: int | None, audit: str, source: str = "", checked: str = "") -> str:
    registry_stats = f"{'installs unknown' if installs is None else f'{installs:,} installs'}, audit {audit}"
    if not source:
        return registry_stats
    claimed = installs is not None or audit != "unknown"
    return f"via {source}; {registry_stats}" + (f", by its own claim of {checked or 'no date'}" if claimed else "")
