"""Aligned columns for people to read."""

from __future__ import annotations

from collections.abc import Sequence

from singular.system.text import one_line


def columns(rows: Sequence[Sequence[object]], heading: Sequence[str] = (), indent: str = "") -> str:
    """One line a row, whatever its cells hold."""
    cells = [[one_line(str(cell)) for cell in row] for row in ([heading, *rows] if heading else rows)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
