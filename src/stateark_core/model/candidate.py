"""What an integrity rule gets to see."""

import codecs
from collections.abc import Callable, Iterator, Mapping
from typing import IO

from attrs import field, frozen

from stateark_core.errors import NotFoundError
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.encodings import known_encoding
from stateark_core.model.journal import JournalEntry
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.state import Item, State
from stateark_core.model.text import as_text, marked_encoding

_BLOCK_BYTES = 1 << 19


@frozen(kw_only=True)
class Candidate:
    """A savepoint that is about to be written."""

    project: str
    state: State
    files: Mapping[str, FileEntry]
    parent: Savepoint | None = None
    # The notes made since the parent.
    journal: tuple[JournalEntry, ...] = ()
    # Stored files that were handed over or edited in this save. Rules about content look at these.
    changed_files: tuple[FileEntry, ...] = ()
    # Files that were neither sent nor deleted.
    carried_files: tuple[FileEntry, ...] = ()
    # The files as they were before: the parent's, or, in an attach, the version's own.
    previous_files: Mapping[str, FileEntry] = field(factory=dict)
    # Items that vanished without being retired or reworded.
    dropped_items: tuple[Item, ...] = ()
    # The notes in `journal` that the state takes no account of.
    unreflected_notes: tuple[JournalEntry, ...] = ()
    # The ids of dismissed warnings. A rule need not look: its findings are filtered afterwards.
    _dismissed: frozenset[str] = field(default=frozenset(), repr=False)
    _opener: Callable[[FileEntry], IO[bytes]] = field(repr=False, eq=False)

    def open(self, name: str) -> IO[bytes]:
        """The bytes of the stored file `name`. Valid only while the rule runs."""
        entry = self.files.get(name)
        if entry is None or entry.pending:
            raise NotFoundError(f"The savepoint has no stored file {name!r}.")
        return self._opener(entry)

    def text(self, name: str) -> str | None:
        """The whole text of the stored file `name`, or None when it is binary."""
        with self.open(name) as stream:
            return as_text(stream.read(), self.files[name].encoding)

    def text_blocks(self, name: str) -> Iterator[tuple[int, str]]:
        """The text of the file `name` in blocks of bounded size, each after the number of lines before it.

        A block ends at a line break where it has one. The blocks stop where the file proves binary.
        """
        lines_before, rest = 0, ""
        with self.open(name) as stream:
            data = stream.read(_BLOCK_BYTES)
            encoding = known_encoding(self.files[name].encoding or marked_encoding(data) or "") or "utf-8"
            decoder = codecs.getincrementaldecoder(encoding)()
            while data:
                following = stream.read(_BLOCK_BYTES)
                try:
                    text = rest + decoder.decode(data, final=not following)
                except UnicodeError:
                    return
                if "\0" in text:
                    return
                end = (text.rfind("\n") + 1 or len(text)) if following else len(text)
                yield lines_before, text[:end]
                lines_before, rest, data = lines_before + text.count("\n", 0, end), text[end:], following


def dismissed_in(candidate: Candidate) -> frozenset[str]:
    return candidate._dismissed
