"""The plugins that Claude Code would run here, and the folders that it runs them from."""

from __future__ import annotations

import os

from singular.skills.plugin_layout import is_path, plugin_name, roots_of_plugin
from singular.system.json_files import as_object, read_object_or_empty
from singular.system.paths import main_checkout, repository_root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.config.environment import Environment
    from singular.hosts.claude.settings import ClaudeSettings
    from singular.skills.skill import Root

_DISABLED = "its plugin is disabled"


def holds_here(environment: Environment, project: str) -> bool:
    """Whether a plugin installed for `project` is installed here: any folder or worktree of a repository shares it."""
    if not project or project == environment.start_dir:
        return True
    if not environment.repository:
        return False
    checkout = repository_root(project)
    ours = environment.main_checkout or environment.repository
    return checkout is not None and (checkout == ours or main_checkout(checkout) == ours)


def plugin_roots(environment: Environment, settings: ClaudeSettings) -> list[Root]:
    roots = _session_roots(environment, settings)
    replaced = {root.prefix for root in roots if not root.off}
    folder = environment.plugins_dir
    installed = as_object(read_object_or_empty(os.path.join(folder, "installed_plugins.json")).get("plugins"))
    plugin_ids = sorted({*installed, *filter(settings.enabled_plugins.get, settings.enabled_plugins)})
    marketplaces = read_object_or_empty(os.path.join(folder, "known_marketplaces.json")) if plugin_ids else {}
    for plugin_id in plugin_ids:
        name, _, marketplace = plugin_id.partition("@")
        local = _local_folder(as_object(marketplaces.get(marketplace)))
        off = "" if settings.enabled_plugins.get(plugin_id) else _DISABLED
        if record := _record_here(environment, installed.get(plugin_id)):
            path, declared = record["installPath"], as_object(record.get("entryDeclarations"))
        else:
            path, declared = "", _declared_in(local, name) if local and not off else {}
        # A plugin of a local marketplace runs from its source, wherever it is enabled, installed or not.
        if local and is_path(declared.get("relativeSource")):
            path = os.path.join(local, declared["relativeSource"])
        if not path:
            continue
        if os.access(os.path.join(path, ".orphaned_at"), os.F_OK):
            off = "its plugin is orphaned: it was replaced or uninstalled"
        elif name in replaced:
            off = "a plugin of that name in CLAUDE_CODE_PLUGIN_DIRS replaces its plugin"
        roots += roots_of_plugin(os.path.normpath(path), name, declared, off)
    return roots


def _session_roots(environment: Environment, settings: ClaudeSettings) -> list[Root]:
    """The plugins in CLAUDE_CODE_PLUGIN_DIRS, the only form of `--plugin-dir` that a hook can see."""
    roots = []
    for entry in filter(None, environment.variables.get("CLAUDE_CODE_PLUGIN_DIRS", "").split(os.pathsep)):
        path = environment.expand(entry, environment.start_dir)
        name = plugin_name(path, os.path.basename(path))
        is_off = settings.enabled_plugins.get(f"{name}@inline") is False
        roots += roots_of_plugin(path, name, {}, _DISABLED if is_off else "")
    return roots


def _record_here(environment: Environment, installs: object) -> dict[str, Any]:
    """The install record for this folder, or else the repository's, or else the user's."""
    records = [as_object(record) for record in (installs if isinstance(installs, list) else [installs])]
    usable = [
        (project == environment.start_dir, bool(project), record)
        for record in records
        if is_path(record.get("installPath"))
        and (not (project := record.get("projectPath")) or (is_path(project) and holds_here(environment, project)))
    ]
    return max(usable, key=lambda found: found[:2])[2] if usable else {}


def _local_folder(marketplace: dict[str, Any]) -> str:
    location = marketplace.get("installLocation")
    is_local = as_object(marketplace.get("source")).get("source") == "directory"
    return str(location) if is_local and is_path(location) else ""


def _declared_in(marketplace: str, name: str) -> dict[str, Any]:
    """A marketplace's entry for a plugin, in the form that an install record keeps."""
    entries = read_object_or_empty(os.path.join(marketplace, ".claude-plugin", "marketplace.json")).get("plugins")
    for entry in map(as_object, entries if isinstance(entries, list) else []):
        if entry.get("name") == name:
            return {**entry, "relativeSource": entry.get("source")}
    return {}
