"""What the user has switched on and off in Claude Code's own settings files. They are only ever read."""

from __future__ import annotations

import os
import sys

from singular.state.errors import SingularError
from singular.state.json_files import read_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.state.environment import Environment

_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}


def host_object(path: str) -> dict[str, Any]:
    """A JSON file of the host's. A broken one counts as empty, as it does for the host."""
    try:
        return read_object(path)
    except SingularError:
        return {}


def as_object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


class ClaudeSettings:
    """User, project, local and managed settings; each overrides the one before."""

    def __init__(self, environment: Environment) -> None:
        # Started in a subfolder, Claude Code keeps local settings at the repository's root.
        local_folders = dict.fromkeys((environment.start_dir, environment.project_dir))
        paths = (
            os.path.join(environment.claude_dir, "settings.json"),
            os.path.join(environment.start_dir, ".claude", "settings.json"),
            *(os.path.join(folder, ".claude", "settings.local.json") for folder in local_folders),
            os.path.join(_MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code"), "managed-settings.json"),
        )
        self.layers = [layer for layer in map(host_object, paths) if layer]
        self.enabled_plugins = self._merged("enabledPlugins")
        self.skill_overrides = self._merged("skillOverrides")
        rules = [as_object(layer.get("permissions")).get("deny") for layer in self.layers]
        self._denied = [str(rule) for listed in rules if isinstance(listed, list) for rule in listed]

    def _merged(self, key: str) -> dict[str, Any]:
        return {name: value for layer in self.layers for name, value in as_object(layer.get(key)).items()}

    def why_off(self, name: str, *, from_plugin: bool) -> str:
        """Why the Skill tool would refuse this name, or ""."""
        # Claude Code applies no override to a plugin's skills.
        if not from_plugin and self.skill_overrides.get(name) in ("off", "user-invocable-only"):
            return f'skillOverrides sets it to "{self.skill_overrides[name]}"'
        if ":" in name and self.enabled_plugins.get(f"{name.partition(':')[0]}@skills-dir") is False:
            return "its plugin is disabled"
        return "a permission rule denies it" if any(_denies(rule, name) for rule in self._denied) else ""


def _denies(rule: str, name: str) -> bool:
    tool, _, wanted = rule.removesuffix(")").partition("(")
    wanted = wanted.removeprefix("/").removesuffix(" *")
    is_prefix = wanted.endswith(":*") and name.startswith(wanted[:-2])
    return tool == "Skill" and (is_prefix or wanted in ("", "*", name))
