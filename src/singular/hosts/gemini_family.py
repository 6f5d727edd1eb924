"""What Gemini CLI and its fork Qwen Code share: one settings file for servers and hooks, and extensions."""

from __future__ import annotations

import os
import sys

from singular.config.environment import Environment
from singular.hosts.host import Host
from singular.hosts.named_skills import NamedSkills, strings
from singular.skills.globs import name_matches
from singular.system.files import names_in
from singular.system.json_files import as_object, read_commented_or_empty, read_object_or_empty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class GeminiFamily(Host):
    config_file, syntax = "settings.json", "jsonc"
    installed_hooks = ("session", "prompt", "skill")
    # The folder of an administrator's settings: on macOS and Windows, and elsewhere.
    system_folders: tuple[str, str]

    def settings(self, environment: Environment) -> list[dict[str, Any]]:
        """The content of each settings file. A later one overrides, but lists of what is disabled add up."""
        on_mac, name = self.system_folders
        usual = {"darwin": f"/Library/Application Support/{on_mac}", "win32": f"C:\\ProgramData\\{name}"}
        system = usual.get(sys.platform, f"/etc/{name}")
        own = (self.config_path(environment, scope) for scope in ("user", "project"))
        paths = (os.path.join(system, "system-defaults.json"), *own, os.path.join(system, "settings.json"))
        return [content for content in map(read_commented_or_empty, paths) if content]

    def extensions(self, environment: Environment) -> dict[str, tuple[str, bool]]:
        """Each extension by name, with its folder and whether it is enabled here."""
        folder, found = os.path.join(self.home(environment), "extensions"), {}
        switches = read_object_or_empty(os.path.join(folder, "extension-enablement.json"))
        for path in (os.path.join(folder, name) for name in names_in(folder)):
            installed = read_object_or_empty(os.path.join(path, f".{self.name}-extension-install.json"))
            linked = strings(installed.get("source")) if installed.get("type") == "link" else []
            source = os.path.join(folder, linked[0]) if linked else path
            for name in strings(read_object_or_empty(os.path.join(source, f"{self.name}-extension.json")).get("name")):
                found[name] = source, _is_enabled(strings(as_object(switches.get(name)).get("overrides")), environment)
        return found


def _is_enabled(overrides: list[str], environment: Environment) -> bool:
    here = "/" + environment.cwd.replace(os.sep, "/").strip("/") + "/"
    applying = [rule for rule in overrides if name_matches(rule.removeprefix("!"), here)]
    return not applying or not applying[-1].startswith("!")


def setting(files: list[dict[str, Any]], *keys: str) -> Any:
    """The value that counts, or None."""
    return next((value for value in reversed(_values(files, keys)) if value is not None), None)


def all_listed(files: list[dict[str, Any]], *keys: str) -> list[str]:
    return [item for value in _values(files, keys) for item in strings(value)]


def _values(files: list[dict[str, Any]], keys: tuple[str, ...]) -> list[Any]:
    values: list[Any] = files
    for key in keys:
        values = [as_object(value).get(key) for value in values]
    return values


class FamilySkills(NamedSkills):
    def __init__(self, host: GeminiFamily, environment: Environment) -> None:
        super().__init__(environment)
        self.snapshot = self.settings = host.settings(environment)
        self.disabled = {name.lower() for name in all_listed(self.settings, "skills", "disabled")}

    def add_extensions(self, host: GeminiFamily, *, prefixed: bool) -> None:
        for name, (folder, is_enabled) in host.extensions(self.environment).items():
            off = "" if is_enabled else "its extension is disabled"
            self.add("plugin", os.path.join(folder, "skills"), prefix=name * prefixed, off=off)
