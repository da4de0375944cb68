"""What a plugin gives to teach `stateark import` a format."""

from collections.abc import Callable, Iterable
from pathlib import Path

from attrs import field, frozen

from stateark_core.disk import fs
from stateark_core.errors import InvalidInputError
from stateark_core.model.artifacts import InputProblem
from stateark_core.model.importing import ImportedChat, ImportedFile, ImportedItem
from stateark_core.model.results import Progress
from stateark_core.model.text import decode_document

ImportPart = ImportedItem | ImportedFile | ImportedChat | InputProblem


@frozen
class Importer:
    """A format, which people know by `name`.

    `find` takes a file or a folder, and gives the files of this format there. It is asked about every path, so it
    must be quick. `read` takes one of those files and a `Progress`, and gives its parts. Neither writes anything.

    `offer` takes a working folder, and gives the files that `stateark init` should offer for it.
    Those of an importer that `holds_chats` are taken only when asked for.
    """

    name: str
    find: Callable[[Path], Iterable[Path]]
    read: Callable[[Path, Progress], Iterable[ImportPart]]
    offer: Callable[[Path], Iterable[Path]] | None = field(default=None, kw_only=True)
    holds_chats: bool = field(default=False, kw_only=True)


def read_document(path: Path, *, peek: int | None = None) -> str:
    """The text of the file at `path`, in UTF-8 or as its byte order mark says, with plain line feeds.

    With `peek`, only that many bytes are read and none is refused, which serves to recognise a format.
    """
    with open(fs.extended(path), "rb") as stream:
        data = stream.read(peek)
    try:
        text = decode_document(data, "strict" if peek is None else "replace")
    except UnicodeError:
        raise InvalidInputError("It is not UTF-8. Save it as UTF-8, and import it again.") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")
