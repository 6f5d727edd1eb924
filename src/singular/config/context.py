"""What every entry point passes down: the checked environment, the settings and the log."""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.config.project_variables import variable_files
from singular.config.rules import Rules
from singular.config.settings import Settings
from singular.config.settings_table import LOG_LEVELS
from singular.system.files import Lock
from singular.system.log import write_entry
from singular.system.program import keep_bytecode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping


class Context:
    """The context of one run. `in_host` marks the plugin's hooks and server, whose variables a project can set."""

    def __init__(self, cwd: str | None = None, *, in_host: bool, variables: Mapping[str, str] = os.environ) -> None:
        self.in_host = in_host
        self.longest_lock_wait = float("inf")
        start_dir = variables.get("CLAUDE_PROJECT_DIR") if in_host else None
        # Claude Code's shell commands and other servers get a project's variables too, and it marks them.
        under_host = in_host or "CLAUDECODE" in variables or bool(variable_files(variables))
        self.environment = Environment(variables, cwd or start_dir or os.getcwd(), start_dir, under_host=under_host)
        keep_bytecode(self.environment.state_dir, prune=not self.environment.doubted_state_dirs)
        self.reload_settings()

    def reload_settings(self) -> None:
        self.settings = Settings(self.environment, in_host=self.in_host)
        self._rules: Rules | None = None

    @property
    def rules(self) -> Rules:
        self._rules = self._rules or Rules(self.environment)
        return self._rules

    def see_as_hooks(self) -> list[str]:
        """Switch to the settings that the hooks would use. Returns the problems of both those and the command's."""
        own_problems = self.settings.problems
        self.settings = Settings(self.environment, in_host=True)
        return list(dict.fromkeys(own_problems + self.settings.problems))

    @property
    def warnings(self) -> list[str]:
        return self.environment.warnings + self.settings.warnings

    def lock(self, name: str, *, wait_seconds: float = 60.0) -> Lock:
        """The lock that all writers of one kind of file share. Hooks pass `wait_seconds=0`."""
        return Lock(self.environment.state_path("locks", name), wait_seconds=min(wait_seconds, self.longest_lock_wait))

    def log(self, level: str, event: str, **fields: object) -> None:
        """Record an event. Never pass prompt text, the environment or a secret."""
        if LOG_LEVELS.index(level) >= LOG_LEVELS.index(self.settings["logging.level"]):
            write_entry(self.environment.state_dir, level, event, fields)
