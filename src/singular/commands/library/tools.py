"""`singular tools`: the MCP tools, without starting a server."""

from __future__ import annotations

import json
from typing import Any

from singular.commands.framework.call import Action, Call, Result, columns
from singular.serving.tool_table import TOOLS, Tool


def _described(tool: Tool) -> dict[str, Any]:
    params = [
        {
            "name": each.name,
            "type": each.type,
            "required": each.required,
            "note": f"{each.note} One of: {', '.join(each.choices)}." if each.choices else each.note,
        }
        for each in tool.parameters
    ]
    return {"name": tool.name, "description": tool.description, "params": params, "example": json.dumps(tool.example)}


def _tools(call: Call) -> Result:
    tools = list(map(_described, TOOLS))
    sections = []
    for tool in tools:
        rows = [
            (each["name"], each["type"] + (", required" if each["required"] else ""), each["note"])
            for each in tool["params"]
        ]
        sections.append(
            f"{tool['name']}\n  {tool['description']}\n{columns(rows, indent='    ')}\n  Example: {tool['example']}"
        )
    return Result("\n\n".join(sections), {"tools": tools})


ACTIONS = {"": Action(_tools, any_config=True)}
