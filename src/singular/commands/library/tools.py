"""`singular tools`: the MCP tools, without starting a server."""

from __future__ import annotations

import json

from singular.commands.framework.call import Action, Call, Result, columns
from singular.serving.tool_table import TOOLS


def _tools(call: Call) -> Result:
    tools, sections = [], []
    for tool in TOOLS:
        params, rows, example = [], [], json.dumps(tool.example)
        for each in tool.parameters:
            note = f"{each.note} One of: {', '.join(each.choices)}." if each.choices else each.note
            params.append({"name": each.name, "type": each.type, "required": each.required, "note": note})
            rows.append((each.name, each.type + (", required" if each.required else ""), note))
        tools.append({"name": tool.name, "description": tool.description, "params": params, "example": example})
        sections.append(f"{tool.name}\n  {tool.description}\n{columns(rows, indent='    ')}\n  Example: {example}")
    return Result("\n\n".join(sections), {"tools": tools})


ACTIONS = {"": Action(_tools, any_config=True)}
