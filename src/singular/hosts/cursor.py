"""The adapter for Cursor, which gets the MCP server only."""

from singular.hosts.host import Host


class Cursor(Host):
    name, title = "cursor", "Cursor"
    folder, config_file, project_file = ".cursor", "mcp.json", ".cursor/mcp.json"
    shares_claude_skills = ("user", "project")


HOST = Cursor()
