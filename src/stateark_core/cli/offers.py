"""What `stateark init` offers to bring in from the folder."""

from collections.abc import Sequence
from pathlib import Path

from stateark_core import Project, StateArkError, Store
from stateark_core.cli.output import ask, echo, echo_document, progress_bar
from stateark_core.model.text import count
from stateark_core.render.imported import file_groups


def offer_imports(store: Store, project: Project, folder: Path, *, chats: bool | None, yes: bool) -> None:
    """Notes are taken by default. Earlier chats are taken only if `chats`, or the answer to the question, says so."""
    from stateark_core.exchange.importing.offers import Offer

    notes = Offer(store._context, project.path.name, folder, chats=False)
    try:
        if notes.is_new() and ask(f"Import {_named(notes.paths, folder)}?", default=True, yes=yes):
            echo_document(notes.take().text, is_diff=True)
    except StateArkError as error:
        # The folder is linked by now, and that stands without its notes.
        echo(f"Not imported: {_named(notes.paths, folder)}. {error}", fg="yellow")
    if chats is False:
        return
    earlier = Offer(store._context, project.path.name, folder, chats=True)
    found = f"{count(len(earlier.paths), 'earlier chat')} in this folder"
    if not earlier.paths:
        echo("No earlier chat in this folder was found.") if chats else None
    elif chats or ask(f"Import {found}, to be searched on this machine?", default=False, yes=yes):
        with progress_bar("Importing") as progress:
            echo_document(earlier.take(progress).text, is_diff=True)
    else:
        echo(f"Left {found}. To import {'them' if earlier.paths[1:] else 'it'}: stateark init --import-chats")


def _named(paths: Sequence[Path], folder: Path) -> str:
    return file_groups("/".join(path.parts[len(folder.parts) :]) for path in paths)
