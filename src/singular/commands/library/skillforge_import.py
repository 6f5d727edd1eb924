"""Merging a SkillForge config into Singular's. Lists are joined; a value that Singular's config has already stays."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from singular.config.editing import ConfigDraft
from singular.config.environment import Environment
from singular.config.settings import check_config
from singular.config.settings_table import SECTIONS, SETTINGS
from singular.library.folder_entries import Entry, entry_at, entry_called, entry_path
from singular.system.errors import SingularError

_KNOWN_BUT_UNUSED = ("cache.contentTtlMs", "skillsCliVersion")


def merge(environment: Environment, config: ConfigDraft, source: dict[str, Any], path: str) -> dict[str, list[str]]:
    """The keys that were `imported`, that `kept` Singular's value, and that have `noEffect`."""
    values, problems, unknown = check_config(source, path)
    if problems:
        raise SingularError("; ".join(problems), "correct it there first; nothing was imported")
    present = dict(_flattened(config.content))
    imported, kept = [], []
    for key, theirs in values.items():
        ours = config[key]
        merged = _merged(environment, key, ours, theirs) if key in present else theirs
        if key != "version" and merged != ours:
            config[key] = merged
            imported.append(key)
        if key != "version" and theirs != SETTINGS[key][0] and _overruled(key, merged, theirs):
            kept.append(key)
    if from_tools := config["blacklistFromTools"]:
        config["blacklistFromTools"] = [entry for entry in from_tools if entry not in values.get("blacklist", [])]
    _keep_unknown(config.content, source, set(unknown))
    return {"imported": imported, "kept": kept, "noEffect": [*unknown, *(k for k in _KNOWN_BUT_UNUSED if k in values)]}


def _flattened(content: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in content.items():
        if key in SECTIONS and isinstance(value, dict):
            yield from ((f"{key}.{name}", item) for name, item in value.items())
        else:
            yield key, value


def _keep_unknown(content: dict[str, Any], source: dict[str, Any], unknown: set[str]) -> None:
    for key, value in source.items():
        if key in unknown:
            content.setdefault(key, value)
        elif key in SECTIONS:
            for name in (name for name in value if f"{key}.{name}" in unknown):
                content.setdefault(key, {}).setdefault(name, value[name])


def _merged(environment: Environment, key: str, ours: Any, theirs: Any) -> Any:
    if key == "folders":
        return _merged_folders(environment, ours, theirs)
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


def _merged_folders(environment: Environment, ours: list[Entry], theirs: list[Entry]) -> list[Entry]:
    merged = list(ours)
    for entry in theirs:
        same = entry_at(environment, merged, entry_path(environment, entry))
        if same and same.get("confirmed", True):
            continue
        merged = [other for other in merged if other is not same]
        taken = entry_called(merged, entry.get("alias", ""))
        merged.append({name: value for name, value in entry.items() if name != "alias" or not taken})
    return merged
