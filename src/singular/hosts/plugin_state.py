"""How the plugin is registered, read from Claude Code's own files. No process is started."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

from singular.skills.claude_settings import host_object
from singular.state.context import Context
from singular.state.environment import Environment, is_within
from singular.state.errors import SingularError
from singular.state.json_files import read_object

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
    return host_object(os.path.join(plugin_folder, ".claude-plugin", "plugin.json"))


def find_marketplace(claude_dir: str, name: str = MARKETPLACE) -> Marketplace | None:
    source = _inside(read_object(os.path.join(claude_dir, "plugins", "known_marketplaces.json")), name, "source")
    ref = f"#{source['ref']}" if source.get("ref") else ""
    if source.get("source") == "directory":
        return Marketplace(str(source.get("path")), folder=str(source.get("path")))
    if source.get("source") == "github":
        return Marketplace(f"{source.get('repo')}{ref}", f"https://github.com/{source.get('repo')}.git{ref}")
    address = f"{source.get('url') or source.get('path')}{ref}"
    return Marketplace(address, address if source.get("source") == "git" else "") if source else None


def registrations(claude_dir: str) -> list[Registration]:
    """Every installation of a plugin named singular, from whichever marketplace."""
    installed = _inside(read_object(os.path.join(claude_dir, "plugins", "installed_plugins.json")), "plugins")
    return [
        _registration(claude_dir, plugin_id, record)
        for plugin_id, records in installed.items()
        if plugin_id.startswith("singular@") and isinstance(records, list)
        for record in records
        if isinstance(record, dict)
    ]


def _registration(claude_dir: str, plugin_id: str, record: dict[str, Any]) -> Registration:
    marketplace = find_marketplace(claude_dir, plugin_id.partition("@")[2])
    root = str(record.get("installPath", ""))
    relative = _inside(record, "entryDeclarations").get("relativeSource")
    if marketplace and marketplace.folder and isinstance(relative, str):
        root = os.path.normpath(os.path.join(marketplace.folder, relative))
    scope, project = str(record.get("scope", "user")), str(record.get("projectPath") or "")
    return Registration(plugin_id, scope, project, str(record.get("version", "")), root, marketplace)


def registrations_here(environment: Environment) -> list[Registration]:
    """Those that hold in this project, the enabled ones first."""
    here = [found for found in registrations(environment.claude_dir) if found.applies_in(environment.cwd)]
    return sorted(here, key=lambda found: not is_enabled(environment, found))


def settings_files(environment: Environment) -> list[str]:
    """Claude Code's settings for this project, the user's first. A later file overrides an earlier one."""
    folders = dict.fromkeys((environment.project_dir, environment.start_dir))
    names = ("settings.json", "settings.local.json")
    in_project = [os.path.join(folder, ".claude", name) for folder in folders for name in names]
    return list(dict.fromkeys([os.path.join(environment.claude_dir, names[0]), *in_project]))


def claude_setting(files: list[str], *keys: str) -> tuple[Any, str]:
    """A setting's value and the file that decides it; (None, "") if none does."""
    for path in reversed(files):
        section = _inside(host_object(path), *keys[:-1])
        if keys[-1] in section:
            return section[keys[-1]], path
    return None, ""


def is_enabled(environment: Environment, registration: Registration, *, in_own_scope: bool = False) -> bool:
    """Whether it is on in this project or, with `in_own_scope`, in the scope where it was installed."""
    files = settings_files(environment)
    deciding = files[:1] if in_own_scope and not registration.project else files
    return bool(claude_setting(deciding, "enabledPlugins", registration.id)[0])


def describe_installation(context: Context) -> tuple[dict[str, Any], str]:
    """For `status`: the facts as JSON, and as one line."""
    environment = context.environment
    absent = {"installed": False, "enabled": False}
    try:
        here = registrations_here(environment)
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
    elif claude_setting(settings_files(environment), "disableAllHooks")[0]:
        data["problem"] = "hooks are switched off"
    return data, line + (f"; {data['problem']}, see `singular doctor`" if "problem" in data else "")
