"""How the plugin is registered, read from Claude Code's own files. No process is started."""

from __future__ import annotations

import os
from functools import cached_property
from typing import Any, NamedTuple

from singular.config.environment import Environment
from singular.hosts.claude.plugins import holds_here
from singular.hosts.claude.settings import ClaudeSettings
from singular.system.json_files import as_object, read_object
from singular.system.paths import is_within

MARKETPLACE = "singular"
PLUGIN_ID = f"singular@{MARKETPLACE}"


class Marketplace(NamedTuple):
    """A plugin marketplace. `source` is what `claude plugin marketplace add` takes; a local one has a `folder`."""

    source: str
    git_url: str = ""
    folder: str = ""

    def is_at(self, folder: str) -> bool:
        return bool(self.folder) and os.path.realpath(self.folder) == os.path.realpath(folder)


class Registration(NamedTuple):
    """One installation. `project` is empty at user scope, and `root` is the folder that its hooks run from."""

    id: str
    scope: str
    project: str
    version: str = ""
    root: str = ""
    marketplace: Marketplace | None = None

    def runs_from(self, folder: str) -> bool:
        return self.marketplace is not None and self.marketplace.is_at(folder)


def find_marketplace(plugins_dir: str, name: str = MARKETPLACE) -> Marketplace | None:
    known = read_object(os.path.join(plugins_dir, "known_marketplaces.json"))
    source = as_object(as_object(known.get(name)).get("source"))
    ref = f"#{source['ref']}" if source.get("ref") else ""
    if source.get("source") == "directory":
        return Marketplace(str(source.get("path")), folder=str(source.get("path")))
    if source.get("source") == "github":
        return Marketplace(f"{source.get('repo')}{ref}", f"https://github.com/{source.get('repo')}.git{ref}")
    address = f"{source.get('url') or source.get('path')}{ref}"
    return Marketplace(address, address if source.get("source") == "git" else "") if source else None


def _registration(plugins_dir: str, plugin_id: str, record: dict[str, Any]) -> Registration:
    marketplace = find_marketplace(plugins_dir, plugin_id.partition("@")[2])
    root = str(record.get("installPath", ""))
    relative = as_object(record.get("entryDeclarations")).get("relativeSource")
    if marketplace and marketplace.folder and isinstance(relative, str):
        root = os.path.normpath(os.path.join(marketplace.folder, relative))
    scope, project = str(record.get("scope", "user")), str(record.get("projectPath") or "")
    return Registration(plugin_id, scope, project, str(record.get("version", "")), root, marketplace)


class PluginState:
    """Claude Code's settings and its installations of Singular. Each is read once, on demand."""

    def __init__(self, environment: Environment) -> None:
        self.environment = environment

    def forget(self) -> None:
        for cached in ("settings", "registrations"):
            vars(self).pop(cached, None)

    @cached_property
    def settings(self) -> ClaudeSettings:
        return ClaudeSettings(self.environment)

    @cached_property
    def registrations(self) -> list[Registration]:
        """Every installation of a plugin named singular, from whichever marketplace."""
        folder = self.environment.plugins_dir
        installed = as_object(read_object(os.path.join(folder, "installed_plugins.json")).get("plugins"))
        found = (
            _registration(folder, plugin_id, record)
            for plugin_id, records in installed.items()
            if plugin_id.startswith("singular@") and isinstance(records, list)
            for record in records
            if isinstance(record, dict)
        )
        return list(dict.fromkeys(found))

    @property
    def here(self) -> list[Registration]:
        """The user's installations, and those made in this folder or above it; the enabled ones first."""
        cwd = self.environment.cwd
        here = [one for one in self.registrations if not one.project or is_within(cwd, os.path.realpath(one.project))]
        return sorted(here, key=lambda found: not self.is_enabled(found))

    @property
    def to_report(self) -> list[Registration]:
        """As `here`, with those that were made elsewhere and that Claude Code would run here."""
        elsewhere = [
            found
            for found in self.registrations
            if holds_here(self.environment, found.project)
            or (found.marketplace and found.marketplace.folder and self.is_enabled(found))
        ]
        return sorted(dict.fromkeys([*self.here, *elsewhere]), key=lambda found: not self.is_enabled(found))

    def is_enabled(self, found: Registration) -> bool:
        return bool(self.settings.plugin_switch(found.id)[0])

    def is_enabled_where_installed(self, found: Registration) -> bool:
        if found.project:
            return PluginState(Environment(self.environment.variables, found.project)).is_enabled(found)
        return bool(self.settings.setting("enabledPlugins", found.id, files=[self.settings.user_file])[0])

    def hooks_switched_off(self, found: Registration) -> tuple[str, str]:
        """The setting that stops this plugin's hooks, and its file; ("", "") if none does."""
        settings = self.settings
        is_managed = settings.plugin_switch(found.id)[1] in settings.managed_files
        is_off, path = settings.setting("disableAllHooks")
        # Only an administrator can stop the hooks of a plugin that an administrator enabled.
        if is_off and (path in settings.managed_files or not is_managed):
            return "disableAllHooks", path
        is_off, path = settings.managed("allowManagedHooksOnly")
        return ("allowManagedHooksOnly", path) if is_off and not is_managed else ("", "")
