"""The hooks. This module is imported on every save, so the commands wait until they are asked for."""

from typing import TYPE_CHECKING

from stateark_core import hookimpl

if TYPE_CHECKING:
    import click


@hookimpl
def stateark_transports() -> "list[click.Command]":
    from stateark_http.commands import http

    return [http]


@hookimpl
def stateark_commands() -> "list[click.Command]":
    from stateark_http.commands import open_viewer, token

    return [open_viewer, token]
