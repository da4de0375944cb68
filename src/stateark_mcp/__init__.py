"""StateArk as an MCP server, and the commands that register it with hosts.

The public API is `stateark_mcp.api`, `stateark_mcp.server` and the hooks. This file imports nothing, because
every write and the session hook load it.
"""
