"""`singular folders`: the library folders in the config."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager

from singular.commands.framework.call import Action, Argument, Call, Result, columns, flag
from singular.commands.framework.clearing import clearing
from singular.config.editing import editing_config
from singular.config.settings_checks import folder_entry
from singular.library import folder_entries
from singular.library.folder_entries import Entry, entry_at, entry_called, set_alias, typed_path
from singular.library.folder_roots import folder_path
from singular.system.errors import SingularError


def _list(call: Call) -> Result:
    tag = call.args.tag
    entries = [entry for entry in call.context.settings.from_file.get("folders", []) if not tag or tag in entry["tags"]]
    rows = [
        (entry["priority"], _state(call, entry), entry.get("alias", "-"), ",".join(entry["tags"]) or "-", entry["path"])
        for entry in entries
    ]
    _note_override(call)
    if not all(entry.get("confirmed", True) for entry in entries):
        call.console.note("a model added the unconfirmed folders; `singular folders add PATH` confirms one")
    nothing = f'No folder has the tag "{tag}".' if tag else "No folders. Register one: `singular folders add PATH`"
    text = columns(rows, ("PRIORITY", "STATE", "ALIAS", "TAGS", "PATH")) if rows else nothing
    return Result(text, {"folders": entries})


def _state(call: Call, entry: Entry) -> str:
    if not entry["enabled"]:
        return "disabled"
    if not entry.get("confirmed", True):
        return "unconfirmed"
    return "enabled" if os.path.isdir(folder_path(call.context, entry["path"])) else "missing"


def _add(call: Call) -> Result:
    args, context = call.args, call.context
    path = typed_path(context, args.path)
    if not os.path.isdir(path):
        raise SingularError(f"{path} is not a directory", "give the folder that holds the skills")
    with editing_config(context) as config:
        entries = config["folders"]
        entry = entry_at(context, entries, path)
        before = dict(entry or {})
        if entry is None:
            entries.append(entry := folder_entry(path))
        entry.pop("confirmed", None)
        if args.alias is not None:
            set_alias(entries, entry, args.alias)
        if args.priority is not None:
            entry["priority"] = args.priority
        if args.tags is not None:
            entry["tags"] = list(dict.fromkeys(filter(None, map(str.strip, args.tags.split(",")))))
        if args.disabled:
            entry["enabled"] = False
        if entry != before:
            config["folders"] = entries
    verb = "Updated" if entry != before else "Already registered:"
    verb = "Registered" if not before else verb if before.get("confirmed", True) else "Confirmed"
    hint = folder_entries.duplicate_source_hint(context, path)
    _note_override(call)
    text = f"{verb} {path}" + ("" if entry["enabled"] else " (disabled)") + (f"\n{hint}" if hint else "")
    return Result(text, {"folder": entry, **({"conflictHint": hint} if hint else {})})


@contextmanager
def _editing_entry(call: Call) -> Iterator[tuple[list[Entry], Entry]]:
    with editing_config(call.context) as config:
        entries, name = config["folders"], call.args.folder
        entry = entry_called(entries, name) or entry_at(call.context, entries, name)
        if entry is None:
            raise SingularError(f'no registered folder matches "{name}"', "see `singular folders list`")
        yield entries, entry
        config["folders"] = entries
    _note_override(call)


def _remove(call: Call) -> Result:
    with _editing_entry(call) as (entries, entry):
        entries.remove(entry)
    return Result(f"Removed {entry['path']} from the library; its files stay.", {"folder": entry})


def _alias(call: Call) -> Result:
    with _editing_entry(call) as (entries, entry):
        set_alias(entries, entry, call.args.alias)
    return Result(f'{entry["path"]} is now "{entry["alias"]}"', {"folder": entry})


def _switch(call: Call, enabled: bool) -> Result:
    with _editing_entry(call) as (_, entry):
        entry["enabled"] = enabled
    return Result(f"{'Enabled' if enabled else 'Disabled'} {entry['path']}", {"folder": entry})


def _note_override(call: Call) -> None:
    if note := folder_entries.override_note(call.context):
        call.console.note(note)


_REFERENCE = Argument("folder", metavar="FOLDER", help="an alias or a path")
_NEW_ALIAS = [_REFERENCE, Argument("alias", metavar="ALIAS")]
_ADD_ARGUMENTS = [
    Argument("path", metavar="PATH"),
    Argument("--priority", type=int, metavar="N", help="the higher wins a name clash (default 100)"),
    Argument("--alias", help="a short name to use in place of the path"),
    Argument("--tags", metavar="A,B", help="labels to filter by"),
    flag("--disabled", "register it, but do not use it yet"),
]
ACTIONS = {
    "list": Action(_list, "show the registered folders", [Argument("--tag", help="only folders with this tag")]),
    "add": Action(_add, "register a folder, change its settings, or confirm one that a model added", _ADD_ARGUMENTS),
    "remove": Action(_remove, "unregister a folder", [_REFERENCE]),
    "alias": Action(_alias, "give a folder an alias", _NEW_ALIAS),
    "rename": Action(_alias, "change a folder's alias", _NEW_ALIAS),
    "enable": Action(lambda call: _switch(call, True), "use a disabled folder again", [_REFERENCE]),
    "disable": Action(lambda call: _switch(call, False), "keep a folder registered, but unused", [_REFERENCE]),
    "reset": clearing("folders", "folder", "folders"),
}
