"""`stateark sync` and its subcommands."""

import os
import sys
from importlib import resources
from pathlib import Path

import click

from stateark_core import Mirror, MirrorError, MirrorStatus, SyncResult
from stateark_core.cli import echo, echo_json, json_option, open_store, progress_bar, project_argument
from stateark_sync.keygen import write_identity

_KEY_VARIABLE = "STATEARK_SYNC_KEY_FILE"


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def sync(context: click.Context, as_json: bool) -> None:
    """Pull from your mirror, then push to it.

    \b
    Examples:
      stateark sync
      stateark sync status
    """
    if context.invoked_subcommand is not None:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
        return
    mirror = open_store().mirror
    pulled = _pull(mirror)
    if not as_json:
        echo(pulled.text)
    pushed = _push(mirror)
    if as_json:
        echo_json({"pull": pulled, "push": pushed})
    else:
        echo(pushed.text)
    sys.exit(0 if pulled.ok and pushed.ok else 1)


@sync.command()
@project_argument(required=False)
@click.argument("version", required=False)
@json_option
def push(project: str | None, version: str | None, as_json: bool) -> None:
    """Send the versions and notes that the mirror lacks.

    \b
    Examples:
      stateark sync push
      stateark sync push shop v0.3
    """
    _finish(_push(open_store().mirror, project, version), as_json)


@sync.command()
@project_argument(required=False)
@click.option("--salvage", is_flag=True, help="Also take versions that are damaged in the mirror, in part.")
@json_option
def pull(project: str | None, salvage: bool, as_json: bool) -> None:
    """Take in and merge what other machines have saved.

    \b
    Examples:
      stateark sync pull
      stateark sync pull shop
    """
    _finish(_pull(open_store().mirror, project, salvage=salvage), as_json)


@sync.command()
@project_argument(required=False)
@json_option
def status(project: str | None, as_json: bool) -> None:
    """Show which versions have reached the mirror. Uses no network. Exits 1 if one has failed.

    \b
    Example:
      stateark sync status
    """
    _finish(open_store().mirror.status(project), as_json)


@sync.command()
@click.option("--deep", is_flag=True, help="Also read every object back, and mend what this machine can.")
def check(deep: bool) -> None:
    """Test the mirror. It must write, read and create conditionally.

    \b
    Examples:
      stateark sync check
      stateark sync check --deep
    """
    mirror = open_store().mirror
    echo(mirror.check())
    if deep:
        with progress_bar("Reading") as progress:
            result = mirror.check_deep(progress=progress)
        _finish(result, as_json=False)


@sync.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False))
def keygen(file: str | None) -> None:
    """Make the key for an encrypted mirror. An existing file is never overwritten.

    FILE defaults to STATEARK_SYNC_KEY_FILE, or else to .sync-key in the store.

    \b
    Example:
      stateark sync keygen ~/stateark-mirror.key
    """
    settings = open_store().settings
    named = settings.get(_KEY_VARIABLE)
    if named and "AGE-SECRET-KEY-" in named.upper():
        raise MirrorError(f"{_KEY_VARIABLE} must be the path of the key file, not the key itself.")
    configured = settings.root / os.path.expanduser(named or ".sync-key")
    path = Path(os.path.abspath(os.path.expanduser(file))) if file else configured
    write_identity(path)
    echo(f"Wrote a new key to {path}.")
    echo("Back it up now, away from this machine. Without it, nobody can read the mirror.", bold=True)
    if not named or path != configured:
        echo(f"To turn encryption on, add this line to {settings.root / '.env'}:\n{_KEY_VARIABLE}={path}")


@sync.command()
def sql() -> None:
    """Print the SQL that sets up or upgrades a Supabase mirror. It is safe to run again.

    \b
    Example:
      stateark sync sql > stateark.sql
    """
    migrations = resources.files("stateark_sync").joinpath("supabase", "migrations").iterdir()
    echo("\n".join(each.read_text("utf-8") for each in sorted(migrations, key=lambda each: each.name)))


def _pull(mirror: Mirror, project: str | None = None, *, salvage: bool = False) -> SyncResult:
    with progress_bar("Pulling") as progress:
        return mirror.pull(project, salvage=salvage, progress=progress)


def _push(mirror: Mirror, project: str | None = None, version: str | None = None) -> SyncResult:
    with progress_bar("Pushing") as progress:
        return mirror.push(project, version, progress=progress)


def _finish(result: SyncResult | MirrorStatus, as_json: bool) -> None:
    if as_json:
        echo_json(result)
    else:
        echo(result.text)
    sys.exit(0 if result.ok else 1)
