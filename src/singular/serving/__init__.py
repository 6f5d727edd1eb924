"""The library as the MCP tools and the terminal's library commands both see it."""
