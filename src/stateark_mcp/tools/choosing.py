"""Which project a reading tool works on."""

from stateark_core import Project
from stateark_mcp.tools.tool import ToolContext


def name_given(name: str | None) -> str | None:
    """Some models fill every optional argument, with an empty text."""
    return name if name and name.strip() else None


def project_to_read(context: ToolContext, name: str | None) -> Project:
    return context.store.find(name_given(name), folder=context.folder)
