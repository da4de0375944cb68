"""The hooks that this plugin declares. Mark an implementation `@hookimpl(optionalhook=True)`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from stateark_core import hookspec

if TYPE_CHECKING:
    from stateark_mcp.hosts.host import Host
    from stateark_mcp.tools.tool import Tool


@hookspec
def stateark_tools() -> "Iterable[Tool] | None":
    """Return tools for the model. They cannot replace a built-in one."""


@hookspec
def stateark_hosts() -> "Iterable[Host] | None":
    """Return hosts for `setup`, `remove` and `doctor`. They cannot replace a built-in one."""
