"""The few facts that Singular needs from Codex's config.toml, read as Codex writes them: a header, then a key a line.

This runs on every prompt, where a whole TOML reader and the `re` module behind it would double the time.
"""

from __future__ import annotations

import os

from singular.system import quick_json
from singular.system.files import read_bytes

MAX_CONFIG_BYTES = 4 * 1024 * 1024


class CodexConfig:
    """Whether each plugin is enabled, by id, and the names and real paths of the skills that are switched off."""

    def __init__(self, codex_home: str) -> None:
        self.plugins: dict[str, bool] = {}
        self.switched_off: set[str] = set()
        for header, pairs in _tables(os.path.join(codex_home, "config.toml")):
            enabled = not pairs.get("enabled", "").startswith("false")
            if header.startswith("[plugins."):
                key = header.removeprefix("[plugins.")
                plugin_id = _string(key)
                if plugin_id and key[len(plugin_id) + 2 :].startswith("]"):
                    self.plugins[plugin_id] = enabled
            elif header.startswith("[[skills.config]]"):
                path = _string(pairs.get("path", ""))
                skill = os.path.realpath(os.path.join(codex_home, os.path.expanduser(path))) if path else ""
                skill = skill or _string(pairs.get("name", ""))
                (self.switched_off.discard if enabled else self.switched_off.add)(skill)


def _tables(path: str) -> list[tuple[str, dict[str, str]]]:
    try:
        text = read_bytes(path, MAX_CONFIG_BYTES).decode("utf-8", "replace").lstrip("\ufeff")
    except OSError:
        return []
    tables: list[tuple[str, dict[str, str]]] = []
    open_quotes = ""
    for line in map(str.strip, text.split("\n")):
        if open_quotes:
            open_quotes = "" if open_quotes in line else open_quotes
        elif line.startswith("["):
            tables.append((line.replace(" ", "").replace("\t", ""), {}))
        elif not line.startswith("#"):
            key, _, value = map(str.strip, line.partition("="))
            if value[:3] in ('"""', "'''") and value[:3] not in value[3:]:
                open_quotes = value[:3]
            elif tables:
                tables[-1][1][key] = value
    return tables


def _string(text: str) -> str:
    """The quoted string that `text` starts with; empty if there is none."""
    if text.startswith("'"):
        return text[1:].partition("'")[0].replace("\0", "")
    end = text.replace("\\\\", "..").replace('\\"', "..").find('"', 1)
    try:
        return str(quick_json.loads(text[: end + 1].encode())).replace("\0", "") if text.startswith('"') else ""
    except ValueError:
        return ""
