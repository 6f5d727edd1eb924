"""Terms, the index, ranking and confidence: one ranker for hooks, terminal, MCP and remote candidates."""
