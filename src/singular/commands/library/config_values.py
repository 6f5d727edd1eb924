"""Reading a setting's value as it is typed, and refusing one that would fail or do nothing when it is used."""

from __future__ import annotations

import os
import ssl
from typing import Any

from singular.config.context import Context
from singular.config.editing import require_usable_mode
from singular.config.settings_checks import checked
from singular.config.settings_table import SETTINGS
from singular.library.folder_roots import folder_path
from singular.remote.sources.registered import source_from
from singular.skills.audit import invalid_patterns
from singular.system import quick_json
from singular.system.errors import SingularError, UsageError
from singular.system.text import one_line
from singular.trust.gates import entry_fault
from singular.trust.references import parse_reference

_NAME_LISTS = ("mutedSkills", "blacklist", "security.auditExceptions")


def parsed_value(context: Context, key: str, text: str) -> Any:
    kind = SETTINGS[key][1]
    value = _json_or_text(text.lower() if kind == "flag" else text)
    if kind in ("text", "version") and not isinstance(value, str) and value is not None:
        value = text
    if kind in ("strings", "folders") and not text.lstrip().startswith(("[", "{")):
        value = [item.strip() for item in text.split(",") if item.strip()]
    return _normal_form(context, key, value, text)


def parsed_item(context: Context, key: str, text: str) -> Any:
    """One item of a list. A string is taken whole, commas and all."""
    kind = SETTINGS[key][1]
    if not isinstance(SETTINGS[key][0], list):
        raise UsageError(f'"{key}" is not a list', f"use `singular config set {key} VALUE`")
    if key in _NAME_LISTS and "," in text:
        raise UsageError(f'"{one_line(text, 60)}" is more than one item', "give them with spaces between, not commas")
    is_object = kind != "strings" and text.lstrip().startswith("{")
    item = _json_or_text(text) if is_object else text if key == "security.auditPatterns" else text.strip()
    return _normal_form(context, key, [item], text)[0]


def _json_or_text(text: str) -> Any:
    try:
        return quick_json.loads(os.fsencode(text))
    except ValueError:
        return text


def _normal_form(context: Context, key: str, value: Any, text: str) -> Any:
    try:
        value = checked(value, SETTINGS[key][1])
    except ValueError as allowed:
        raise UsageError(f'"{key}" must be {allowed}, not "{one_line(text, 60)}"', "nothing was changed") from None
    # A typed path is resolved now, since a relative path in the config starts at the config's folder.
    if key == "caBundle" and value:
        value = context.environment.expand(value)
    for entry in value if key == "folders" else ():
        if not entry["path"].strip().startswith("~"):
            entry["path"] = context.environment.expand(entry["path"].strip())
    return value


def label_of(item: Any) -> str:
    """What an item of a list goes by."""
    return str(item.get("path") or item.get("name") or item.get("id")) if isinstance(item, dict) else str(item)


def require_usable(context: Context, key: str, value: Any, before: Any) -> None:
    """Refuse a value that is wrong. Of a list, only the items that were not there `before` count."""
    if key == "mode":
        require_usable_mode(context, value)
    for item in [item for item in value if item not in before] if isinstance(value, list) else [value]:
        if fault := _fault(context, key, item):
            raise UsageError(f'"{one_line(label_of(item), 200)}" cannot go in {key}: {fault}', "nothing was changed")


def _fault(context: Context, key: str, item: Any) -> str:
    if SETTINGS[key][1] == "strings" and not (item.strip() and item.isprintable()):
        return "it is blank, or has a control character"
    try:
        if key == "pinnedSkills":
            parse_reference(item)
        elif key == "sources":
            source_from(item)
        elif key == "caBundle" and item:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(item)
    except SingularError as error:
        return error.next_step
    except ValueError as error:
        return str(error)
    except OSError:
        return "it holds no PEM certificate" if os.path.isfile(item) else "it is not a file"
    if key in ("allowlist", "blockedRefs"):
        return entry_fault(item, for_allowlist=key == "allowlist")
    if key == "security.auditPatterns" and invalid_patterns([item]):
        return "it is not a regular expression"
    if key == "folders" and item["enabled"] and not os.path.isdir(folder_path(context, item["path"])):
        return "it is not a folder"
    return ""
