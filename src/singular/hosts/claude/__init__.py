"""The adapter for Claude Code."""

from __future__ import annotations

import os

from singular.hosts.claude.roots import ClaudeSkills
from singular.hosts.events import HOOK_EVENTS
from singular.hosts.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.environment import Environment
    from singular.skills.skill import Skill


class Claude(Host):
    name, title = "claude", "Claude Code"
    folder, config_file, project_file = "", ".claude.json", ".mcp.json"
    advice = "Claude Code has the MCP tools only. A bare `singular install` adds a hint on every prompt."
    hook_events = HOOK_EVENTS
    command = "/singular"

    def own_skills(self, environment: Environment) -> ClaudeSkills:
        return ClaudeSkills(environment)

    def install_folder(self, environment: Environment, project: str | None = None) -> str:
        return os.path.join(project, ".claude", "skills") if project else environment.skills_dir

    def instruction(self, skill: Skill, *, for_subagent: bool) -> str:
        if skill.by_file:
            return super().instruction(skill, for_subagent=for_subagent)
        fallback = " (if you have no such tool, read {path})" if for_subagent else ""
        return "call the Skill tool with skill {name} before you start" + fallback


HOST = CLAUDE = Claude()
