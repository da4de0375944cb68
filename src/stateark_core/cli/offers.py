"""What `stateark init` offers to bring in from the folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from stateark_core import Project, StateArkError, Store
from stateark_core.cli.output import ask, echo, echo_document, progress_bar
from stateark_core.model.text import count
from stateark_core.render.imported import file_groups

if TYPE_CHECKING:
    from stateark_core.exchange.importing.offers import Offer


def offer_imports(store: Store, project: Project, folder: Path, *, chats: bool | None, yes: bool) -> None:
    """Notes are taken by default. Earlier chats are taken only if `chats`, or the answer to the question, says so."""
    from stateark_core.exchange.importing.offers import Offer

    _offer_notes(Offer(store._context, project.path.name, folder, chats=False), folder, yes=yes)
    if chats is not False:
        _offer_chats(Offer(store._context, project.path.name, folder, chats=True), is_asked_for=bool(chats), yes=yes)


def _offer_notes(notes: "Offer", folder: Path, *, yes: bool) -> None:
    named = file_groups("/".join(path.parts[len(folder.parts) :]) for path in notes.paths)
    try:
        if notes.is_new() and ask(f"Import {named}?", default=True, yes=yes):
            echo_document(notes.take().text, is_diff=True)
    except StateArkError as error:
        # The folder is linked by now, and that stands without its notes.
        echo(f"Not imported: {named}. {error}", fg="yellow")


def _offer_chats(earlier: "Offer", *, is_asked_for: bool, yes: bool) -> None:
    found = f"{count(len(earlier.paths), 'earlier chat')} in this folder"
    if earlier.paths and (is_asked_for or ask(f"Import {found}, to search on this machine?", default=False, yes=yes)):
        with progress_bar("Importing") as progress:
            echo_document(earlier.take(progress).text, is_diff=True)
    elif earlier.paths:
        echo(f"Found {found}. To import what is new: stateark init --import-chats")
    elif is_asked_for:
        echo("Found no earlier chat in this folder.")
