"""The adapter for Codex."""

from __future__ import annotations

from singular.hosts.codex.config import CodexConfig
from singular.hosts.codex.roots import CodexSkills
from singular.hosts.events import HOOK_EVENTS
from singular.hosts.host import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.config.environment import Environment


class Codex(Host):
    name, title = "codex", "Codex"
    folder, config_file, project_file = ".codex", "config.toml", ".codex/config.toml"
    syntax, servers_key, hooks_file = "toml", "mcp_servers", "hooks.json"
    advice = "Codex skips new hooks until you approve them: start `codex` and trust Singular's two in /hooks."
    hook_events = HOOK_EVENTS

    def plugin_with_hooks(self, environment: Environment) -> str:
        plugins = CodexConfig(self.home(environment)).plugins
        return next((name for name, enabled in plugins.items() if enabled and name.startswith("singular@")), "")

    def approval_key(self, hooks_path: str, position: int) -> tuple[str, ...]:
        return "hooks", "state", f"{hooks_path}:user_prompt_submit:{position}:0"

    def own_skills(self, environment: Environment) -> CodexSkills:
        return CodexSkills(environment, self.home(environment))


HOST = Codex()
