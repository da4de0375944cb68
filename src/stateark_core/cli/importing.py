"""Bringing in what other tools and chats wrote."""

import sys
from pathlib import Path

import click

from stateark_core.cli.output import echo, echo_document, echo_json, progress_bar
from stateark_core.cli.parameters import UserPath, json_option, open_store
from stateark_core.cli.state_file import pasted_text


@click.command("import")
@click.argument("path", type=UserPath(allow_dash=True))
@click.option("--name", help="The project.  [default: the one that PATH names or is linked to]")
@click.option("--match", metavar="TEXT", help="Take only the conversations that hold this text.")
@click.option("--dry-run", is_flag=True, help="Show what would come in, and write nothing.")
@json_option
def import_path(path: Path, name: str | None, match: str | None, dry_run: bool, as_json: bool) -> None:
    """Bring in notes, decision records, chats or an exported zip.

    PATH is a file or a folder. It may also be a chat's answer to a handoff, or - for one on stdin. Importing
    again adds only what is new.

    \b
    Examples:
      stateark import CLAUDE.md --name shop --dry-run
      stateark import ~/Downloads/chatgpt-export.zip --name shop --match "web shop"
      stateark import reply.md
    """
    store = open_store()
    if str(path) != "-":
        with progress_bar("Importing") as progress:
            result = store.import_path(path, name=name, match=match, dry_run=dry_run, progress=progress)
    elif match is None:
        result = store.import_reply(pasted_text(sys.stdin.buffer.read()), name=name, dry_run=dry_run)
    else:
        raise click.UsageError("--match chooses among conversations, and stdin takes only an answer to a handoff.")
    if as_json:
        echo_json(result)
        return
    echo_document(result.text, is_diff=True)
    if result.saved and result.saved.conflicts:
        savepoint = result.saved.savepoint
        echo(f"\nFrom here: stateark merge {savepoint.project_slug} {savepoint.branch} --theirs NAME (or --ours NAME)")
