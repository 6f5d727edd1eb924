"""The adapter for Gemini CLI, which gets the MCP server only."""

from singular.hosts.host import Host


class Gemini(Host):
    name, title = "gemini", "Gemini CLI"
    folder, config_file, project_file = ".gemini", "settings.json", ".gemini/settings.json"
    syntax = "jsonc"


HOST = Gemini()
