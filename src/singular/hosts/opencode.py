"""The adapter for OpenCode."""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.hosts import named_skills as shapes
from singular.hosts.host import HookEvent
from singular.hosts.named_skills import NamedSkills, strings
from singular.hosts.script_host import ScriptHost
from singular.skills.globs import name_matches
from singular.skills.skill import Skill
from singular.system import quick_json
from singular.system.json_files import as_object, read_commented_or_empty
from singular.system.paths import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_GET = "singular_skills__get"
_SCRIPT = r"""export const Singular = async ({ client, directory: cwd }) => {
  const subagents = new Set(), slim = new Set(), commanded = new Map();
  return {
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties?.info?.parentID) subagents.add(properties.info.id);
      if (["session.compacted", "message.removed"].includes(type))
        await hook("compact", { cwd, session_id: properties?.sessionID });
    },
    "command.execute.before": async ({ sessionID, command }) => void commanded.set(sessionID, `/${command}`),
    "chat.message": async ({ sessionID }, { message, parts }) => {
      try {
        const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
        // A typed command arrives as its whole text.
        const prompt = commanded.get(sessionID) ?? typed.map((part) => part.text).join("\n");
        commanded.delete(sessionID);
        if (subagents.has(sessionID) || !prompt) return;
        const reply = await hook("prompt", { cwd, session_id: sessionID, event_id: message.id, prompt });
        const text = reply.hookSpecificOutput?.additionalContext, id = `${parts.at(-1).id}s`;
        slim[reply.dropListing ? "add" : "delete"](sessionID);
        if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
        const body = { message: reply.systemMessage, variant: "info" };
        if (body.message) client.tui.showToast({ body }).catch(() => {});
      } catch {}
    },
    "tool.execute.after": async ({ tool, sessionID, args }) => {
      if (["skill", "%s"].includes(tool) || (tool === "read" && /\.md$/i.test(args?.filePath)))
        await hook("skill", { cwd, session_id: sessionID, tool_name: tool, tool_input: args });
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      const listing = /^<available_skills>\n {2}<skill>[^]*?^<\/available_skills>/m;
      if (slim.has(sessionID)) system.forEach((text, at) => (system[at] = text.replace(listing, "")));
    },
  };
};
"""


class OpenCode(ScriptHost):
    name, title = "opencode", "OpenCode"
    # It merges this file with an opencode.jsonc beside it.
    folder, config_file, project_file = ".config/opencode", "opencode.json", ".opencode/opencode.json"
    syntax, servers_key = "jsonc-commas", "mcp"
    hooks_file, script = "plugins/singular.js", _SCRIPT % _GET
    advice = "OpenCode needs no approval for the plugin or the server."
    skill_tool, read_tool, server_tool = ("skill", "name"), ("read", "filePath"), _GET
    listing_chars = 102
    shares_claude_skills = ("user", "project")

    def home(self, environment: Environment) -> str:
        moved = environment.variables.get(self.variable, "").strip()
        return os.path.join(environment.expand(moved or "~/.config"), self.name)

    def server_entry(self, environment: Environment, words: list[str], variables: dict[str, str]) -> dict[str, Any]:
        return {"type": "local", "command": words, **({"environment": variables} if variables else {})}

    def own_skills(self, environment: Environment) -> OpenCodeSkills:
        return OpenCodeSkills(environment)

    def read_event(self, hook: str, payload: dict[str, Any]) -> HookEvent | None:
        event = super().read_event(hook, payload)
        # `opencode run` puts quotes round an argument that has spaces.
        if event and event.prompt[:1] == event.prompt[-1:] == '"' and event.prompt.replace('\\"', "").count('"') == 2:
            event.prompt = event.prompt[1:-1].replace('\\"', '"')
        return event

    def instruction(self, skill: Skill, *, for_subagent: bool) -> str:
        if not skill.by_file:
            return super().instruction(skill, for_subagent=for_subagent)
        # It asks before a read outside the project, and `opencode run` then ends.
        return f"call the tool {_GET} with name {{name}} before you {{when}}, and follow it (or else read {{path}})"


HOST = OpenCode()


def _is_set(environment: Environment, *names: str) -> bool:
    return any(environment.variables.get(f"OPENCODE_{name}", "").lower() in ("1", "true") for name in names)


class OpenCodeSkills(NamedSkills):
    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        project, moved = self.project_folders(upwards=True), strings(environment.variables.get("OPENCODE_CONFIG_DIR"))
        # Each with its origin, the weakest first.
        own = {HOST.home(environment): "user"}
        if not _is_set(environment, "DISABLE_PROJECT_CONFIG"):
            own.update({os.path.join(folder, ".opencode"): "project" for folder in project})
        own.update({environment.expand(folder): "user" for folder in ("~/.opencode", *moved)})
        self.snapshot = self._configs = self._read_configs(project, list(own))
        switches = {name: "allow" if is_on else "deny" for name, is_on in self._merged("tools").items()}
        self._rules = {**switches, **self._merged("permission")}
        # It has no fixed winner among skills of one name.
        for folder, origin in reversed(own.items()):
            self.add(origin, os.path.join(folder, "skills"), os.path.join(folder, "skill"))
        self._without_hidden = set(self.folders)
        shared = [".agents"] + [".claude"] * (
            not _is_set(environment, "DISABLE_CLAUDE_CODE", "DISABLE_CLAUDE_CODE_SKILLS")
        )
        for base in () if _is_set(environment, "DISABLE_EXTERNAL_SKILLS") else (*project, environment.home):
            self.add("project" if base in project else "user", *(os.path.join(base, one, "skills") for one in shared))
        paths = list(map(environment.expand, strings(self._merged("skills").get("paths"))))
        self._without_hidden.update(set(paths) - set(self.folders))
        self.add("user", *paths)

    def _read_configs(self, project: list[str], own: list[str]) -> list[dict[str, Any]]:
        variables, names = self.environment.variables, ("opencode.json", "opencode.jsonc")
        project = [] if _is_set(self.environment, "DISABLE_PROJECT_CONFIG") else project[::-1]
        paths = [os.path.join(own[0], name) for name in ("config.json", *names)]
        paths += map(self.environment.expand, strings(variables.get("OPENCODE_CONFIG")))
        paths += [os.path.join(folder, name) for folder in (*project, *own[1:]) for name in names]
        permission = {"permission": _given(variables.get("OPENCODE_PERMISSION"))}
        given = [_given(variables.get("OPENCODE_CONFIG_CONTENT")), permission]
        return [config for config in (*map(read_commented_or_empty, paths), *given) if config]

    def _merged(self, key: str) -> dict[str, Any]:
        """A table of the config. A later file changes values, but not their order."""
        merged: dict[str, Any] = {}
        for table in (config.get(key) for config in self._configs):
            for name, value in ({"*": table} if isinstance(table, str) else as_object(table)).items():
                merged[name] = {**as_object(merged.get(name)), **value} if isinstance(value, dict) else value
        return merged

    def _permission(self, tool: str, subject: str, default: str) -> str:
        """The last rule that matches counts."""
        for name, rule in self._rules.items():
            for pattern, action in (rule if isinstance(rule, dict) else {"*": rule}).items():
                expanded = self.environment.home + pattern[1:] if pattern.startswith("~/") else pattern
                default = str(action) if name_matches(name, tool) and name_matches(expanded, subject) else default
        return default

    def why_unlisted(self, skill: Skill) -> str:
        hidden = skill.root.path in self._without_hidden and shapes.why_hidden(skill)
        return hidden or shapes.why_misspelled(skill) or shapes.why_incomplete(skill)

    def why_disabled(self, skill: Skill) -> str:
        is_off = self._permission("skill", skill.name, "allow") == "deny"
        return "OpenCode's permission.skill denies it" if is_off else ""

    def why_not_loadable(self, skill: Skill) -> str:
        if not skill.by_file:
            return ""
        server = as_object(self._merged("mcp").get("singular"))
        if server.get("enabled", bool(server)) and self._permission(_GET, "*", "") != "deny":
            return ""
        is_outside = not is_within(os.path.realpath(skill.path), self.environment.project_dir)
        is_denied = is_outside and self._permission("external_directory", skill.path, "ask") == "deny"
        return "OpenCode may neither read it nor call Singular's server" if is_denied else ""


def _given(text: str | None) -> dict[str, Any]:
    try:
        return as_object(quick_json.loads(text.encode("utf-8", "replace"))) if text else {}
    except ValueError:
        return {}
