"""`singular config`: showing and changing settings."""

from __future__ import annotations

import json
import os
from typing import Any

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, columns
from singular.commands.framework.parsing import suggestion
from singular.commands.library.config_import import IMPORT, SCRIPTS_ON
from singular.commands.library.config_values import label_of, parsed_item, parsed_value, require_usable
from singular.config.context import Context
from singular.config.editing import ConfigDraft, editing_config
from singular.config.settings_table import SETTINGS
from singular.library.folder_entries import Entry
from singular.library.folder_roots import by_precedence, folder_path
from singular.system.errors import SingularError, UsageError
from singular.system.text import one_line

# The rows that SkillForge's `config` has, under its names and in its order.
_SHORT_NAMES = {
    "metadataTtlMs": "cache.metadataTtlMs",
    "contentTtlMs": "cache.contentTtlMs",
    "folders": "folders",
    "hermesHome": "hermesHome",
    "logLevel": "logging.level",
}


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


def _set(call: Call) -> Result:
    key = _key(call.args.key)
    value = parsed_value(call.context, key, call.args.value)
    with editing_config(call.context) as config:
        before = _stored(config, key)
        require_usable(call.context, key, value, before)
        config[key] = value
        if key == "blacklist":
            del config["blacklistFromTools"]
    return _changed(call, key, before, value, "To keep the rest of a list, use `singular config add KEY ITEM`.")


def _unset(call: Call) -> Result:
    key = _key(call.args.key)
    with editing_config(call.context) as config:
        before = _stored(config, key)
        del config[key]
        if key == "blacklist":
            del config["blacklistFromTools"]
    return _changed(call, key, before, SETTINGS[key][0])


def _stored(config: ConfigDraft, key: str) -> Any:
    """The value in the file, or an empty list for one that is wrong and is being replaced."""
    try:
        return config[key]
    except SingularError:
        return []


def _identity(context: Context, key: str, item: Any) -> str:
    if key == "folders":
        return os.path.realpath(folder_path(context, item["path"]))
    return label_of(item).lower() if key in ("allowlist", "blockedRefs", "pinnedSkills") else label_of(item)


def _add(call: Call) -> Result:
    context, key = call.context, _key(call.args.key)
    items = [parsed_item(context, key, text) for text in call.args.items]
    with editing_config(context) as config:
        before, value = config[key], config[key]
        for item in items:
            if all(_identity(context, key, item) != _identity(context, key, other) for other in value):
                value.append(item)
        require_usable(context, key, value, before)
        config[key] = value
        _take_from_tools(config, key, items)
    return _changed(call, key, before, value)


def _remove(call: Call) -> Result:
    context, key = call.context, _key(call.args.key)
    with editing_config(context) as config:
        before = value = config[key]
        for text in call.args.items:
            # An object goes by its name, and a string may be one that `add` would refuse.
            is_label = isinstance(before, list) and text in map(label_of, before) and key != "folders"
            item = text if is_label else parsed_item(context, key, text)
            kept = [other for other in value if _identity(context, key, other) != _identity(context, key, item)]
            if kept == value:
                held = one_line(", ".join(map(label_of, before)), 300) or "nothing"
                raise SingularError(
                    f'{key} does not hold "{one_line(text, 200)}"', f"nothing was changed; it holds {held}"
                )
            value = kept
        config[key] = value
        _take_from_tools(config, key, [item for item in before if item not in value])
    return _changed(call, key, before, value)


def _take_from_tools(config: ConfigDraft, key: str, items: list[Any]) -> None:
    """A model may not remove a blacklist entry that the user has made their own."""
    if key == "blacklist" and config["blacklistFromTools"]:
        config["blacklistFromTools"] = [entry for entry in config["blacklistFromTools"] if entry not in items]


def _changed(call: Call, key: str, before: Any, value: Any, advice: str = "") -> Result:
    if key == "security.allowScripts" and value:
        call.console.note(SCRIPTS_ON)
    settings = call.context.settings
    for problem in settings.problems:
        call.console.note(problem)
    if key in settings.from_environment:
        call.console.note(f"the environment overrides {key} here")
    lines, data = [f"{key} = {_as_text(value)}"], {"setting": key, "value": value}
    if isinstance(value, list):
        labels = set(map(label_of, value))
        data["dropped"] = [item for item in before if label_of(item) not in labels]
        if data["dropped"]:
            lines += filter(None, ["Dropped: " + one_line(", ".join(map(label_of, data["dropped"]))), advice])
    return Result("\n".join(lines), data)


_KEY = Argument("key", metavar="KEY", help="a setting, such as security.autoAudit")
_VALUE = Argument("value", metavar="VALUE", help="JSON, a bare word, or a list as a,b,c")
_ITEMS = Argument("items", nargs="+", metavar="ITEM", help="a string, a path, or an object as JSON or by its name")
ACTIONS = {
    "": Action(_show, arguments=[CWD]),
    "get": Action(_get, "print one setting", [_KEY, CWD]),
    "set": Action(_set, "change one setting", [_KEY, _VALUE], any_config=True),
    "unset": Action(_unset, "return one setting to its default", [_KEY], any_config=True),
    "add": Action(_add, "add an item to a list", [_KEY, _ITEMS], any_config=True),
    "remove": Action(_remove, "take an item out of a list", [_KEY, _ITEMS], any_config=True),
    "import": IMPORT,
}
