"""The hooks. This module is imported on every save, so all else waits until it is asked for."""

from typing import TYPE_CHECKING

from stateark_core import hookimpl

if TYPE_CHECKING:
    import click


@hookimpl
def stateark_transports() -> "list[click.Command]":
    from stateark_mcp.commands import stdio

    return [stdio]


@hookimpl
def stateark_commands() -> "list[click.Command]":
    from stateark_mcp.commands import COMMANDS

    return list(COMMANDS)
