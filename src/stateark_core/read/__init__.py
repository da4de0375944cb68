"""Reading a project: its head, a version, Resume, diffs and history."""
