"""`singular config`: showing and changing settings, and importing SkillForge's."""

from __future__ import annotations

import json
import os
from typing import Any

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, columns, flag
from singular.commands.framework.parsing import suggestion
from singular.config.context import Context
from singular.config.editing import ConfigDraft, editing_config, require_usable_mode
from singular.config.settings_checks import check_config, checked
from singular.config.settings_table import SECTIONS, SETTINGS
from singular.library.folder_entries import Entry, entry_at, entry_called
from singular.library.folder_roots import by_precedence, folder_path
from singular.system import quick_json
from singular.system.errors import SingularError, UsageError
from singular.system.json_files import read_object
from singular.system.text import one_line

# The rows that SkillForge's `config` has, under its names and in its order.
_SHORT_NAMES = {
    "metadataTtlMs": "cache.metadataTtlMs",
    "contentTtlMs": "cache.contentTtlMs",
    "folders": "folders",
    "hermesHome": "hermesHome",
    "logLevel": "logging.level",
}
_SKILLFORGE_CONFIG = "~/.lyupro/.skillforge/config.json"
_SCRIPTS_ON = "skills that set allowScripts may now run scripts; `singular doctor` says what confines them here"
_KNOWN_BUT_UNUSED = ("cache.contentTtlMs", "skillsCliVersion")


def _key(name: str, *, stored: bool = True) -> str:
    keys = {key: key for key in SETTINGS} | _SHORT_NAMES
    key = {known.lower(): key for known, key in keys.items()}.get(name.strip().lower())
    if key == "hermesHome" and stored:
        raise UsageError("hermesHome is not kept in the config", "set the variable HERMES_HOME")
    if key is None:
        endings = [key for key in SETTINGS if key.lower().endswith(f".{name.lower()}")]
        step = f"did you mean `{endings[0]}`?" if endings else suggestion(name, keys, "see `singular config`")
        raise UsageError(f'there is no setting "{name}"', step)
    return key


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _enabled_folders(context: Context, entries: list[Entry]) -> list[str]:
    return [folder_path(context, entry["path"]) for entry in by_precedence(entries) if entry["enabled"]]


def _brief(context: Context, key: str, value: Any) -> str:
    return f"{len(_enabled_folders(context, value))} folder(s)" if key == "folders" else _as_text(value)


def _setting(context: Context, key: str) -> dict[str, Any]:
    settings, environment = context.settings, context.environment
    if key == "hermesHome":
        given = environment.variables.get("HERMES_HOME", "").strip()
        return {"value": environment.expand(given or "~/.hermes"), "source": "env" if given else "default"}
    row = {"value": settings[key], "source": settings.source(key)}
    if key in settings.from_environment and settings.from_file.get(key, settings[key]) not in (settings[key], []):
        row["overridden"] = f"config value {_brief(context, key, settings.from_file[key])}"
    return row


def _show(call: Call) -> Result:
    context, settings = call.context, call.context.settings
    names = {**_SHORT_NAMES, **{key: key for key in SETTINGS if key not in _SHORT_NAMES.values()}}
    rows = []
    for name, key in names.items():
        row = _setting(context, key)
        rows.append({"setting": name, **row, "value": _brief(context, key, row["value"])})
    folders, exists = _enabled_folders(context, settings["folders"]), os.path.exists(settings.path)
    cells = [(row["setting"], one_line(row["value"], 44), row["source"], row.get("overridden", "-")) for row in rows]
    sections = [
        f"Config file: {settings.path}" + ("" if exists else " (not created yet)"),
        columns(cells, ("SETTING", "VALUE", "SOURCE", "OVERRIDDEN")),
    ]
    if folders:
        sections.append("folders:\n" + columns([[folder] for folder in folders], indent="  "))
    if settings.unknown_keys:
        sections.append("Kept in the file, with no effect: " + one_line(", ".join(settings.unknown_keys)))
    for warning in settings.warnings:
        call.console.note(warning)
    data = {"configPath": settings.path, "configExists": exists, "settings": rows}
    return Result("\n\n".join(sections), {**data, "lists": [{"setting": "folders", "items": folders}]})


def _get(call: Call) -> Result:
    key = _key(call.args.key, stored=False)
    row = _setting(call.context, key)
    return Result(_as_text(row["value"]), {"setting": key, **row})


def _parsed(key: str, text: str) -> Any:
    kind = SETTINGS[key][1]
    try:
        value = quick_json.loads(os.fsencode(text.lower() if kind == "flag" else text))
    except ValueError:
        value = text
    if kind in ("text", "version") and not isinstance(value, str) and value is not None:
        value = text
    if kind in ("strings", "folders") and not text.lstrip().startswith(("[", "{")):
        value = [item.strip() for item in text.split(",") if item.strip()]
    try:
        return checked(value, kind)
    except ValueError as allowed:
        raise UsageError(f'"{key}" must be {allowed}, not "{one_line(text, 60)}"', "nothing was changed") from None


def _set(call: Call) -> Result:
    key = _key(call.args.key)
    value = _parsed(key, call.args.value)
    if key == "mode":
        require_usable_mode(call.context, value)
    if key == "caBundle" and value:
        value = call.context.environment.expand(value)
    if key == "folders":
        # A typed path is resolved now, since a relative path in the config starts at the config's folder.
        for entry in value:
            if not entry["path"].strip().startswith("~"):
                entry["path"] = call.context.environment.expand(entry["path"].strip())
    return _change(call, key, value)


def _unset(call: Call) -> Result:
    key = _key(call.args.key)
    return _change(call, key, SETTINGS[key][0], unset=True)


def _change(call: Call, key: str, value: object, *, unset: bool = False) -> Result:
    with editing_config(call.context) as config:
        if unset:
            del config[key]
        else:
            config[key] = value
        if key == "blacklist":
            del config["blacklistFromTools"]
    if key == "security.allowScripts" and value:
        call.console.note(_SCRIPTS_ON)
    settings = call.context.settings
    for problem in settings.problems:
        call.console.note(problem)
    if key in settings.from_environment:
        call.console.note(f"the environment overrides {key} here")
    return Result(f"{key} = {_as_text(value)}", {"setting": key, "value": value})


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
            call.console.note(_SCRIPTS_ON)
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


_KEY = Argument("key", metavar="KEY", help="a setting, such as security.autoAudit")
_VALUE = Argument("value", metavar="VALUE", help="JSON, a bare word, or a list as a,b,c")
_FILE = Argument("file", nargs="?", metavar="FILE", default=_SKILLFORGE_CONFIG, help=f"default: {_SKILLFORGE_CONFIG}")
_DRY_RUN = flag("--dry-run", "only say what would be imported")
ACTIONS = {
    "": Action(_show, arguments=[CWD]),
    "get": Action(_get, "print one setting", [_KEY, CWD]),
    "set": Action(_set, "change one setting", [_KEY, _VALUE], any_config=True),
    "unset": Action(_unset, "return one setting to its default", [_KEY], any_config=True),
    "import": Action(_import, "take over a SkillForge config, which stays as it is", [_FILE, _DRY_RUN]),
}
