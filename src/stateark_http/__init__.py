"""MCP over HTTP, the upload page and the viewer. Nothing here is public API."""
