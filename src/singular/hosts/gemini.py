"""The adapter for Gemini CLI."""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.hosts import named_skills as shapes
from singular.hosts.gemini_family import FamilySkills, GeminiFamily, all_listed, setting
from singular.hosts.host import HOOK_SECONDS, HookCommand, HookEvent
from singular.skills.globs import name_matches
from singular.skills.skill import Skill
from singular.system.files import read_or_empty
from singular.system.json_files import read_commented_or_empty
from singular.system.paths import ancestors, is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_NAME_MARKS = str.maketrans(dict.fromkeys(':\\/<>*?"|', "-"))
_MAX_IGNORE_BYTES = 256 * 1024


class Gemini(GeminiFamily):
    name, title = "gemini", "Gemini CLI"
    folder, project_file = ".gemini", ".gemini/settings.json"
    system_folders = ("GeminiCli", "gemini-cli")
    advice = (
        "Gemini CLI runs hooks and servers only in folders that you trust, and asks before it activates a skill; "
        "with -p, give it `--allowed-tools activate_skill`."
    )
    hook_events = (("session", "SessionStart"), ("prompt", "BeforeAgent"), ("skill", "AfterTool"))
    skill_tool, read_tool = ("activate_skill", "name"), ("read_file", "file_path")

    def user_folder(self, environment: Environment) -> str:
        """What stands for `~`."""
        return environment.expand(environment.variables.get(self.variable, "").strip() or "~")

    def home(self, environment: Environment) -> str:
        return os.path.join(self.user_folder(environment), self.folder)

    def skills_folder(self, environment: Environment, project: str | None = None) -> str:
        return super().skills_folder(environment, project or self.user_folder(environment))

    def hook_entry(self, hook: str, command: HookCommand) -> dict[str, Any]:
        handler = {"name": f"singular-{hook}", "type": "command", "command": command.line}
        return {**self.matcher(hook), "hooks": [{**handler, "timeout": 1000 * HOOK_SECONDS}]}

    def why_hooks_skipped(self, environment: Environment, entries: dict[str, Any]) -> Iterator[tuple[str, str]]:
        files = self.settings(environment)
        disabled = all_listed(files, "hooksConfig", "disabled")
        if setting(files, "hooksConfig", "enabled") is False or "singular-prompt" in disabled:
            yield "are switched off by hooksConfig", "change that in Gemini CLI's settings.json, or with /hooks"
        if not self._trusts_folder(environment):
            yield "are not approved: Gemini CLI does not trust this folder", "start `gemini` here, and trust it"

    def _trusts_folder(self, environment: Environment) -> bool:
        if (given := environment.variables.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
            return given == "true"
        own = read_commented_or_empty(self.config_path(environment, "user"))
        if setting([own], "security", "folderTrust", "enabled") is False:
            return True
        usual = os.path.join(self.home(environment), "trustedFolders.json")
        rules = read_commented_or_empty(environment.variables.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual)
        for path in sorted(shapes.strings(list(rules)), key=len, reverse=True):
            folder = os.path.dirname(path) if rules.get(path) == "TRUST_PARENT" else path
            if is_within(environment.cwd, os.path.realpath(folder)):
                return rules.get(path) != "DO_NOT_TRUST"
        return False

    def own_skills(self, environment: Environment) -> GeminiSkills:
        return GeminiSkills(environment)

    def read_event(self, hook: str, payload: dict[str, Any]) -> HookEvent | None:
        event = super().read_event(hook, payload)
        # With -p, what hooks said at the session's start comes first.
        if event and event.prompt.startswith("<hook_context>"):
            event.prompt = event.prompt.partition("</hook_context>")[2].lstrip()
        return event

    def called_name(self, name: str) -> str:
        return name.translate(_NAME_MARKS)


HOST = Gemini()


class GeminiSkills(FamilySkills):
    def __init__(self, environment: Environment) -> None:
        super().__init__(HOST, environment)
        places = [("project", folder) for folder in self.project_folders(upwards=False)]
        for origin, base in (*places, ("user", HOST.user_folder(environment))):
            self.add(origin, *(os.path.join(base, own, "skills") for own in (".agents", ".gemini")))
        self.add_extensions(HOST, prefixed=False)

    def why_unlisted(self, skill: Skill) -> str:
        if "/" in skill.relative_path and (cause := shapes.why_too_deep(skill) or shapes.why_hidden(skill)):
            return cause
        return shapes.why_misspelled(skill) or shapes.why_incomplete(skill)

    def why_disabled(self, skill: Skill) -> str:
        is_off = HOST.called_name(skill.name).lower() in self.disabled
        is_off |= setting(self.settings, "skills", "enabled") is False
        return "it is disabled in Gemini CLI's settings" if is_off else ""

    def why_not_loadable(self, skill: Skill) -> str:
        # What an MCP tool returns, it tells the model not to follow.
        if not skill.by_file:
            return ""
        environment, real = self.environment, os.path.realpath(skill.path)
        included = map(environment.expand, all_listed(self.settings, "context", "includeDirectories"))
        if not any(is_within(real, os.path.realpath(folder)) for folder in (environment.cwd, *included)):
            return "Gemini CLI reads no file outside its workspace"
        return "Gemini CLI reads no ignored file" if _may_be_ignored(real, environment.project_dir) else ""


def _may_be_ignored(path: str, project: str) -> bool:
    """Whether the path has every part of a pattern in an ignore file. This errs towards yes."""
    folders = [folder for folder in ancestors(path)[1:] if is_within(folder, project)]
    for folder in folders:
        parts = os.path.relpath(path, folder).split(os.sep)
        for name in (".gitignore", ".geminiignore", ".git/info/exclude"):
            lines = read_or_empty(os.path.join(folder, name), _MAX_IGNORE_BYTES).decode("utf-8", "replace").splitlines()
            for pattern in (line.strip().strip("/").split("/") for line in lines if line[:1] not in "#!"):
                if all(step == "**" or any(name_matches(step, part) for part in parts) for step in pattern):
                    return True
    return False
