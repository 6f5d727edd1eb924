"""The code audit: patterns that keep a skill from being handed to a model."""

from __future__ import annotations

import re


def audit_body(body: str, patterns: list[str], target: str) -> str:
    """Why the audit excludes a skill with this Markdown body, or ""."""
    text = body if target == "all" else "\n".join(body.split("```")[1::2])
    return next(
        (f"its code matches the audit pattern {pattern}" for pattern in patterns if re.search(pattern, text)), ""
    )
