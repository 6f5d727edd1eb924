"""The five tools, declared once. Their schemas, their argument checks and `singular tools` derive from this."""

from __future__ import annotations

from typing import Any, NamedTuple

from singular.skills.skill import BUILT_IN_FORMATS
from singular.system.errors import SingularError

INSTRUCTIONS = (
    "A library of skills: tested instructions for particular tasks. Before specialised work, call skills__list with "
    "`search` set to the task in plain words; if a result fits, read it with skills__get and follow it."
)
# The methods of the skills extension.
LIST, GET, READ, READ_DIRECTORY = "skills/list", "skills/get", "resources/read", "resources/directory/read"
CONFIGURE_ACTIONS = ("add_folder", "remove_folder", "list_folders", "set_blacklist", "get_blacklist", "reset")
# A parameter's type: (its JSON schema, its name in an error message)
_TYPES: dict[str, tuple[dict[str, Any], str]] = {
    "string": ({"type": "string"}, "a string"),
    "boolean": ({"type": "boolean"}, "true or false"),
    "integer": ({"type": "integer", "minimum": 1}, "a whole number, 1 or more"),
    "string[]": ({"type": "array", "items": {"type": "string"}}, "an array of strings"),
}


class Parameter(NamedTuple):
    name: str
    note: str
    type: str = "string"
    required: bool = False
    choices: tuple[str, ...] = ()


class Tool(NamedTuple):
    name: str
    title: str
    description: str
    parameters: tuple[Parameter, ...]
    example: dict[str, Any]
    hints: tuple[str, ...]


_NAME = Parameter("name", "The skill's exact name.", required=True)
TOOLS = (
    Tool(
        "skills__list",
        "List or search skills",
        "Find skills for a task, best first, or list them by name. Gives names and descriptions, a page at a time.",
        (
            Parameter("folder", "Only skills of this library folder, by path or alias."),
            Parameter("search", "The task in plain words, or part of a name or description."),
            Parameter("source", "Only skills of this format.", choices=BUILT_IN_FORMATS),
            Parameter("folderTag", "Only skills of folders with this tag."),
            Parameter("limit", "Most skills in the page.", "integer"),
            Parameter("cursor", "The `cursor` of the previous page, to get the next."),
        ),
        {"search": "write a postmortem for last night's outage"},
        ("readOnlyHint", "idempotentHint"),
    ),
    Tool(
        "skills__get",
        "Read a skill",
        "Read a skill's instructions and list its bundled files, or read one of those files.",
        (
            _NAME,
            Parameter("file", "A bundled file to read instead, as `files` lists it."),
            Parameter("raw", "Also give the whole file, frontmatter included.", "boolean"),
            Parameter("folder", "Among skills of one name, the one in this folder, by path or alias."),
            Parameter("sourcePath", "Among skills of one name, the one in this file."),
        ),
        {"name": "postmortem-writing"},
        ("readOnlyHint", "idempotentHint"),
    ),
    Tool(
        "skills__invoke",
        "Invoke a skill",
        "Apply a skill to an input. Gives its instructions with the input, or runs its script if the user allows that.",
        (_NAME, Parameter("input", "The text for the skill to work on.")),
        {"name": "postmortem-writing", "input": "The database was down for 47 minutes."},
        ("destructiveHint", "openWorldHint"),
    ),
    Tool(
        "skills__configure",
        "Configure the library",
        "Show or change the library's folders and blacklist. A folder added here serves skill text only, until the "
        "user confirms it. The user's own blacklist entries stay.",
        (
            Parameter("action", "What to do.", required=True, choices=CONFIGURE_ACTIONS),
            Parameter("folder", "The folder's path, for add_folder and remove_folder."),
            Parameter("alias", "A short name in lowercase kebab-case, for add_folder."),
            Parameter("blacklist", "Names, name globs or path globs, for set_blacklist.", "string[]"),
        ),
        {"action": "add_folder", "folder": "/srv/team-skills", "alias": "team"},
        ("destructiveHint", "idempotentHint"),
    ),
    Tool(
        "skills__reload",
        "Rescan the library",
        "Rescan now, and report the skills added and removed and the files that could not be read.",
        (Parameter("folder", "Rescan only this library folder, by path or alias."),),
        {},
        ("readOnlyHint", "idempotentHint"),
    ),
)


def declaration(tool: Tool) -> dict[str, Any]:
    """The tool as `tools/list` gives it."""
    properties = {}
    for each in tool.parameters:
        choices = {"enum": each.choices} if each.choices else {}
        properties[each.name] = {**_TYPES[each.type][0], **choices, "description": each.note}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    if required := [each.name for each in tool.parameters if each.required]:
        schema["required"] = required
    hints = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
    return {
        "name": tool.name,
        "title": tool.title,
        "description": tool.description,
        "inputSchema": schema,
        "annotations": {hint: hint in tool.hints for hint in hints},
    }


def checked_arguments(name: str, arguments: object) -> dict[str, Any]:
    """The arguments that the tool declares. Others are ignored, and null counts as not given."""
    tool = next((tool for tool in TOOLS if tool.name == name), None)
    if tool is None:
        raise _bad_call(f"Tool {name[:100]} not found; there are " + ", ".join(tool.name for tool in TOOLS))
    given = {} if arguments is None else arguments
    if not isinstance(given, dict):
        raise _bad_call(f"Invalid arguments for tool {name}: they must be an object")
    for parameter in tool.parameters:
        value = given.get(parameter.name)
        if parameter.required if value is None else not _fits(parameter, value):
            wanted = "one of " + ", ".join(parameter.choices) if parameter.choices else _TYPES[parameter.type][1]
            problem = "is required, and must be" if value is None else "must be"
            raise _bad_call(f"Invalid arguments for tool {name}: `{parameter.name}` {problem} {wanted}")
    return {each.name: given[each.name] for each in tool.parameters if given.get(each.name) is not None}


def _fits(parameter: Parameter, value: Any) -> bool:
    if parameter.type == "string[]":
        return isinstance(value, list) and all(isinstance(item, str) for item in value)
    if parameter.type == "integer":
        return type(value) in (int, float) and value >= 1 and value % 1 == 0
    if parameter.type == "boolean":
        return isinstance(value, bool)
    return isinstance(value, str) and (not parameter.choices or value in parameter.choices)


def _bad_call(message: str) -> SingularError:
    return SingularError(f"MCP error -32602: {message}")
