"""The MCP door: JSON-RPC over standard input and output."""
