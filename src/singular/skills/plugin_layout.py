"""Where a plugin in the `.claude-plugin` format keeps its skills and commands."""

from __future__ import annotations

import os

from singular.skills.skill import Root
from singular.system.json_files import read_object_or_empty
from singular.system.paths import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def is_path(value: object) -> bool:
    return isinstance(value, str) and bool(value) and value.isprintable()


def _declared(plugin: str, value: object) -> list[str]:
    paths = filter(is_path, value if isinstance(value, list) else [value])
    return [path for relative in paths if is_within(path := os.path.normpath(f"{plugin}/{relative}"), plugin)]


def manifest_of(plugin: str) -> dict[str, Any]:
    return read_object_or_empty(os.path.join(plugin, ".claude-plugin", "plugin.json"))


def plugin_name(plugin: str, default: str, manifest: dict[str, Any] | None = None) -> str:
    name = (manifest_of(plugin) if manifest is None else manifest).get("name")
    return str(name) if is_path(name) else default


def roots_of_plugin(path: str, name: str, entry: dict[str, Any], off: str) -> list[Root]:
    """A plugin's roots, by the rules that the real client follows. `entry` is what its marketplace declares."""
    manifest = manifest_of(path)
    prefix = plugin_name(path, name, manifest)
    usual, chosen = os.path.join(path, "skills"), _declared(path, entry.get("skills"))
    extra = chosen + _declared(path, manifest.get("skills"))
    layouts = {}
    # Plugins that share their marketplace's root get only the skills that they choose from it.
    if not (chosen and entry.get("relativeSource") in (".", "./")):
        layouts[usual] = "skills"
        extra = [folder for folder in extra if os.path.dirname(folder) != usual]
    if not extra and not os.access(usual, os.F_OK) and os.access(os.path.join(path, "SKILL.md"), os.F_OK):
        extra = [path]
    for folder in extra:
        layouts[folder] = "single" if os.path.isfile(os.path.join(folder, "SKILL.md")) else "skills"
    commands = _declared(path, manifest.get("commands")) + _declared(path, entry.get("commands"))
    layouts.update(dict.fromkeys(commands or [os.path.join(path, "commands")], "commands"))
    return [Root(folder, layout, "plugin", prefix, off) for folder, layout in layouts.items()]
