"""The hooks, and the manager that calls each implementation under its own guard."""
