"""The hooks. This module is imported on every save, so all else waits until it is asked for."""

from typing import TYPE_CHECKING

from stateark_core import InputProblem, SaveCall, hookimpl
from stateark_mcp import hookspecs

if TYPE_CHECKING:
    import click

    from stateark_mcp.hosts.host import Host
    from stateark_mcp.tools.tool import Tool


@hookimpl
def stateark_hookspecs() -> list[object]:
    return [hookspecs]


@hookimpl
def stateark_transports() -> "list[click.Command]":
    from stateark_mcp.commands import stdio

    return [stdio]


@hookimpl
def stateark_commands() -> "list[click.Command]":
    from stateark_mcp.commands import COMMANDS

    return list(COMMANDS)


@hookimpl
def stateark_tools() -> "list[Tool]":
    from stateark_mcp.tools.table import BUILTIN_TOOLS

    return list(BUILTIN_TOOLS)


@hookimpl
def stateark_hosts() -> "list[Host]":
    from stateark_mcp.hosts.table import BUILTIN_HOSTS

    return list(BUILTIN_HOSTS)


@hookimpl
def stateark_read_reply(text: str) -> list[SaveCall | InputProblem]:
    from stateark_mcp.tools.written_call import read_reply

    return list(filter(None, [read_reply(text)]))
