"""`stateark serve stdio` and `stateark demo`."""

import click

from stateark_core.cli import needs_extra, open_store


@click.command()
def stdio() -> None:
    """Serve MCP on stdin and stdout. A host starts this; `stateark setup` tells it how.

    \b
    Example:
      stateark serve stdio --root ~/StateArk
    """
    with needs_extra("mcp"):
        from stateark_mcp.server.stdio import serve_stdio
    serve_stdio(open_store())


@click.command()
@click.option("--keep", is_flag=True, help="Leave the scratch store in place, to look around in.")
def demo(keep: bool) -> None:
    """Save from one chat and resume from another, on a scratch store.

    \b
    Example:
      stateark demo --keep
    """
    with needs_extra("mcp"):
        from stateark_mcp.demo import run_demo
    run_demo(keep=keep)
