"""OAuth 2.1 for hosted chats, on the handlers of the MCP SDK."""
