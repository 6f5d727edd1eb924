"""The adapter for pi, which has no skill tool: the model reads each skill's file."""

from __future__ import annotations

import os
import time

from singular.config.environment import Environment
from singular.hosts import named_skills as shapes
from singular.hosts.host import HookEvent
from singular.hosts.named_skills import NamedSkills, strings
from singular.hosts.script_host import ScriptHost
from singular.skills.skill import Root, Skill
from singular.system.cache import read_value, short_key, write_value
from singular.system.json_files import read_object_or_empty
from singular.system.paths import is_within

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SCRIPT = r"""export default (pi) => {
  const about = (ctx) => ({ cwd: ctx.cwd, session_id: ctx.sessionManager.getSessionId() });
  pi.on("before_agent_start", async ({ prompt, systemPromptOptions: options }, ctx) => {
    // A project may have this extension too. Both get the same options, which are new for each prompt.
    const answered = (globalThis.singularAnswered ??= new WeakSet());
    if (answered.has(options)) return;
    if (options) answered.add(options);
    const listed = options?.skills?.map((skill) => skill.filePath);
    const reply = await hook("prompt", { ...about(ctx), prompt, listed });
    const content = reply.hookSpecificOutput?.additionalContext;
    if (reply.dropListing && options) options.skills = [];
    if (reply.systemMessage && ctx.hasUI) ctx.ui.notify(reply.systemMessage, "info");
    return content ? { message: { customType: "singular", content, display: false } } : undefined;
  });
  pi.on("tool_result", async ({ toolName, input, isError }, ctx) => {
    if (toolName === "read" && !isError && /\.md$/i.test(input?.path))
      await hook("skill", { ...about(ctx), tool_name: toolName, tool_input: input });
  });
  for (const loss of ["session_compact", "session_tree"])
    pi.on(loss, async (_, ctx) => void (await hook("compact", about(ctx))));
};
"""


class Pi(ScriptHost):
    name, title = "pi", "pi"
    folder, config_file, project_file = ".pi/agent", "mcp.json", ".pi/mcp.json"
    # By default the model could reach the tools only by writing code.
    server_options = (("exposure", "direct"),)
    hooks_file, script = "extensions/singular.js", _SCRIPT
    advice = "pi needs no approval for your own extension or server."
    read_tool = ("read", "path")
    typed_skill_start = '<skill name="'
    listing_chars = 105

    def own_skills(self, environment: Environment) -> PiSkills:
        return PiSkills(environment)

    def read_event(self, hook: str, payload: dict[str, Any]) -> HookEvent | None:
        if event := super().read_event(hook, payload):
            event.listed = strings(payload["listed"]) if isinstance(payload.get("listed"), list) else None
        return event

    def note_listed(self, environment: Environment, files: list[str]) -> None:
        write_value(_record_path(environment), {"files": files, "at": time.time()})


HOST = Pi()


def _record_path(environment: Environment) -> str:
    return environment.cache_path("hosts", short_key(f"{HOST.home(environment)}\n{environment.cwd}"))


class PiSkills(NamedSkills):
    """pi's own list at its last prompt here settles trust, packages, flags and clashes. Newer files go by its rules."""

    has_tool = False

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        record, home = read_value(_record_path(environment)), HOST.home(environment)
        self.snapshot = self._listed = set(record.get("files", ()))
        self._listed_at = record.get("at", 0)
        self._excluded: set[str] = set()
        for folder in self.project_folders(upwards=False):
            self._add_own("project", os.path.join(folder, ".pi"))
        self.add("project", *(HOST.skills_folder(environment, folder) for folder in self.project_folders(upwards=True)))
        self._add_own("user", home)
        self.add("user", HOST.skills_folder(environment))

    def _add_own(self, origin: str, folder: str) -> None:
        self.add(origin, os.path.join(folder, "skills"))
        for entry in strings(read_object_or_empty(os.path.join(folder, "settings.json")).get("skills")):
            if entry[0] == "-":
                self._excluded.add(self.environment.expand(entry[1:], folder))
            elif entry[0] not in "!+":
                self.add(origin, self.environment.expand(entry, folder))

    def roots(self, subprojects: list[str]) -> list[list[Root]]:
        starts = tuple(os.path.join(folder, "") for folder in self.folders)
        elsewhere = (file for file in sorted(self._listed) if not file.startswith(starts))
        others = [Root(os.path.dirname(file), "single", "plugin") for file in elsewhere if file.endswith("SKILL.md")]
        for root in others:
            root.by_file = True
        return [group for group in (*super().roots(subprojects), others) if group]

    def why_unlisted(self, skill: Skill) -> str:
        if skill.path in self._listed:
            return ""
        if self._listed_at and _changed_at(skill.path) < self._listed_at:
            return "pi did not list it at its last prompt in this folder"
        if any(is_within(skill.path, path) for path in self._excluded):
            return "its settings exclude it"
        cause = shapes.why_hidden(skill) or shapes.why_invalid(skill) or shapes.why_inside_a_skill(skill)
        return cause or ("" if skill.description else "it needs a description")


def _changed_at(path: str) -> float:
    try:
        return os.stat(path).st_ctime
    except OSError:
        return 0
