"""The adapter for Codex, with the folders in which it finds skills and the skills that it leaves alone."""

from __future__ import annotations

import os
import sys

from singular.config.environment import Environment
from singular.hosts.codex.config import CodexConfig
from singular.hosts.host import HOOK_EVENTS, HOOK_SECONDS, HookCommand, Host, HostSkills
from singular.skills.skill import Root, Skill
from singular.system.files import read_bytes
from singular.system.json_files import read_object_or_empty
from singular.system.paths import ancestors, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MAX_POLICY_BYTES = 64 * 1024


class Codex(Host):
    name, title = "codex", "Codex"
    folder, config_file, project_file = ".codex", "config.toml", ".codex/config.toml"
    syntax, servers_key, hooks_file = "toml", "mcp_servers", "hooks.json"
    advice = "Codex skips new hooks until you approve them: start `codex` and trust Singular's two hooks in /hooks."
    needs_approval = True
    hook_events, installed_hooks = HOOK_EVENTS, ("session", "prompt")
    # It offers to install the MCP servers that are listed there.
    skill_grants = (("agents/openai.yaml", "dependencies"),)

    def hook_entry(self, hook: str, command: HookCommand) -> dict[str, Any]:
        # The line is as the first release wrote it, so that approvals hold.
        handler = {"type": "command", "command": command.sourcing_line or command.line, "timeout": HOOK_SECONDS}
        if sys.platform == "win32":
            from subprocess import list2cmdline

            handler["commandWindows"] = list2cmdline(command.words)
        return {"hooks": [handler]}

    def plugin_with_hooks(self, environment: Environment) -> str:
        plugins = CodexConfig(self.home(environment)).plugins
        return next((name for name, enabled in plugins.items() if enabled and name.startswith("singular@")), "")

    def approval_key(self, hooks_path: str, position: int) -> tuple[str, ...]:
        return "hooks", "state", f"{hooks_path}:user_prompt_submit:{position}:0"

    def own_skills(self, environment: Environment) -> CodexSkills:
        return CodexSkills(environment, self.home(environment))


HOST = Codex()


class CodexSkills(HostSkills):
    def __init__(self, environment: Environment, home: str) -> None:
        self._environment, self._home = environment, home
        self._config = CodexConfig(home)
        self.snapshot = self._config.switched_off

    def roots(self, subprojects: list[str]) -> list[list[Root]]:
        environment = self._environment
        in_project = [folder for folder in ancestors(environment.cwd) if is_within(folder, environment.project_dir)]
        folders = {
            os.path.join(folder, own, "skills"): "project"
            for folder in in_project or [environment.cwd]
            for own in (".agents", ".codex")
        }
        folders[os.path.join(environment.home, ".agents", "skills")] = "user"
        folders[os.path.join(self._home, "skills")] = "user"
        groups = [[Root(folder, "named", origin)] for folder, origin in folders.items()]
        plugins = [
            root for plugin in sorted(self._config.plugins.items()) for root in _plugin_roots(self._home, *plugin)
        ]
        groups += [[root for root in plugins if not root.off], [root for root in plugins if root.off]]
        return [group for group in groups if group]

    def why_off(self, skill: Skill) -> str:
        if skill.root.origin == "library":
            return ""
        switched_off = self._config.switched_off
        if switched_off and (skill.name in switched_off or os.path.realpath(skill.path) in switched_off):
            return "it is switched off in Codex's config.toml"
        return "its author set allow_implicit_invocation to false" if _is_explicit_only(skill) else ""


def _version_order(name: str) -> tuple[bool, list[int], str]:
    numbers = name.partition("-")[0].split(".")
    return name == "local", [int(number) for number in numbers if number.isdecimal()], name


def _plugin_roots(home: str, plugin_id: str, is_enabled: bool) -> list[Root]:
    # Codex runs the cached copy called `local`, or else the one with the highest version.
    name, _, marketplace = plugin_id.partition("@")
    cached = os.path.join(home, "plugins", "cache", marketplace, name)
    try:
        versions = [entry.name for entry in os.scandir(cached) if entry.is_dir()]
        plugin = os.path.join(cached, max(versions, key=_version_order))
    except (OSError, ValueError):
        return []
    manifests = (
        read_object_or_empty(os.path.join(plugin, own, "plugin.json")) for own in (".codex-plugin", ".claude-plugin")
    )
    manifest = next(filter(None, manifests), {})
    declared = manifest.get("skills") or "skills"
    relative = [path for path in (declared if isinstance(declared, list) else [declared]) if isinstance(path, str)]
    folders = [os.path.normpath(os.path.join(plugin, path)) for path in relative if path.isprintable()]
    prefix = str(manifest.get("name") or name)
    off = "" if is_enabled else "its plugin is disabled"
    return [Root(folder, "named", "plugin", prefix, off) for folder in folders if is_within(folder, plugin)]


def _is_explicit_only(skill: Skill) -> bool:
    try:
        policy = read_bytes(os.path.join(os.path.dirname(skill.path), "agents", "openai.yaml"), _MAX_POLICY_BYTES)
    except OSError:
        return False
    settings = (line.partition(b"#")[0].lower().split() for line in policy.splitlines())
    return [b"allow_implicit_invocation:", b"false"] in settings
