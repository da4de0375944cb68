"""The MCP server, on the SDK. Importing this package takes about a second. The names in `__all__` are public."""

from stateark_mcp.server.build import build_server

__all__ = ["build_server"]
