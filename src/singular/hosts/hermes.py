"""The adapter for Hermes Agent."""

from __future__ import annotations

import os
import sys

from singular.config.environment import Environment
from singular.config.host_table import HOST_NAME_VARIABLE
from singular.hosts import named_skills as shapes
from singular.hosts.host import HOOK_SECONDS, HookCommand, HookEvent, Host, Reply
from singular.hosts.named_skills import NamedSkills, strings
from singular.skills.skill import Skill, stamp_of
from singular.system.cache import read_value, short_key, write_value
from singular.system.files import read_or_empty
from singular.system.json_files import as_list, as_object, read_object_or_empty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_MAX_CONFIG_BYTES = 4 * 1024 * 1024
_NEVER_ENTERED = {".github", ".hub", ".archive", "venv", "site-packages"}
_SUPPORT_FOLDERS = ("references", "templates", "assets", "scripts")
# Hermes sends this to the model by itself, every few turns.
_OWN_REVIEW = "Review the conversation above and "
_SYSTEMS = {"macos": "darwin", "windows": "win32"}


class Hermes(Host):
    name, title = "hermes", "Hermes Agent"
    folder, config_file, project_file = ".hermes", "config.yaml", ".hermes/config.yaml"
    reads_project_file = False
    syntax, servers_key = "yaml", "mcp_servers"
    server_options = (("enabled", True), ("timeout", 120), ("connect_timeout", 60))
    server_check = ("mcp test singular", "hermes-agent[mcp]")
    advice = (
        "Hermes skips new hooks until you approve them: start `hermes` in a terminal and allow Singular's two hooks. "
        "The MCP server needs `hermes-agent[mcp]`."
    )
    needs_approval = True
    hook_events = (("prompt", "pre_llm_call"), ("skill", "post_tool_call"))
    installed_hooks = ("prompt", "skill")
    skill_tool, read_tool = ("skill_view", "name"), ("read_file", "path")
    typed_skill_start = '[IMPORTANT: The user has invoked the "'
    # It asks for the secrets that these name, and passes them to the skill's commands.
    skill_grants = tuple(
        ("SKILL.md", key)
        for key in ("required_environment_variables", "required_credential_files", "prerequisites", "setup")
    )

    def home(self, environment: Environment) -> str:
        variables, home = environment.variables, super().home(environment)
        if sys.platform == "win32" and not variables.get(self.variable, "").strip():
            home = os.path.join(variables.get("LOCALAPPDATA") or environment.expand("~/AppData/Local"), "hermes")
        active = read_or_empty(os.path.join(home, "active_profile"), 100).decode("utf-8", "replace").strip()
        is_profile = active.replace("-", "").replace("_", "").isalnum() and active != "default"
        return os.path.join(home, "profiles", active) if is_profile else home

    def server_entry(self, environment: Environment, words: list[str], variables: dict[str, str]) -> dict[str, Any]:
        # It does not say who it is to a server, nor pass its variable on.
        if (home := self.home(environment)) != environment.expand(f"~/{self.folder}"):
            variables = {**variables, self.variable: home}
        return super().server_entry(environment, words, {**variables, HOST_NAME_VARIABLE: self.name})

    def hook_entry(self, hook: str, command: HookCommand) -> dict[str, Any]:
        import shlex

        # It splits the command into words, and runs no shell.
        return {**self.matcher(hook), "command": shlex.join(command.words), "timeout": HOOK_SECONDS}

    def command_of(self, entry: Any) -> list[str]:
        import shlex

        try:
            return shlex.split(str(as_object(entry).get("command", "")))
        except ValueError:
            return []

    def why_hooks_skipped(self, environment: Environment, entries: dict[str, Any]) -> Iterator[tuple[str, str]]:
        home = self.home(environment)
        switches = (environment.variables.get("HERMES_ACCEPT_HOOKS"), _setting(home, "hooks_auto_accept"))
        if any(str(switch).strip().lower() in ("1", "true", "yes", "on") for switch in switches):
            return
        records = read_object_or_empty(os.path.join(home, "shell-hooks-allowlist.json")).get("approvals")
        approved = [(one.get("event"), one.get("command")) for one in map(as_object, as_list(records))]
        if any((dict(self.hook_events)[hook], entry["command"]) not in approved for hook, entry in entries.items()):
            yield "are not approved", "start `hermes` in a terminal and allow them, or give it --accept-hooks once"

    def own_skills(self, environment: Environment) -> HermesSkills:
        return HermesSkills(environment)

    def skills_folder(self, environment: Environment, project: str | None = None) -> str:
        return os.path.join(self.home(environment), "skills")

    def prompt_event(self, prompt: str) -> dict[str, Any]:
        return {"extra": {"user_message": prompt}}

    def read_event(self, hook: str, payload: dict[str, Any]) -> HookEvent | None:
        extra = as_object(payload.get("extra"))
        if extra.get("platform") == "subagent" or extra.get("status") == "error":
            return None
        prompt = extra.get("user_message")
        if isinstance(prompt, list):  # It has an image too.
            prompt = "\n".join([str(part["text"]) for part in map(as_object, prompt) if "text" in part])
        event = super().read_event(hook, {**payload, "prompt": prompt})
        if not event or event.prompt.startswith(_OWN_REVIEW):
            return None
        if isinstance(messages := extra.get("conversation_history"), list):
            event.kept_context = "\n".join([str(as_object(message).get("api_content", "")) for message in messages])
        return event

    def write_reply(self, hook: str, event: HookEvent, reply: Reply) -> dict[str, Any]:
        # Hermes shows the user nothing of a hook, but `doctor` reads the message.
        written = super().write_reply(hook, event, reply)
        context = written.pop("hookSpecificOutput", {}).get("additionalContext")
        return {**written, "context": context} if context else written


HOST = Hermes()


def _setting(home: str, key: str) -> Any:
    """A top-level value of config.yaml. Only its own lines are parsed, as the file can be long."""
    text = read_or_empty(os.path.join(home, "config.yaml"), _MAX_CONFIG_BYTES).decode("utf-8-sig", "replace")
    if key not in text:
        return None
    from singular.skills.yaml_subset import YamlError, read_yaml

    own, is_own = [], False
    for line in text.splitlines():
        if line[:1] not in " \t#":
            is_own = line.partition(":")[0].strip("\"' ") == key
        own += [line] * is_own
    try:
        return as_object(read_yaml("\n".join(own) or text)[0]).get(key)
    except YamlError:
        return None


def _skill_settings(environment: Environment, home: str) -> dict[str, Any]:
    """The disabled names and the further folders. They are cached, as the YAML reader adds half to a hook's time."""
    platform = environment.variables.get("HERMES_PLATFORM") or "cli"
    path = environment.cache_path("hosts", short_key(f"{home}\n{platform}"))
    stamp, cached = stamp_of(os.path.join(home, "config.yaml"), settled=True), read_value(path)
    if stamp > 0 and cached.get("stamp") == stamp:
        return cached
    given = as_object(_setting(home, "skills"))
    disabled = strings(given.get("disabled")) + strings(as_object(given.get("platform_disabled")).get(platform))
    settings = {"stamp": stamp, "disabled": disabled, "external_dirs": strings(given.get("external_dirs"))}
    if stamp > 0:
        write_value(path, settings)
    return settings


class HermesSkills(NamedSkills):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        home = HOST.home(environment)
        settings = _skill_settings(environment, home)
        self.snapshot = self._disabled = settings["disabled"]
        external = map(os.path.expandvars, settings["external_dirs"])
        self.add("user", HOST.skills_folder(environment), *(environment.expand(path, home) for path in external))

    def review_clash(self, skills: list[Skill]) -> None:
        # It refuses a name that two files have.
        if len({os.path.realpath(skill.path) for skill in skills}) > 1:
            for skill in skills:
                skill.unknown_to_host = True

    def why_unlisted(self, skill: Skill) -> str:
        if folders := _NEVER_ENTERED.intersection(skill.relative_path.split("/")):
            return f"it is in a folder called {min(folders)}"
        systems = tuple(_SYSTEMS.get(name.lower(), name.lower()) for name in skill.platforms)
        if systems and not sys.platform.startswith(systems):
            return "its `platforms` lacks this system"
        return shapes.why_misspelled(skill) or shapes.why_inside_a_skill(skill, _SUPPORT_FOLDERS)

    def why_disabled(self, skill: Skill) -> str:
        is_off = skill.name in self._disabled
        return "it is disabled in Hermes's config.yaml" if is_off else ""
