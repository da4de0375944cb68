"""Purged text that is still there, as the first release can leave it or bring it back.

That release finds a text in few encodings, and when it follows another machine's purge it knows nothing of chats,
aliases and today's search indexes. It leaves the same marks as a whole purge does. Such text is only reported:
nothing tells it from a file that someone saved on purpose after the purge.
"""

from collections.abc import Iterator

from stateark_core.chats.erasing import erasures
from stateark_core.chats.files import SUFFIX, ChatFolder
from stateark_core.context import Context
from stateark_core.disk.files import stored_path, walk_files
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import INDEX_FILE
from stateark_core.disk.purge_marks import all_marks, note_as_done, unchecked_marks
from stateark_core.errors import DamagedError
from stateark_core.logs import suppress_and_log
from stateark_core.model.artifacts import artifact_path
from stateark_core.model.chats import CHATS
from stateark_core.model.marks import Marks
from stateark_core.model.purged import SAVED_AGAIN, Eraser, may_be_overlooked
from stateark_core.model.records import KEPT
from stateark_core.search.cache_files import CANNOT_WRITE, erase_search_caches, lock_if_free


def remnants(context: Context, folder: ProjectFolder) -> list[str]:
    """The places that hold a purged text."""
    with suppress_and_log(DamagedError):  # That `purged.json` cannot be read is a fault of its own.
        if (marks := unchecked_marks(folder)).texts:
            with suppress_and_log(*CANNOT_WRITE), lock_if_free(context, folder):
                erase_search_caches(folder)
                note_as_done(folder, marks.digests)
        if (marks := all_marks(folder)).texts:
            return list(_places_with(folder, marks))
    return []


def _places_with(folder: ProjectFolder, marks: Marks) -> Iterator[str]:
    index = folder.index()
    # One place for each content, with its encoding.
    copies: dict[str | None, tuple[str, str | None]] = {}
    warned_of = set()
    for label in index.versions:
        savepoint = folder.read(label).savepoint
        names = {finding.artifact for finding in savepoint.warnings if SAVED_AGAIN in finding.message}
        warned_of |= {entry.sha256 for entry in savepoint.files if entry.name in names}
        copies |= {e.sha256: (f"{label}/{artifact_path(e.name)}", e.encoding) for e in savepoint.files if e.sha256}
        copies |= {kept: (kept, None) for kept in walk_files(f"{folder.path}/{label}/{KEPT}", f"{label}/{KEPT}/")}
    eraser = Eraser(purged=marks, encodings={encoding for _, encoding in copies.values() if encoding})
    yield from (f"{CHATS}/{chat.id}{SUFFIX}" for chat, _ in erasures(ChatFolder(folder), eraser))
    if any(eraser.in_text(alias) != alias for alias in index.aliases):
        yield INDEX_FILE
    for place, encoding in (copy for content, copy in copies.items() if content not in warned_of):
        data = folder.disk.read(stored_path(folder.path, place)) or b""
        if may_be_overlooked(marks, data, encoding) and eraser.in_bytes(data, encoding) != data:
            yield place
