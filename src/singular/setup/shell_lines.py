"""Hook commands for a machine without sh, where a host may hand them to either PowerShell or Git Bash."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Mapping, Sequence

from singular.config.environment import Environment
from singular.config.processes import locate_program

SH = "/bin/sh"
_BARE = re.compile(r"[\w/:.-]+", re.A)
# PowerShell takes the curly ones for quotes too.
_SINGLE_QUOTES = re.compile("(['\u2018-\u201b]+)")
_PLUGIN_HOOK = re.compile(r" hook (\w+);")


def lacks_sh(environment: Environment) -> bool:
    """Always on Windows, where the PATH of this terminal says nothing of the host's."""
    return sys.platform == "win32" or not (os.path.exists(SH) and locate_program(environment, "sh"))


def portable_line(words: Sequence[str]) -> str:
    """A line that sh and PowerShell both split into `words`, and that ends with status 0."""
    return " ".join(_portable_word(word.replace(os.sep, "/")) for word in words) + "; exit 0"


def _portable_word(word: str) -> str:
    """Quote an absolute path after its first character, as PowerShell runs no program whose word opens with a quote."""
    if _BARE.fullmatch(word):
        return word
    parts = filter(None, _SINGLE_QUOTES.split(word[1:]))
    return word[0] + "".join(f'"{part}"' if _SINGLE_QUOTES.match(part) else f"'{part}'" for part in parts)


def plugin_without_sh(files: Mapping[str, bytes], start: Sequence[str]) -> dict[str, bytes]:
    """The plugin's hooks.json and .mcp.json, with the command `start` in place of launch.sh."""
    hooks, servers = (json.loads(files[name]) for name in ("hooks/hooks.json", ".mcp.json"))
    for handler in (one for groups in hooks["hooks"].values() for group in groups for one in group["hooks"]):
        if found := _PLUGIN_HOOK.search(handler["command"]):
            handler["command"] = portable_line([*start, "hook", found[1]])
    for server in servers["mcpServers"].values():
        server.update(command=start[0], args=[*start[1:], *server["args"][server["args"].index("serve") :]])
    return {
        "hooks/hooks.json": json.dumps(hooks, indent=2).encode(),
        ".mcp.json": json.dumps(servers, indent=2).encode(),
    }
