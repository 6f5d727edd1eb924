"""The folders in which Codex finds skills, best first, and the skills that it has been told to leave alone."""

from __future__ import annotations

import os

from singular.hosts.codex.config import CodexConfig
from singular.skills.skill import Root
from singular.system.files import read_bytes
from singular.system.json_files import read_object_or_empty
from singular.system.paths import ancestors, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.environment import Environment
    from singular.skills.skill import Skill

_MAX_POLICY_BYTES = 64 * 1024


class CodexRoot(Root):
    __slots__ = ("config",)

    def __init__(self, path: str, origin: str, config: CodexConfig, prefix: str = "", off: str = "") -> None:
        super().__init__(path, "codex", origin, prefix, off)
        self.config = config


def codex_home(environment: Environment) -> str:
    return environment.expand(environment.variables.get("CODEX_HOME") or "~/.codex")


def codex_roots(environment: Environment) -> list[list[Root]]:
    home = codex_home(environment)
    config = CodexConfig(home)
    in_project = [folder for folder in ancestors(environment.cwd) if is_within(folder, environment.project_dir)]
    folders = {
        os.path.join(folder, own, "skills"): "project"
        for folder in in_project or [environment.cwd]
        for own in (".agents", ".codex")
    }
    folders[os.path.join(environment.home, ".agents", "skills")] = "user"
    folders[os.path.join(home, "skills")] = "user"
    groups: list[list[Root]] = [[CodexRoot(folder, origin, config)] for folder, origin in folders.items()]
    plugins = [root for plugin_id in sorted(config.plugins) for root in _plugin_roots(home, plugin_id, config)]
    groups += [[root for root in plugins if not root.off], [root for root in plugins if root.off]]
    return [group for group in groups if group]


def _version_order(name: str) -> tuple[bool, list[int], str]:
    numbers = name.partition("-")[0].split(".")
    return name == "local", [int(number) for number in numbers if number.isdecimal()], name


def _plugin_roots(home: str, plugin_id: str, config: CodexConfig) -> list[Root]:
    """Codex runs the cached copy called `local`, or else the one with the highest version."""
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
    off = "" if config.plugins[plugin_id] else "its plugin is disabled"
    return [CodexRoot(folder, "plugin", config, prefix, off) for folder in folders if is_within(folder, plugin)]


def why_off(skill: Skill) -> str:
    switched_off = skill.root.config.switched_off if isinstance(skill.root, CodexRoot) else set()
    if switched_off and (skill.name in switched_off or os.path.realpath(skill.path) in switched_off):
        return "it is switched off in Codex's config.toml"
    try:
        policy = read_bytes(os.path.join(os.path.dirname(skill.path), "agents", "openai.yaml"), _MAX_POLICY_BYTES)
    except OSError:
        return ""
    settings = (line.partition(b"#")[0].lower().split() for line in policy.splitlines())
    is_off = [b"allow_implicit_invocation:", b"false"] in settings
    return "its author set allow_implicit_invocation to false" if is_off else ""
