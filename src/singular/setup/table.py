"""Every host, declared once: where its files are, their syntax, and where our entries go in them."""

from __future__ import annotations

import os
from typing import NamedTuple

from singular.config.environment import Environment
from singular.setup.splice.edit import Syntax
from singular.setup.splice.json_text import JSON, JSON_WITH_COMMENTS
from singular.setup.splice.toml_text import TOML
from singular.setup.splice.yaml_text import YAML

ENTRY_KEY = "singular"
SCOPES = ("user", "project")
HOOK_WORDS = {"SessionStart": "session", "UserPromptSubmit": "prompt"}


class Host(NamedTuple):
    """The user's `file` is in `folder` under the home, or where `variable` points. `hooks_file` lies beside it."""

    name: str
    title: str
    folder: str
    variable: str
    file: str
    project_file: str
    syntax: Syntax
    servers_key: str
    extra_keys: tuple[tuple[str, object], ...] = ()
    hooks_file: str = ""
    advice: str = ""

    def config_path(self, environment: Environment, scope: str) -> str:
        if scope == "project":
            return os.path.join(environment.cwd, *self.project_file.split("/"))
        moved = environment.variables.get(self.variable, "").strip()
        return os.path.join(environment.expand(moved or f"~/{self.folder}"), self.file)

    def hooks_path(self, environment: Environment, scope: str) -> str:
        return os.path.join(os.path.dirname(self.config_path(environment, scope)), self.hooks_file)


CLAUDE = Host(
    "claude",
    "Claude Code",
    "",
    "CLAUDE_CONFIG_DIR",
    ".claude.json",
    ".mcp.json",
    JSON,
    "mcpServers",
    advice="Claude Code has the MCP tools only. A bare `singular install` adds a hint on every prompt.",
)
HOSTS = (
    CLAUDE,
    Host(
        "codex",
        "Codex",
        ".codex",
        "CODEX_HOME",
        "config.toml",
        ".codex/config.toml",
        TOML,
        "mcp_servers",
        hooks_file="hooks.json",
        advice="Codex skips new hooks until you approve them: start `codex` and trust Singular's two in /hooks.",
    ),
    Host("cursor", "Cursor", ".cursor", "", "mcp.json", ".cursor/mcp.json", JSON, "mcpServers"),
    Host(
        "hermes",
        "Hermes Agent",
        ".hermes",
        "HERMES_HOME",
        "config.yaml",
        ".hermes/config.yaml",
        YAML,
        "mcp_servers",
        extra_keys=(("enabled", True), ("timeout", 120), ("connect_timeout", 60)),
    ),
    Host(
        "gemini",
        "Gemini CLI",
        ".gemini",
        "",
        "settings.json",
        ".gemini/settings.json",
        JSON_WITH_COMMENTS,
        "mcpServers",
    ),
)
