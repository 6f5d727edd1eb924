"""The folders in which Claude Code finds skills, best first. Roots that change together come as one group."""

from __future__ import annotations

import os

from singular.skills.claude_settings import as_object, host_object
from singular.skills.plugin_layout import is_path, roots_of_plugin
from singular.skills.skill import Root
from singular.state.environment import ancestors

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.skills.claude_settings import ClaudeSettings
    from singular.state.environment import Environment


def claude_roots(environment: Environment, settings: ClaudeSettings, subprojects: list[str]) -> list[list[Root]]:
    """`subprojects` are folders below the start that have a `.claude/skills` of their own."""
    commands = os.path.join(environment.claude_dir, "commands")
    groups = [[Root(environment.skills_dir, "skills", "user"), Root(commands, "commands", "user")]]
    for folder in _project_folders(environment):
        own = os.path.join(folder, ".claude")
        if os.path.isdir(own) and os.path.realpath(own) != os.path.realpath(environment.claude_dir):
            groups.append([Root(os.path.join(own, layout), layout, "project") for layout in ("skills", "commands")])
    plugins = _plugin_roots(environment, settings)
    groups += [[root for root in plugins if not root.off], [root for root in plugins if root.off]]
    below = [Root(os.path.join(folder, ".claude", "skills"), "skills", "project") for folder in subprojects]
    for root in below:
        root.by_file = True
    return [group for group in (*groups, below) if group]


def _project_folders(environment: Environment) -> list[str]:
    folders = []
    for folder in ancestors(environment.start_dir):
        if folder == environment.real_home:
            break
        folders.append(folder)
        if folder == environment.repository:
            break
    return folders


def _plugin_roots(environment: Environment, settings: ClaudeSettings) -> list[Root]:
    folder = os.path.join(environment.claude_dir, "plugins")
    installed = as_object(host_object(os.path.join(folder, "installed_plugins.json")).get("plugins"))
    marketplaces = host_object(os.path.join(folder, "known_marketplaces.json")) if installed else {}
    roots = []
    for plugin_id, installs in sorted(installed.items()):
        entries = [as_object(entry) for entry in (installs if isinstance(installs, list) else [installs])]
        here = (None, environment.start_dir, environment.project_dir)
        entries = [entry for entry in entries if entry.get("projectPath") in here and is_path(entry.get("installPath"))]
        if not entries:
            continue
        entry = max(entries, key=lambda entry: "projectPath" in entry)
        name, _, marketplace = plugin_id.partition("@")
        path = _live_folder(entry, as_object(marketplaces.get(marketplace)))
        off = "" if settings.enabled_plugins.get(plugin_id) else "its plugin is disabled"
        if os.access(os.path.join(path, ".orphaned_at"), os.F_OK):
            off = "its plugin is orphaned: it was replaced or uninstalled"
        roots += roots_of_plugin(path, name, as_object(entry.get("entryDeclarations")), off)
    return roots


def _live_folder(entry: dict[str, Any], marketplace: dict[str, Any]) -> str:
    """A plugin from a local marketplace runs from its source, not from the cached copy."""
    location, source = (
        marketplace.get("installLocation"),
        as_object(entry.get("entryDeclarations")).get("relativeSource"),
    )
    if as_object(marketplace.get("source")).get("source") == "directory" and is_path(location) and is_path(source):
        return os.path.normpath(os.path.join(str(location), str(source)))
    return str(os.path.normpath(entry["installPath"]))
