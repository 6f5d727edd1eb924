"""The part of `singular status` about third-party skills."""

from __future__ import annotations

from typing import Any

from singular.state.context import Context


def section(context: Context) -> tuple[dict[str, Any], list[str]]:
    """Keys for the JSON, and (label, text) lines as "Label: text"."""
    return {}, []
