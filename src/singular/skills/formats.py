"""Formats: which Markdown files in a library folder are skills, and where their names come from."""

from __future__ import annotations

import re
from typing import Any

from singular.skills.globs import name_matches

DEFAULTS: dict[str, Any] = {"nameField": "name", "deriveNameFromDir": False, "enabled": True, "priority": 100}
_BUILT_IN: list[dict[str, Any]] = [
    {"id": "claude", "match": {"type": "filename", "value": "SKILL.md"}, "deriveNameFromDir": True},
    {"id": "codex", "match": {"type": "filename", "value": "AGENTS.md"}, "deriveNameFromDir": True},
    {"id": "persona", "match": {"type": "frontmatterField", "field": "persona"}, "priority": 90},
    {"id": "custom", "match": {"type": "filenameGlob", "value": "*.md"}, "priority": 10},
]


def format_registry(configured: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The built-in descriptors and the configured ones, which replace a built-in of the same id."""
    by_id = {entry["id"]: entry for entry in (*_BUILT_IN, *configured)}
    return [{"id": name, "match": entry["match"], **DEFAULTS, **entry} for name, entry in by_id.items()]


def matching_format(registry: list[dict[str, Any]], file_name: str, fields: dict[str, Any]) -> dict[str, Any] | None:
    fitting = (entry for entry in registry if entry["enabled"] and _fits(entry["match"], file_name, fields))
    return max(fitting, key=lambda entry: entry["priority"], default=None)


def _fits(match: dict[str, str], file_name: str, fields: dict[str, Any]) -> bool:
    if match["type"] == "filename":
        return file_name == match["value"]
    if match["type"] == "filenameGlob":
        return name_matches(match["value"].lower(), file_name.lower())
    value = fields.get(match["field"])
    return isinstance(value, str) and bool(value.strip())


def name_from_folder(folder_name: str) -> str:
    """A folder whose name has no Latin letter or digit gives its name as it is."""
    return re.sub(r"[^a-z0-9]+", "-", folder_name.lower()).strip("-") or folder_name
