"""What `stateark init` offers to bring in from the folder."""

from collections.abc import Sequence
from pathlib import Path

from stateark_core import Project, StateArkError, Store
from stateark_core.cli.output import ask, echo, echo_document, progress_bar
from stateark_core.model.text import count, listing

_NAMES_SHOWN = 6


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
    """Several files of one subfolder are named by it."""
    groups: dict[str, list[str]] = {}
    for path in paths:
        relative = Path(*path.parts[len(folder.parts) :])
        groups.setdefault(relative.parent.as_posix() if relative.parts[1:] else path.name, []).append(
            relative.as_posix()
        )
    names = (f"{group}/ ({count(len(files), 'file')})" if files[1:] else files[0] for group, files in groups.items())
    return listing(names, _NAMES_SHOWN)
