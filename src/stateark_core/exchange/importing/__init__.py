"""Taking in what other tools and chats wrote. The formats themselves are in plugins."""
