"""The adapter for Claude Code, with the folders in which it finds skills."""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.config.project_variables import managed_folder
from singular.hosts.claude.plugins import plugin_roots
from singular.hosts.claude.settings import ClaudeSettings
from singular.hosts.host import HOOK_EVENTS, Host, HostSkills
from singular.skills.skill import Root, Skill
from singular.system.paths import ancestors

_LAYOUTS = ("skills", "commands")


class Claude(Host):
    name, title = "claude", "Claude Code"
    folder, config_file, project_file = "", ".claude.json", ".mcp.json"
    advice = "Claude Code has the MCP tools only. A bare `singular install` adds a hint on every prompt."
    hook_events = HOOK_EVENTS
    chat_command, skill_tool = "/singular", ("Skill", "skill")

    def own_skills(self, environment: Environment) -> ClaudeSkills:
        return ClaudeSkills(environment)

    def skills_folder(self, environment: Environment, project: str | None = None) -> str:
        return os.path.join(project, ".claude", "skills") if project else environment.skills_dir

    def instruction(self, skill: Skill, *, for_subagent: bool) -> str:
        fallback = " (if you have no such tool, read {path})" if for_subagent and not skill.by_file else ""
        return super().instruction(skill, for_subagent=for_subagent) + fallback


HOST = CLAUDE = Claude()


class ClaudeSkills(HostSkills):
    has_subprojects = True

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self.settings = ClaudeSettings(environment)
        self.snapshot = self.settings.contents

    def why_off(self, skill: Skill) -> str:
        return self.settings.why_off(skill)

    def hides_descriptions(self, skills: list[Skill], model: str) -> bool:
        from singular.hosts.claude.listing_cost import Listing

        listing = Listing(skills, self.settings, self._environment)
        return listing.cost(listing.window_of(model)).described < len(listing.skills)

    def roots(self, subprojects: list[str]) -> list[list[Root]]:
        environment = self._environment
        commands = os.path.join(environment.claude_dir, "commands")
        groups = _managed_roots(environment)
        groups.append([Root(environment.skills_dir, "skills", "user"), Root(commands, "commands", "user")])
        for folder, layouts in _project_folders(environment).items():
            own = os.path.join(folder, ".claude")
            if os.path.isdir(own) and os.path.realpath(own) != os.path.realpath(environment.claude_dir):
                groups.append([Root(os.path.join(own, layout), layout, "project") for layout in layouts])
        plugins = plugin_roots(environment, self.settings)
        groups += [[root for root in plugins if not root.off], [root for root in plugins if root.off]]
        below = [Root(os.path.join(folder, ".claude", "skills"), "skills", "project") for folder in subprojects]
        for root in below:
            root.by_file = True
        return [group for group in (*groups, below) if group]


def _managed_roots(environment: Environment) -> list[list[Root]]:
    own = os.path.join(managed_folder(), ".claude")
    if not os.access(own, os.F_OK):
        return []
    skills, commands = (Root(os.path.join(own, layout), layout, "managed") for layout in _LAYOUTS)
    if environment.variables.get("CLAUDE_CODE_DISABLE_POLICY_SKILLS", "").lower() in ("1", "true", "yes", "on"):
        skills.off = "CLAUDE_CODE_DISABLE_POLICY_SKILLS is set"
    return [[skills], [commands]]


def _project_folders(environment: Environment) -> dict[str, tuple[str, ...]]:
    """The project's folders, with their layouts. A worktree takes those that it lacks from the main checkout."""
    folders: dict[str, tuple[str, ...]] = {}
    for folder in ancestors(environment.start_dir):
        if folder == environment.real_home:
            break
        folders[folder] = _LAYOUTS
        if folder == environment.repository:
            break
    if environment.main_checkout and environment.repository:
        own = os.path.join(environment.repository, ".claude")
        lacking = tuple(layout for layout in _LAYOUTS if not os.access(os.path.join(own, layout), os.F_OK))
        folders[environment.main_checkout] = lacking
    return folders
