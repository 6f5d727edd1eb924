"""Merging a SkillForge config into Singular's. Lists are joined; other values that Singular already has are kept."""

from __future__ import annotations

from typing import Any

from singular.config.context import Context
from singular.config.editing import ConfigDraft
from singular.config.settings_checks import check_config
from singular.config.settings_table import SECTIONS, SETTINGS
from singular.library.folder_entries import Entry, entry_at, entry_called
from singular.library.folder_roots import folder_path
from singular.system.errors import SingularError

_KNOWN_BUT_UNUSED = ("cache.contentTtlMs", "skillsCliVersion")


def merge(context: Context, config: ConfigDraft, source: dict[str, Any], path: str) -> dict[str, list[str]]:
    """Change `config`. Return the keys that were `imported`, that `kept` Singular's value, and that have `noEffect`."""
    values, problems, unknown = check_config(source, path)
    if problems:
        raise SingularError("; ".join(problems), "correct it there first; nothing was imported")
    present = check_config(config.content, path)[0]
    imported, kept = [], []
    for key, theirs in values.items():
        ours = config[key]
        merged = _merged(context, key, ours, theirs) if key in present else theirs
        if key != "version" and merged != ours:
            config[key] = merged
            imported.append(key)
        if key != "version" and theirs != SETTINGS[key][0] and _overruled(key, merged, theirs):
            kept.append(key)
    if from_tools := config["blacklistFromTools"]:
        config["blacklistFromTools"] = [entry for entry in from_tools if entry not in values.get("blacklist", [])]
    _keep_unknown(config.content, source, set(unknown))
    return {"imported": imported, "kept": kept, "noEffect": [*unknown, *(k for k in _KNOWN_BUT_UNUSED if k in values)]}


def _keep_unknown(content: dict[str, Any], source: dict[str, Any], unknown: set[str]) -> None:
    for key, value in source.items():
        if key in unknown:
            content.setdefault(key, value)
        elif key in SECTIONS:
            for name in (name for name in value if f"{key}.{name}" in unknown):
                content.setdefault(key, {}).setdefault(name, value[name])


def _merged(context: Context, key: str, ours: Any, theirs: Any) -> Any:
    if key == "folders":
        return _merged_folders(context, ours, theirs)
    if key == "skillFormats":
        return ours + [entry for entry in theirs if all(entry["id"] != other["id"] for other in ours)]
    if isinstance(ours, list) and theirs != SETTINGS[key][0]:
        return ours + [item for item in theirs if item not in ours]
    return {**theirs, **ours} if isinstance(ours, dict) else ours


def _overruled(key: str, merged: Any, theirs: Any) -> bool:
    if isinstance(merged, dict):
        return any(merged[name] != theirs[name] for name in theirs)
    if isinstance(merged, list):
        return key != "folders" and any(item not in merged for item in theirs)
    return bool(merged != theirs)


def _merged_folders(context: Context, ours: list[Entry], theirs: list[Entry]) -> list[Entry]:
    merged = list(ours)
    for entry in theirs:
        same = entry_at(context, merged, folder_path(context, entry["path"]))
        if same and same.get("confirmed", True):
            continue
        merged = [other for other in merged if other is not same]
        taken = entry_called(merged, entry.get("alias", ""))
        merged.append({name: value for name, value in entry.items() if name != "alias" or not taken})
    return merged
