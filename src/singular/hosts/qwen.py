"""The adapter for Qwen Code."""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.hosts import named_skills as shapes
from singular.hosts.gemini_family import FamilySkills, GeminiFamily, all_listed, setting
from singular.hosts.host import HookCommand, HookEvent
from singular.skills.skill import Skill
from singular.system.json_files import as_object, read_object_or_empty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class Qwen(GeminiFamily):
    name, title = "qwen", "Qwen Code"
    folder, project_file = ".qwen", ".qwen/settings.json"
    system_folders = ("QwenCode", "qwen-code")
    advice = "Qwen Code needs no approval for the hooks. It may ask before it loads a skill or reads a library's file."
    hook_events = (("session", "SessionStart"), ("prompt", "UserPromptSubmit"), ("skill", "PostToolUse"))
    skill_tool, read_tool = ("skill", "skill"), ("read_file", "file_path")

    def hook_entry(self, hook: str, command: HookCommand) -> dict[str, Any]:
        entry = super().hook_entry(hook, command)
        if command.lacks_bash:
            entry["hooks"][0]["shell"] = "powershell"  # Otherwise it is cmd.exe.
        return entry

    def why_hooks_skipped(self, environment: Environment, entries: dict[str, Any]) -> Iterator[tuple[str, str]]:
        if setting(self.settings(environment), "disableAllHooks") is True:
            yield "are switched off by disableAllHooks", "remove that from Qwen Code's settings.json"

    def extensions(self, environment: Environment) -> dict[str, tuple[str, bool]]:
        found = super().extensions(environment)
        store = read_object_or_empty(os.path.join(self.home(environment), "extension-store", "state.json"))
        for record in map(as_object, as_object(store.get("extensions")).values()):
            here = as_object(record.get("workspaceOverrides")).get(environment.cwd)
            activation = here if here in ("enabled", "disabled") else record.get("defaultActivation")
            if (name := str(record.get("name"))) in found and activation == "disabled":
                found[name] = found[name][0], False
        return found

    def plugin_with_hooks(self, environment: Environment) -> str:
        return "singular" if self.extensions(environment).get("singular", ("", False))[1] else ""

    def own_skills(self, environment: Environment) -> QwenSkills:
        return QwenSkills(environment)

    def read_event(self, hook: str, payload: dict[str, Any]) -> HookEvent | None:
        # `prompt` also holds what other hooks and @-mentions added.
        typed = payload.get("submitted_prompt")
        return super().read_event(hook, {**payload, "prompt": typed} if typed else payload)


HOST = Qwen()


class QwenSkills(FamilySkills):
    obeys_paths = True

    def __init__(self, environment: Environment) -> None:
        super().__init__(HOST, environment)
        for folder in self.project_folders(upwards=False):
            self.add("project", *(os.path.join(folder, own, "skills") for own in (".qwen", ".agents")))
        self.add("user", os.path.join(HOST.home(environment), "skills"), HOST.skills_folder(environment))
        self.add("user", *map(environment.expand, self._listed("directories")))
        self.add_extensions(HOST, prefixed=True)
        for root in self.folders.values():
            if root.origin.replace("plugin", "extension") in self._listed("disabledLevels"):
                root.off = "skills.disabledLevels has its level"

    def _listed(self, key: str) -> list[str]:
        return all_listed(self.settings, "skills", key)

    def why_unlisted(self, skill: Skill) -> str:
        if cause := shapes.why_too_deep(skill) or shapes.why_misspelled(skill) or shapes.why_incomplete(skill):
            return cause
        is_plain = all(character.isalnum() or character in "_:.-" for character in skill.alias)
        return "" if is_plain else "a name may have only letters, digits and _:.-"

    def why_disabled(self, skill: Skill) -> str:
        names = {skill.name.lower(), skill.alias.lower()}
        by_default, enabled = ({name.lower() for name in self._listed(key)} for key in ("defaultDisabled", "enabled"))
        is_off = names & self.disabled or (names & by_default and skill.name.lower() not in enabled)
        return "it is disabled in Qwen Code's settings" if is_off else ""
