"""How the plugin is registered, read from Claude Code's own files. No process is started."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from singular.config.context import Context
from singular.config.environment import Environment
from singular.hosts.claude.plugins import holds_here
from singular.hosts.claude.settings import ClaudeSettings
from singular.system.errors import SingularError
from singular.system.json_files import read_object, read_object_or_empty
from singular.system.paths import is_within

MARKETPLACE = "singular"
PLUGIN_ID = f"singular@{MARKETPLACE}"


class Marketplace(NamedTuple):
    """`source` is what `claude plugin marketplace add` takes. A plugin runs from the `folder` of a local one."""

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
    version: str
    root: str
    marketplace: Marketplace | None

    @property
    def marketplace_name(self) -> str:
        return self.id.partition("@")[2]

    def runs_from(self, folder: str) -> bool:
        return self.marketplace is not None and self.marketplace.is_at(folder)

    def applies_in(self, folder: str) -> bool:
        return not self.project or is_within(folder, os.path.realpath(self.project))


def _inside(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def manifest_of(plugin_folder: str) -> dict[str, Any]:
    return read_object_or_empty(os.path.join(plugin_folder, ".claude-plugin", "plugin.json"))


def find_marketplace(plugins_dir: str, name: str = MARKETPLACE) -> Marketplace | None:
    source = _inside(read_object(os.path.join(plugins_dir, "known_marketplaces.json")), name, "source")
    ref = f"#{source['ref']}" if source.get("ref") else ""
    if source.get("source") == "directory":
        return Marketplace(str(source.get("path")), folder=str(source.get("path")))
    if source.get("source") == "github":
        return Marketplace(f"{source.get('repo')}{ref}", f"https://github.com/{source.get('repo')}.git{ref}")
    address = f"{source.get('url') or source.get('path')}{ref}"
    return Marketplace(address, address if source.get("source") == "git" else "") if source else None


def registrations(environment: Environment) -> list[Registration]:
    """Every installation of a plugin named singular, from whichever marketplace."""
    plugins_dir = environment.plugins_dir
    installed = _inside(read_object(os.path.join(plugins_dir, "installed_plugins.json")), "plugins")
    return [
        _registration(plugins_dir, plugin_id, record)
        for plugin_id, records in installed.items()
        if plugin_id.startswith("singular@") and isinstance(records, list)
        for record in records
        if isinstance(record, dict)
    ]


def _registration(plugins_dir: str, plugin_id: str, record: dict[str, Any]) -> Registration:
    marketplace = find_marketplace(plugins_dir, plugin_id.partition("@")[2])
    root = str(record.get("installPath", ""))
    relative = _inside(record, "entryDeclarations").get("relativeSource")
    if marketplace and marketplace.folder and isinstance(relative, str):
        root = os.path.normpath(os.path.join(marketplace.folder, relative))
    scope, project = str(record.get("scope", "user")), str(record.get("projectPath") or "")
    return Registration(plugin_id, scope, project, str(record.get("version", "")), root, marketplace)


def registrations_here(environment: Environment) -> list[Registration]:
    """The user's, and those made in this folder or above it; the enabled ones first."""
    here = [found for found in registrations(environment) if found.applies_in(environment.cwd)]
    return sorted(here, key=lambda found: not is_enabled(environment, found))


def registrations_to_report(environment: Environment) -> list[Registration]:
    """As `registrations_here`, with those that were made elsewhere and that Claude Code would run here."""
    relevant = [
        found
        for found in registrations(environment)
        if found.applies_in(environment.cwd)
        or holds_here(environment, found.project)
        or (found.marketplace and found.marketplace.folder and is_enabled(environment, found))
    ]
    return sorted(
        relevant, key=lambda found: (not is_enabled(environment, found), not found.applies_in(environment.cwd))
    )


def is_enabled(environment: Environment, registration: Registration, *, in_own_scope: bool = False) -> bool:
    """Whether it is on in this folder or, with `in_own_scope`, where it was installed."""
    if in_own_scope and registration.project:
        environment = Environment(environment.variables, registration.project)
    settings = ClaudeSettings(environment)
    if in_own_scope and not registration.project:
        return bool(settings.setting("enabledPlugins", registration.id, files=[settings.user_file])[0])
    return bool(settings.plugin_switch(registration.id)[0])


def hooks_switched_off(settings: ClaudeSettings, plugin_id: str) -> tuple[str, str]:
    """The setting that stops this plugin's hooks, and its file; ("", "") if none does."""
    is_managed = settings.plugin_switch(plugin_id)[1] in settings.managed_files
    is_off, path = settings.setting("disableAllHooks")
    # Only an administrator can stop the hooks of a plugin that an administrator enabled.
    if is_off and (path in settings.managed_files or not is_managed):
        return "disableAllHooks", path
    is_off, path = settings.managed("allowManagedHooksOnly")
    return ("allowManagedHooksOnly", path) if is_off and not is_managed else ("", "")


def describe_installation(context: Context) -> tuple[dict[str, Any], str]:
    """For `status`: the facts as JSON, and as one line."""
    environment = context.environment
    absent = {"installed": False, "enabled": False}
    try:
        here = registrations_to_report(environment)
    except SingularError as error:
        return {**absent, "problem": error.message}, f"unknown: {error.message}"
    if not here:
        if context.in_host and (root := environment.variables.get("CLAUDE_PLUGIN_ROOT")):
            return {**absent, "enabled": True, "path": root}, f"loaded for this session only, from {root}"
        return absent, "not installed in Claude Code; run `singular install`"
    found = here[0]
    running = manifest_of(found.root).get("version")
    enabled = is_enabled(environment, found)
    data = {
        "installed": True,
        "enabled": enabled,
        "id": found.id,
        "version": running or found.version,
        "scope": found.scope,
        "path": found.root,
        "source": found.marketplace.source if found.marketplace else None,
    }
    line = f"{found.id} {data['version']}, {'enabled' if enabled else 'disabled'}, in {found.root}"
    if not running:
        data["problem"] = "its folder is missing or damaged"
    elif hooks_switched_off(ClaudeSettings(environment), found.id)[0]:
        data["problem"] = "hooks are switched off"
    return data, line + (f"; {data['problem']}, see `singular doctor`" if "problem" in data else "")
