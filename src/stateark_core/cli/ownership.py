"""Commands with which the owner controls a project's history."""

import os
import sys
from pathlib import Path

import click

from stateark_core import ConflictError, Export, InvalidInputError, Project, Resolution
from stateark_core.cli.importing import import_path
from stateark_core.cli.output import echo, echo_json, progress_bar
from stateark_core.cli.parameters import UserPath, find_project, json_option, open_store, project_argument
from stateark_core.cli.saving import echo_saved
from stateark_core.disk.files import explaining_os_errors
from stateark_core.model.text import count, listing, quote

_FORMAT_BY_ENDING = {".zip": "zip", ".md": "handoff"}
_PLACES_SHOWN = 40


@click.command()
@project_argument()
@click.argument("branch")
@click.option("--into", help="The branch to merge into.  [default: main, or the one that a parallel chat left]")
@click.option("--ours", multiple=True, metavar="NAME", help="Where this file conflicts, keep the target's side.")
@click.option("--theirs", multiple=True, metavar="NAME", help="Where this file conflicts, take BRANCH's side.")
@click.option(
    "--content",
    type=(str, UserPath(dir_okay=False)),
    multiple=True,
    metavar="NAME PATH",
    help="Settle this file with the content at PATH.",
)
@json_option
def merge(
    project: str,
    branch: str,
    into: str | None,
    ours: tuple[str, ...],
    theirs: tuple[str, ...],
    content: tuple[tuple[str, Path], ...],
    as_json: bool,
) -> None:
    """Merge a branch into main or another branch. Nothing is written until every conflict has a resolution.

    \b
    Example:
      stateark merge shop try-postgres --theirs db/schema.sql
    """
    resolutions = [
        *(Resolution(name, "ours") for name in ours),
        *(Resolution(name, "theirs") for name in theirs),
        *(Resolution(name, content=path.read_bytes()) for name, path in content),
    ]
    try:
        result = open_store().project(project).merge(branch, resolutions, into=into)
    except ConflictError as error:
        raise ConflictError(f"{error} Use --ours NAME, --theirs NAME or --content NAME PATH.", error.names) from error
    echo_saved(result, as_json)


@click.command()
@project_argument()
@click.argument("version")
@click.option("--branch", default="main", help="The branch whose head it becomes.")
@json_option
def restore(project: str, version: str, branch: str, as_json: bool) -> None:
    """Make an old version the latest again, as a new version.

    \b
    Example:
      stateark restore shop v0.3
    """
    echo_saved(open_store().project(project).restore(version, branch=branch), as_json)


@click.command()
@project_argument()
@click.argument("destination", type=UserPath(exists=False, allow_dash=True))
@click.option("--version", help="The version or branch, for files or a handoff.  [default: latest]")
@click.option(
    "--format", "form", type=click.Choice(["files", "zip", "handoff"]), help="In place of going by the ending."
)
@click.option("--force", is_flag=True, help="Overwrite files that differ.")
@click.option("--chats", is_flag=True, help="Put the recorded chats in the zip too.")
@json_option
def export(
    project: str, destination: Path, version: str | None, form: str | None, force: bool, chats: bool, as_json: bool
) -> None:
    """Take out the files, a zip, or a text to paste into a chat.

    A folder gets a version's files, a .zip the whole project, and a .md file a handoff for a chat without MCP.

    \b
    Examples:
      stateark export shop ./shop-v3 --version v0.3
      stateark export shop shop.zip
      stateark export shop handoff.md     (or - for stdout)
    """
    source, to_stdout = find_project(project), str(destination) == "-"
    form = form or ("handoff" if to_stdout else _FORMAT_BY_ENDING.get(destination.suffix.lower(), "files"))
    if (form == "zip" and version) or (to_stdout and form != "handoff"):
        raise click.UsageError("A zip holds every version, and only a handoff can go to stdout.")
    if chats and form != "zip":
        raise click.UsageError("Only a zip can hold the chats. `stateark chats show` prints one.")
    if to_stdout:
        handoff = source.handoff(version or "latest")
        echo_json({"text": handoff}) if as_json else echo(handoff)
        return
    if form == "zip":
        with progress_bar("Packing") as progress:
            result = source.export_zip(destination, force=force, chats=chats, progress=progress)
    elif form == "handoff":
        result = _write_handoff(source, destination, version or "latest", force)
    else:
        result = source.export_files(destination, version or "latest", force=force)
    if as_json:
        echo_json(result)
        return
    same = f" ({len(result.unchanged):,} already there)" if result.unchanged else ""
    echo(f"Wrote {count(len(result.written), 'version' if form == 'zip' else 'file')} to {result.path}{same}.")
    for skipped in result.skipped:
        echo(f"Left out: {skipped}", fg="yellow")


@explaining_os_errors()
def _write_handoff(project: Project, path: Path, version: str, force: bool) -> Export:
    data = project.handoff(version).encode()
    if os.path.lexists(path) and not force and path.read_bytes() != data:
        raise InvalidInputError(f"{path} exists. Choose another name, or pass --force.")
    path.write_bytes(data)
    return Export(path=path.absolute(), written=(path.name,), unchanged=(), skipped=())


@click.command()
@project_argument()
@click.argument("new_name")
def rename(project: str, new_name: str) -> None:
    """Rename a project. The old name keeps working for reads.

    \b
    Example:
      stateark rename shop "Pottery shop"
    """
    renamed = open_store().project(project).rename(new_name)
    echo(f"Renamed to {quote(renamed.name, 200)}, in {renamed.path}.")


@click.command()
@project_argument(required=False)
@json_option
def trash(project: str | None, as_json: bool) -> None:
    """Move a project to the store's trash. Without PROJECT, list the trash.

    \b
    Example:
      stateark trash shop
    """
    store = open_store()
    if project is not None:
        store.project(project).trash()
    if as_json:
        echo_json(store.trashed())
    elif project is None:
        echo("\n".join(store.trashed()) or "The trash is empty.")
    else:
        echo(f"Moved {quote(project, 200)} to the trash. `stateark untrash` brings it back.")


@click.command()
@click.argument("project")
def untrash(project: str) -> None:
    """Bring a project back from the trash.

    \b
    Example:
      stateark untrash shop
    """
    echo(f"{quote(open_store().untrash(project).name, 200)} is back.")


@click.command()
@project_argument()
@click.option("--file", metavar="NAME", help="Erase this file.")
@click.option("--text", help="Erase this text. Give - to read it from stdin, out of your shell's history.")
@click.option("--yes", is_flag=True, help="Do not ask.")
def purge(project: str, file: str | None, text: str | None, yes: bool) -> None:
    """Erase a file or a text from the whole history.

    It is taken out of every version, note, chat and kept copy. This cannot be undone.

    \b
    Examples:
      stateark purge shop --file config/keys.json
      stateark purge shop --text - --yes < leaked-key.txt
    """
    if (file is None) == (text is None):
        raise click.UsageError("Give either --file or --text.")
    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", "replace").strip()
    store = open_store()
    target = store.project(project)
    places = target.purge(file=file, text=text, dry_run=True)
    if not places:
        echo(f"Nothing in {target.name} holds it, so nothing was changed.")
        return
    action = "removed from" if file else "replaced with [purged] in"
    echo(f"It will be {action} {count(len(places), 'place')} in {target.path}:")
    echo("  " + listing(places, _PLACES_SHOWN).replace(text or "\0", "[purged]").replace(", ", "\n  "))
    if not yes:
        click.confirm("This cannot be undone. Go on?", abort=True)
    target.purge(file=file, text=text)
    echo("Purged. Mirrors, exports and backups still hold their copies; if it was a key, revoke it.")
    if store.mirror.configured:
        echo("`stateark sync push` makes sure that it leaves this store's own mirror.")


COMMANDS = (merge, restore, export, import_path, rename, trash, untrash, purge)
