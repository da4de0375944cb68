"""A StateArk plugin that adds one tool."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import field, frozen

from stateark_core import hookimpl

if TYPE_CHECKING:
    from stateark_mcp.api import Tool, ToolContext


@frozen
class FindTodos:
    project_name: str
    markers: Sequence[str] = field(default=("TODO", "FIXME"), metadata={"description": "Default: TODO and FIXME."})
    version: str = "latest"


def find_todos(context: "ToolContext", arguments: FindTodos) -> str:
    """Returns every line. StateArk cuts a long answer into pages."""
    project = context.store.find(arguments.project_name)
    savepoint = project.get(arguments.version)
    found = [
        f"{entry.name}:{number}: {line.strip()}"
        for entry in savepoint.files
        for number, line in enumerate((project.read(entry.name, savepoint.version).text or "").split("\n"), 1)
        if any(marker in line for marker in arguments.markers)
    ]
    return "\n".join(found) or f"No line of {project.name} {savepoint.version} is marked."


# Optional, so that this plugin still loads where the MCP plugin, which declares the hook, is switched off.
@hookimpl(optionalhook=True)
def stateark_tools() -> "list[Tool]":
    # Every write imports this module, and only a server needs the rest.
    from stateark_mcp.api import Tool

    description = "List the TODO and FIXME lines in a project's saved files."
    return [Tool("find_todos", description, FindTodos, find_todos, writes=False)]
