"""What a purge by the first release left behind.

That release finds a text in few encodings, and when it follows another machine's purge it knows nothing of chats,
aliases and today's search indexes. It leaves the same marks as a whole purge does.
"""

from collections.abc import Iterator

from stateark_core.chats.erasing import erasures
from stateark_core.chats.files import SUFFIX, ChatFolder
from stateark_core.context import Context
from stateark_core.disk.files import stored_path, walk_files
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import INDEX_FILE
from stateark_core.disk.purge_marks import note_as_done, unchecked_marks
from stateark_core.errors import DamagedError
from stateark_core.logs import suppress_and_log
from stateark_core.model.artifacts import artifact_path
from stateark_core.model.chats import CHATS
from stateark_core.model.marks import Marks
from stateark_core.model.purged import Eraser, is_plain_utf8
from stateark_core.model.records import KEPT
from stateark_core.search.cache_files import CANNOT_WRITE, erase_search_caches, lock_if_free


def remnants(context: Context, folder: ProjectFolder) -> list[str]:
    """The places that still hold a purged text. Marks that leave none are not looked at again."""
    places: list[str] = []
    with suppress_and_log(DamagedError):  # That `purged.json` cannot be read is a fault of its own.
        if (marks := unchecked_marks(folder)).texts:
            places = list(_places_with(folder, marks))
            with suppress_and_log(*CANNOT_WRITE), lock_if_free(context, folder):
                erase_search_caches(folder)
                note_as_done(folder, () if places else marks.digests)
    return places


def _places_with(folder: ProjectFolder, marks: Marks) -> Iterator[str]:
    index = folder.index()
    files = {label: folder.read(label).savepoint.files for label in index.versions}
    encodings = {entry.encoding for entries in files.values() for entry in entries if entry.encoding}
    eraser = Eraser(purged=marks, encodings=encodings)
    yield from (f"{CHATS}/{chat.id}{SUFFIX}" for chat, _ in erasures(ChatFolder(folder), eraser))
    if any(eraser.in_text(alias) != alias for alias in index.aliases):
        yield INDEX_FILE
    # One place for each content.
    copies: dict[str, tuple[str, str | None]] = {}
    for label, entries in files.items():
        copies |= {e.sha256: (f"{label}/{artifact_path(e.name)}", e.encoding) for e in entries if e.sha256}
        copies |= {kept: (kept, None) for kept in walk_files(f"{folder.path}/{label}/{KEPT}", f"{label}/{KEPT}/")}
    for place, encoding in copies.values():
        data = folder.disk.read(stored_path(folder.path, place)) or b""
        # No release overlooks UTF-8, so a text in that was saved after the purge, on purpose.
        if not is_plain_utf8(data, encoding) and eraser.in_bytes(data, encoding) != data:
            yield place
