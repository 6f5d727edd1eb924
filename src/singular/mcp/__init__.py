"""The MCP server: JSON-RPC over standard input and output."""
