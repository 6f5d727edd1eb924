"""The adapter for Hermes Agent, which gets the MCP server only."""

from singular.hosts.host import Host


class Hermes(Host):
    name, title = "hermes", "Hermes Agent"
    folder, config_file, project_file = ".hermes", "config.yaml", ".hermes/config.yaml"
    syntax, servers_key = "yaml", "mcp_servers"
    server_options = (("enabled", True), ("timeout", 120), ("connect_timeout", 60))


HOST = Hermes()
