"""StateArk as an MCP server, and the commands that register it with hosts. It has no public Python API."""
