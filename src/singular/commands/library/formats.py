"""`singular formats`: which files in a library folder count as skills."""

from __future__ import annotations

import re

from singular.commands.framework.call import Action, Argument, Call, Result, columns, flag
from singular.config.editing import editing_config
from singular.skills.reading import format_registry
from singular.skills.skill import BUILT_IN_FORMATS
from singular.system.errors import SingularError, UsageError


def _list(call: Call) -> Result:
    formats = format_registry(call.context.settings["skillFormats"])
    rows = [
        (
            entry["id"],
            f"{entry['match']['type']} {entry['match'].get('value') or entry['match'].get('field')}",
            entry["nameField"] + (", else the folder" if entry["deriveNameFromDir"] else ""),
            entry["priority"],
            "enabled" if entry["enabled"] else "disabled",
        )
        for entry in formats
    ]
    return Result(columns(rows, ("ID", "MATCH", "NAME FROM", "PRIORITY", "STATE")), {"formats": formats})


def _match(call: Call) -> dict[str, str]:
    args = call.args
    choices = (
        ("filename", "value", args.filename),
        ("filenameGlob", "value", args.filename_glob),
        ("frontmatterField", "field", args.frontmatter_field),
    )
    given = [(kind, key, value.strip()) for kind, key, value in choices if value is not None]
    if len(given) != 1 or not given[0][2]:
        raise UsageError("give exactly one of --filename, --filename-glob and --frontmatter-field, with a value")
    kind, key, value = given[0]
    if key == "value" and not value.lower().endswith((".md", "*", "?")):
        call.console.note(f'only files that end in .md are read, so "{value}" may match nothing')
    return {"type": kind, key: value}


def _add(call: Call) -> Result:
    args = call.args
    if not re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", args.id):
        raise UsageError(f'"{args.id}" is not a valid id', "use lowercase kebab-case, such as gemini-gem")
    if not args.name_field.strip():
        raise UsageError("--name-field must not be blank")
    entry = {
        "id": args.id,
        "match": _match(call),
        "nameField": args.name_field.strip(),
        "deriveNameFromDir": args.derive_name_from_dir,
        "enabled": not args.disabled,
        "priority": args.priority,
    }
    with editing_config(call.context) as config:
        if any(other["id"] == args.id for other in config["skillFormats"]):
            raise UsageError(f'the format "{args.id}" is already in the config', "remove it first")
        config["skillFormats"] += [entry]
    verb = "Replaced the built-in" if args.id in BUILT_IN_FORMATS else "Added the"
    return Result(f"{verb} format {args.id}", {"format": entry})


def _remove(call: Call) -> Result:
    name = call.args.id
    with editing_config(call.context) as config:
        others = [entry for entry in config["skillFormats"] if entry["id"] != name]
        if others == config["skillFormats"]:
            if name in BUILT_IN_FORMATS:
                raise SingularError(f'the format "{name}" is built in', f"use `singular formats disable {name}`")
            raise _unknown(name)
        config["skillFormats"] = others
    verb = "Restored the built-in" if name in BUILT_IN_FORMATS else "Removed the"
    return Result(f"{verb} format {name}", {"removed": [name]})


def _switch(call: Call, enabled: bool) -> Result:
    name = call.args.id
    with editing_config(call.context) as config:
        known = {entry["id"]: entry for entry in format_registry(config["skillFormats"])}
        if name not in known:
            raise _unknown(name)
        entry = {**known[name], "enabled": enabled}
        config["skillFormats"] = list({each["id"]: each for each in [*config["skillFormats"], entry]}.values())
    return Result(f"{'Enabled' if enabled else 'Disabled'} the format {name}", {"format": entry})


def _unknown(name: str) -> SingularError:
    return SingularError(f'there is no format "{name}"', "see `singular formats list`")


_ID = Argument("id", metavar="ID")
_ADD_ARGUMENTS = [
    _ID,
    Argument("--filename", metavar="NAME", help="match files of exactly this name"),
    Argument("--filename-glob", metavar="GLOB", help="match file names, with * and ?"),
    Argument("--frontmatter-field", metavar="FIELD", help="match files that have this field"),
    Argument("--name-field", metavar="FIELD", default="name", help="the field that names the skill"),
    flag("--derive-name-from-dir", "with no such field, name the skill after its folder"),
    Argument("--priority", type=int, metavar="N", default=100, help="the highest match wins (default 100)"),
    flag("--disabled", "add it, but do not use it yet"),
]
ACTIONS = {
    "list": Action(_list, "show the formats, the built-in ones included"),
    "add": Action(_add, "add a format, or replace a built-in one", _ADD_ARGUMENTS),
    "remove": Action(_remove, "remove a format, or restore a built-in one", [_ID]),
    "enable": Action(lambda call: _switch(call, True), "use a format again", [_ID]),
    "disable": Action(lambda call: _switch(call, False), "stop using a format", [_ID]),
}
