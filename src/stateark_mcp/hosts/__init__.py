"""Registering StateArk with the applications that start MCP servers."""
