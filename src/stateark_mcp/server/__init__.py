"""The MCP server, on the SDK. Importing this package takes about a second."""
