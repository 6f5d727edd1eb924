"""Singular. The command line, its JSON, the hooks and the MCP tools are public; every module here is private."""

__version__ = "1.5.0"
