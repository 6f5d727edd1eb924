"""The adapter for GitHub Copilot CLI, which runs a hooks file of Singular's, or the Claude Code plugin."""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.hosts import named_skills as shapes
from singular.hosts.host import HOOK_SECONDS, HookCommand, HookEvent, Host, Reply
from singular.hosts.named_skills import NamedSkills, strings
from singular.skills.skill import Skill
from singular.system import quick_json
from singular.system.json_files import as_list, as_object, read_commented_or_empty, read_object_or_empty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_MAX_NAME_CHARS, _MAX_DESCRIPTION_CHARS = 64, 1024


class Copilot(Host):
    name, title = "copilot", "Copilot CLI"
    folder, config_file, project_file = ".copilot", "mcp-config.json", ".github/mcp.json"
    server_options = (("type", "local"), ("tools", ["*"]))
    hooks_file, owns_hooks_file = "hooks/singular.json", True
    advice = "Copilot CLI needs no approval for your own hooks. It asks before it reads a library skill."
    # Spelled as in Claude Code, they get that form of input. Its SessionStart runs beside the first prompt's hook.
    # It has no hook on reads: one that fails denies the call, and one that allows it overrides the user's deny rules.
    hook_events = (("prompt", "UserPromptSubmit"), ("skill", "PostToolUse"), ("compact", "PreCompact"))
    installed_hooks = tuple(dict(hook_events))
    skill_tool, read_tool = ("skill", "skill"), ("Read", "path")
    typed_skill_start = 'The user explicitly invoked the "/'
    shares_claude_skills = ("project",)

    def hooks_text(self, commands: dict[str, HookCommand]) -> str:
        import json

        hooks = {}
        for hook, command in commands.items():
            matcher = {"matcher": "skill|Read"} if hook == "skill" else {}
            lines = dict.fromkeys(("bash", "powershell") if command.is_portable else ("bash",), command.line)
            hooks[dict(self.hook_events)[hook]] = [{**matcher, "type": "command", **lines, "timeoutSec": HOOK_SECONDS}]
        return json.dumps({"version": 1, "hooks": hooks}, indent=2) + "\n"

    def command_of(self, entry: Any) -> str:
        try:
            return str(quick_json.loads(entry.encode())["hooks"]["UserPromptSubmit"][0]["bash"])
        except (ValueError, LookupError, TypeError):
            return ""

    def settings(self, environment: Environment) -> dict[str, Any]:
        """The user's settings, over what Copilot CLI records for itself."""
        paths = (os.path.join(self.home(environment), name) for name in ("config.json", "settings.json"))
        return {key: value for path in paths for key, value in read_commented_or_empty(path).items()}

    def plugin_with_hooks(self, environment: Environment) -> str:
        plugins = _plugins(self.settings(environment))
        return next((name for name, (_, is_on) in plugins.items() if is_on and name.split("@")[0] == "singular"), "")

    def why_hooks_skipped(self, environment: Environment, entries: dict[str, Any]) -> Iterator[tuple[str, str]]:
        if self.settings(environment).get("disableAllHooks") is True:
            yield "are switched off by disableAllHooks", "remove that from Copilot CLI's settings.json"

    def skills_folder(self, environment: Environment, project: str | None = None) -> str:
        # Once its home is moved, it no longer reads the folder that hosts share.
        is_moved = not project and environment.variables.get(self.variable, "").strip()
        return (
            os.path.join(self.home(environment), "skills") if is_moved else super().skills_folder(environment, project)
        )

    def own_skills(self, environment: Environment) -> CopilotSkills:
        return CopilotSkills(environment)

    def write_reply(self, hook: str, event: HookEvent, reply: Reply) -> dict[str, Any]:
        # It reads only the top level. VS Code, which runs the same files, reads only the nested form.
        written = super().write_reply(hook, event, reply)
        return {**written, "additionalContext": "\n".join(reply.for_model)} if reply.for_model else written

    def called_name(self, name: str) -> str:
        return name.replace(" ", "-")


HOST = Copilot()


def _plugins(settings: dict[str, Any]) -> dict[str, tuple[str, bool]]:
    """Each plugin by id, with its folder and whether it is enabled. One of a marketplace on disk runs where it is."""
    switches, found = as_object(settings.get("enabledPlugins")), {}
    for record in map(as_object, as_list(settings.get("installedPlugins"))):
        plugin = "@".join(strings([record.get("name"), record.get("marketplace")]))
        for folder in strings(record.get("cache_path")):
            found[plugin] = folder, switches.get(plugin, record.get("enabled")) is not False
    for marketplace, record in as_object(settings.get("extraKnownMarketplaces")).items():
        for folder in strings(as_object(as_object(record).get("source")).get("path")):
            for entry in map(as_object, as_list(_manifest(folder, "marketplace.json").get("plugins"))):
                plugin = f"{entry.get('name')}@{marketplace}"
                for source in strings(entry.get("source")) if plugin in switches else ():
                    found.setdefault(plugin, (os.path.normpath(os.path.join(folder, source)), switches[plugin] is True))
    return found


def _manifest(folder: str, name: str) -> dict[str, Any]:
    places = (os.path.join(folder, own, name) for own in (".plugin", "", ".github/plugin", ".claude-plugin"))
    return next(filter(None, map(read_object_or_empty, places)), {})


class CopilotSkills(NamedSkills):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        settings = HOST.settings(environment)
        self.snapshot = self._disabled = strings(settings.get("disabledSkills"))
        for own in (".github", ".agents", ".claude"):
            self.add("project", *(os.path.join(folder, own, "skills") for folder in self.project_folders(upwards=True)))
        self.add(
            "user", *dict.fromkeys([os.path.join(HOST.home(environment), "skills"), HOST.skills_folder(environment)])
        )
        for folder, is_enabled in _plugins(settings).values():
            declared = strings(_manifest(folder, "plugin.json").get("skills")) or ["skills"]
            folders = (os.path.normpath(os.path.join(folder, path)) for path in declared)
            self.add("plugin", *folders, off="" if is_enabled else "its plugin is disabled")
        self.add("user", *map(environment.expand, strings(settings.get("skillDirectories"))))

    def why_unlisted(self, skill: Skill) -> str:
        checks = (shapes.why_hidden, shapes.why_misspelled, shapes.why_invalid, shapes.why_inside_a_skill)
        if cause := next(filter(None, (check(skill) for check in checks)), ""):
            return cause
        name = skill.name
        if not (name.isascii() and name[:1].isalnum() and all(one.isalnum() or one in " _:.-" for one in name)):
            return "a name may have only ASCII letters, digits and _:.-"
        is_long = len(name) > _MAX_NAME_CHARS or len(skill.description) > _MAX_DESCRIPTION_CHARS
        return f"a name may have {_MAX_NAME_CHARS} characters, and a description {_MAX_DESCRIPTION_CHARS:,}" * is_long

    def why_disabled(self, skill: Skill) -> str:
        is_off = HOST.called_name(skill.name) in self._disabled
        return "it is in Copilot CLI's disabledSkills" if is_off else ""
