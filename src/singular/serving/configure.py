"""`skills__configure`: changing the folders and the blacklist. The caller is a model, so no action adds privilege."""

from __future__ import annotations

import re
from typing import Any

from singular.config.context import Context
from singular.config.editing import ConfigDraft, editing_config
from singular.config.settings_checks import folder_entry
from singular.library import folder_entries
from singular.library.folder_entries import entry_at, entry_called, set_alias, typed_path
from singular.system.errors import SingularError

# Every prompt reads the config, so a model may not make it large.
MAX_TOOL_FOLDERS = 100
MAX_TOOL_BLACKLIST = 1000
MAX_ENTRY_CHARS = 1000

Notes = dict[str, str]


def configure(context: Context, arguments: dict[str, Any]) -> Notes:
    action, notes = arguments["action"], {}
    change, needed = _CHANGES.get(action, (None, ""))
    if needed and (needed not in arguments or (needed == "folder" and not arguments["folder"].strip())):
        raise SingularError(f'configure: action "{action}" needs `{needed}`')
    try:
        if change:
            with editing_config(context) as config:
                notes = change(context, config, arguments)
    except SingularError as error:
        raise SingularError(f"configure({action}): {error}") from error
    if "blacklist" not in action:
        notes["envOverrideNote"] = folder_entries.override_note(context)
    return {key: note for key, note in notes.items() if note}


def _add_folder(context: Context, config: ConfigDraft, arguments: dict[str, Any]) -> Notes:
    entries = config["folders"]
    if len(arguments["folder"]) + len(arguments.get("alias", "")) > MAX_ENTRY_CHARS:
        raise SingularError(f"the path and alias are longer than the limit of {MAX_ENTRY_CHARS:,} characters")
    path = typed_path(context, arguments["folder"].strip())
    entry = entry_at(context, entries, path)
    if entry is None:
        if sum(not each.get("confirmed", True) for each in entries) >= MAX_TOOL_FOLDERS:
            raise SingularError(f"the limit of {MAX_TOOL_FOLDERS} unconfirmed folders is reached")
        entry = folder_entry({"path": path, "confirmed": False})
        if "alias" in arguments:
            if not re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", arguments["alias"]):
                raise SingularError("the alias must be lowercase kebab-case, such as team-skills")
            set_alias(entries, entry, arguments["alias"])
        config["folders"] = [*entries, entry]
    note = "" if entry["enabled"] else "The user has disabled this folder; `singular folders enable` turns it on."
    if not entry.get("confirmed", True):
        note = (
            "This folder serves skill text only: no bundled files, scripts or hints, until the user confirms it "
            "with `singular folders add`."
        )
    return {"conflictHint": folder_entries.duplicate_source_hint(context, path), "note": note}


def _remove_folder(context: Context, config: ConfigDraft, arguments: dict[str, Any]) -> Notes:
    entries, reference = config["folders"], arguments["folder"].strip()
    entry = entry_at(context, entries, reference)
    if entry is None:
        alias = entry_called(entries, reference)
        return {"note": f"Give the path, not the alias: {alias['path']}" if alias else "No such folder is registered."}
    if not entry["enabled"]:
        return {"note": "The user has disabled this folder; only `singular folders remove` removes it."}
    config["folders"] = [each for each in entries if each is not entry]
    return {}


def _set_blacklist(context: Context, config: ConfigDraft, arguments: dict[str, Any]) -> Notes:
    wanted = dict.fromkeys(filter(None, map(str.strip, arguments["blacklist"])))
    from_tools = set(config["blacklistFromTools"])
    users = [entry for entry in config["blacklist"] if entry not in from_tools]
    held = set(map(str.strip, users))
    added = [entry for entry in wanted if entry not in held]
    if len(added) > MAX_TOOL_BLACKLIST or any(len(entry) > MAX_ENTRY_CHARS for entry in added):
        raise SingularError(f"the limit is {MAX_TOOL_BLACKLIST:,} entries of {MAX_ENTRY_CHARS:,} characters")
    config["blacklist"] = [*users, *added]
    if added:
        config["blacklistFromTools"] = added
    else:
        del config["blacklistFromTools"]
    kept = not held.issubset(wanted)
    return {"note": "The user's own entries stay; only `singular security blacklist` removes them." if kept else ""}


def _reset(context: Context, config: ConfigDraft, arguments: dict[str, Any]) -> Notes:
    # With its entry gone, a folder that the user disabled could be added again.
    config["folders"] = [entry for entry in config["folders"] if not entry["enabled"]]
    _set_blacklist(context, config, {"blacklist": []})
    return {"note": "Cleared the folders in use, and the blacklist entries that a model added. Other settings stay."}


# The actions that write to the config, each with the argument that it needs.
_CHANGES = {
    "add_folder": (_add_folder, "folder"),
    "remove_folder": (_remove_folder, "folder"),
    "set_blacklist": (_set_blacklist, "blacklist"),
    "reset": (_reset, ""),
}
