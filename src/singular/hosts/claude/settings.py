"""The one reader of Claude Code's own settings. Its rules are those that the real client was seen to follow."""

from __future__ import annotations

import os

from singular.config.project_variables import managed_files
from singular.system.json_files import as_object, read_object_or_empty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.config.environment import Environment
    from singular.skills.skill import Skill

_PLUGINS_ONLY = "strictPluginOnlyCustomization"


def _launch_folder(environment: Environment) -> str:
    """The folder whose settings choose the plugins. `claude -w` reads them before it moves to its new worktree."""
    main = environment.main_checkout
    is_its_worktree = main and environment.start_dir.startswith(os.path.join(main, ".claude", "worktrees", ""))
    return main if main and is_its_worktree else environment.start_dir


class ClaudeSettings:
    """User, project, local and managed settings, in `files`; each overrides the ones before. They are only read."""

    def __init__(self, environment: Environment) -> None:
        self.user_file = os.path.join(environment.claude_dir, "settings.json")
        self.managed_files = managed_files()
        self.files = self._plugin_files = self._files_from(environment, environment.start_dir)
        if (launch_folder := _launch_folder(environment)) != environment.start_dir:
            self._plugin_files = self._files_from(environment, launch_folder)
        self.contents = {path: read_object_or_empty(path) for path in dict.fromkeys(self._plugin_files + self.files)}
        self.enabled_plugins = self._merged("enabledPlugins", self._plugin_files)
        self.skill_overrides = self._merged("skillOverrides", self.files)
        self._plugins_only = self.managed(_PLUGINS_ONLY)[0]
        with_rules = self.managed_files if self.managed("allowManagedPermissionRulesOnly")[0] is True else self.files
        rules = [as_object(self.contents[path].get("permissions")).get("deny") for path in with_rules]
        denied = (str(rule) for listed in rules if isinstance(listed, list) for rule in listed)
        self._denied = [rule for rule in denied if rule.startswith("Skill") or "*" in rule.partition("(")[0]]

    def _files_from(self, environment: Environment, start: str) -> list[str]:
        # Shared settings count in the start folder alone. Local ones also count from the main checkout's root.
        local_folders = dict.fromkeys((start, environment.main_checkout or environment.project_dir))
        local = (os.path.join(folder, ".claude", "settings.local.json") for folder in local_folders)
        return [self.user_file, os.path.join(start, ".claude", "settings.json"), *local, *self.managed_files]

    def _merged(self, key: str, files: list[str]) -> dict[str, Any]:
        return {name: value for path in files for name, value in as_object(self.contents[path].get(key)).items()}

    def setting(self, *keys: str, files: list[str] | None = None) -> tuple[Any, str]:
        """A setting's value and the file that decides it; (None, "") if none does."""
        for path in reversed(files or self.files):
            section = self.contents[path]
            for key in keys[:-1]:
                section = as_object(section.get(key))
            if keys[-1] in section:
                return section[keys[-1]], path
        return None, ""

    def managed(self, key: str) -> tuple[Any, str]:
        """As `setting`, for those that only an administrator can make."""
        return self.setting(key, files=self.managed_files)

    def plugin_switch(self, plugin_id: str) -> tuple[Any, str]:
        return self.setting("enabledPlugins", plugin_id, files=self._plugin_files)

    def why_off(self, skill: Skill) -> str:
        if self._plugins_only and self._is_locked_out(skill):
            return f"the managed setting {_PLUGINS_ONLY} rules it out"
        if not skill.plugin:
            # Claude Code applies no override to a plugin's skills.
            if self.skill_overrides.get(skill.name) in ("off", "user-invocable-only"):
                return f'skillOverrides sets it to "{self.skill_overrides[skill.name]}"'
        elif skill.root.origin != "plugin" and self.enabled_plugins.get(f"{skill.plugin}@skills-dir") is False:
            return "its plugin is disabled"
        is_synced = skill.root.origin == "user" and skill.relative_path.startswith("synced/")
        if is_synced and self.setting("syncClaudeAiSkills")[0] is False:
            return "syncClaudeAiSkills is false"
        for rule in self._denied:
            if _denies(rule, _rule_names(skill)):
                return f"a permission rule denies it: {rule}"
        return ""

    def _is_locked_out(self, skill: Skill) -> bool:
        if skill.root.origin == "plugin":
            return False
        # A plugin in a skills folder goes whatever is locked, as it could bring any of those things.
        locked = self._plugins_only
        covers_skills = locked is True or (isinstance(locked, list) and "skills" in locked)
        is_exempt = skill.root.origin == "managed" and skill.root.layout == "skills"
        return bool(skill.plugin) or (covers_skills and not is_exempt)


def _rule_names(skill: Skill) -> list[str]:
    """The names that a deny rule may use: the frontmatter's too, except for a command outside a plugin."""
    if not skill.alias or (skill.root.layout == "commands" and not skill.plugin):
        return [skill.name]
    return [skill.name, skill.alias, *([f"{skill.plugin}:{skill.alias}"] if skill.plugin else [])]


def _denies(rule: str, names: list[str]) -> bool:
    """Whether a rule of `permissions.deny` stops the Skill tool from launching a skill with these names."""
    tool, bracket, rest = rule.partition("(")
    if not bracket:
        return _fits(tool, "Skill")
    if tool != "Skill" or not rest.endswith(")"):
        return False
    wanted = rest[:-1].removeprefix("/")
    # The tool's parameter can be named, and only then is a `*` a wildcard wherever it stands.
    if wanted.startswith("skill:"):
        pattern = wanted.removeprefix("skill:").strip().removeprefix("/")
        if any(_fits(pattern, name) for name in names):
            return True
    if wanted.endswith((" *", ":*")):
        return any(name.startswith(wanted[:-2]) for name in names)
    return wanted == "*" or wanted in names


def _fits(pattern: str, name: str) -> bool:
    if "*" not in pattern:
        return pattern == name
    from singular.skills.globs import name_matches

    return name_matches(pattern, name)
