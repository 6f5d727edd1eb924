"""`singular config import`: merging a SkillForge config into Singular's."""

from __future__ import annotations

import os
from typing import Any

from singular.commands.framework.call import Action, Argument, Call, Result, flag
from singular.config.context import Context
from singular.config.editing import ConfigDraft, editing_config
from singular.config.settings_checks import check_config
from singular.config.settings_table import SECTIONS, SETTINGS
from singular.library.folder_entries import Entry, entry_at, entry_called
from singular.library.folder_roots import folder_path
from singular.system.errors import SingularError
from singular.system.json_files import read_object
from singular.system.text import one_line

_SKILLFORGE_CONFIG = "~/.lyupro/.skillforge/config.json"
SCRIPTS_ON = "skills that set allowScripts may now run scripts; `singular doctor` says what confines them here"
_KNOWN_BUT_UNUSED = ("cache.contentTtlMs", "skillsCliVersion")


def _import(call: Call) -> Result:
    context, dry_run = call.context, call.args.dry_run
    path = context.environment.expand(call.args.file)
    if not os.path.isfile(path):
        raise SingularError(f"there is no SkillForge config at {path}", "name the file: `singular config import FILE`")
    source = read_object(path)
    if dry_run:
        draft = ConfigDraft(read_object(context.settings.path), context.settings.path)
        report = _merge(context, draft, source, path)
    else:
        with editing_config(context) as config:
            report = _merge(context, config, source, path)
        if "security.allowScripts" in report["imported"]:
            call.console.note(SCRIPTS_ON)
    labels = {
        "imported": "Would import" if dry_run else "Imported",
        "kept": "Singular's own value stays for",
        "noEffect": "No effect in Singular",
    }
    lines = [f"{labels[name]}: {one_line(', '.join(keys))}" for name, keys in report.items() if keys]
    lines = [*([] if report["imported"] else ["Nothing new to import."]), *lines, f"{path} is unchanged."]
    return Result("\n".join(lines), {"source": path, "configPath": context.settings.path, "dryRun": dry_run, **report})


def _merge(context: Context, config: ConfigDraft, source: dict[str, Any], path: str) -> dict[str, list[str]]:
    """Merge a SkillForge config into `config`, and report its keys. Lists are joined; other values already set stay."""
    values, problems, unknown = check_config(source, path)
    if problems:
        raise SingularError("; ".join(problems), "correct it there first; nothing was imported")
    present = check_config(config.content, path)[0]
    imported, kept = [], []
    values.pop("version", None)
    for key, theirs in values.items():
        ours = config[key]
        merged = _merged(context, key, ours, theirs) if key in present else theirs
        if merged != ours:
            config[key] = merged
            imported.append(key)
        if theirs != SETTINGS[key][0] and _overruled(key, merged, theirs):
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


_FILE = Argument("file", nargs="?", metavar="FILE", default=_SKILLFORGE_CONFIG, help=f"default: {_SKILLFORGE_CONFIG}")
_DRY_RUN = flag("--dry-run", "only say what would be imported")
IMPORT = Action(_import, "take over a SkillForge config, which stays as it is", [_FILE, _DRY_RUN])
