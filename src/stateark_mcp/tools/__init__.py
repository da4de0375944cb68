"""The tools: their arguments, descriptions and replies. Nothing here imports the MCP SDK."""
