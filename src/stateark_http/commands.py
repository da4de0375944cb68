"""`stateark serve http`, `stateark open` and `stateark token`."""

from typing import TYPE_CHECKING

import click

from stateark_core.cli import echo, echo_json, json_option, needs_extra, open_store, project_argument

if TYPE_CHECKING:
    from stateark_http.access.tokens import Tokens


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), help="0 picks a free one.  [default: PORT, or 8787]")
@click.option("--oauth", is_flag=True, help="Let hosted chats sign in at /mcp with OAuth.")
def http(port: int | None, oauth: bool) -> None:
    """Serve MCP over HTTP, with the viewer and the upload page.

    \b
    Examples:
      stateark serve http
      stateark serve http --port 9000 --oauth
    """
    with needs_extra("http"):
        from stateark_http.server import serve_http
        from stateark_http.site import Site
    store = open_store()
    serve_http(store, Site.from_settings(store.settings, port=port, oauth=oauth))


@click.command("open")
@project_argument(required=False)
def open_viewer(project: str | None) -> None:
    """See and correct your projects, or PROJECT, in the browser.

    In a linked folder, it opens at that folder's project. If the store's server is not running, this starts it
    and runs until Ctrl-C.

    \b
    Examples:
      stateark open
      stateark open shop
    """
    with needs_extra("http"):
        from stateark_http.opening import open_in_browser
    open_in_browser(open_store(), project)


@click.group()
def token() -> None:
    """Manage the tokens that let a client in over HTTP.

    \b
    Example:
      stateark token create phone --read-only
    """


@token.command()
@click.argument("name")
@click.option("--read-only", is_flag=True, help="The token can resume and search, but not save.")
def create(name: str, read_only: bool) -> None:
    """Make a token and print it. It cannot be shown again.

    \b
    Example:
      stateark token create laptop
    """
    echo(_tokens().create(name, read_only=read_only))
    echo('Copy it now. Send it to /mcp in the header "Authorization: Bearer <token>".', err=True, dim=True)


@token.command("list")
@json_option
def list_tokens(as_json: bool) -> None:
    """List the tokens and the OAuth grants.

    \b
    Example:
      stateark token list
    """
    rows = [
        {
            "name": each.name,
            "kind": "oauth" if each.grant else "token",
            "read_only": each.read_only,
            "created_at": each.created_at,
            "redirect_uri": each.grant.redirect_uri if each.grant else None,
        }
        for each in _tokens().read().tokens
    ]
    if as_json:
        echo_json(rows)
        return
    for row in rows:
        rights = "read-only" if row["read_only"] else "read-write"
        through = f"  ({row['redirect_uri']})" if row["redirect_uri"] else ""
        echo(f"{row['created_at']}  {row['kind']}  {rights:<10}  {row['name']}{through}")
    if not rows:
        echo("No tokens yet. Make one with `stateark token create NAME`.")


@token.command()
@click.argument("name")
def revoke(name: str) -> None:
    """End a token or an OAuth grant. A running server refuses it at once.

    \b
    Example:
      stateark token revoke laptop
    """
    echo(f"Revoked {_tokens().revoke(name).name}.")


def _tokens() -> "Tokens":
    from stateark_http.access.tokens import Tokens

    return Tokens(open_store().root)
