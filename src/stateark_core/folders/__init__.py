"""The user's own folders: linking them to projects, and which of their files count."""
