"""Getting each project's index: from memory, from its file or from its versions, whichever is current."""

import sqlite3
from collections.abc import Sequence

from attrs import frozen

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.logs import suppress_and_log
from stateark_core.search.cache_files import CANNOT_WRITE, WORDS_FILE, lock_if_free, read_cache, write_cache
from stateark_core.search.catch_up import CatchUp, WithdrawnError, can_be_extended, is_current
from stateark_core.search.freshness import Signature, glance_at, signature_of
from stateark_core.search.memory import memory_of
from stateark_core.search.word_index import CAN_BE_STORED, LAYOUT, WordIndex

# Indexes past this are loaded again for each search.
_MOST_MEMORY_BYTES = 256 << 20


@frozen(eq=False)
class Indexed:
    folder: ProjectFolder
    index: WordIndex
    # It is one of the indexes of the chats, and not that of the versions.
    has_turns: bool = False

    def is_unchanged(self) -> bool:
        """Ask with the lock held, before writing what came from the index: it may have been purged since."""
        return is_current(self.index, self.folder, signature_of(self.folder))


def current_indexes(context: Context, folders: Sequence[ProjectFolder]) -> list[Indexed]:
    memory, found, room = memory_of(context), [], _MOST_MEMORY_BYTES
    for folder in folders:
        slug = folder.slug
        # A glance vouches only for the index that it was stored with.
        with memory.guard:
            index, glance = memory.indexes.get(slug), memory.glances.get(slug)
        if not (index and glance and glance.still_holds()):
            glance = glance_at(folder)
            if (index := _checked(context, folder, index)) is None:
                continue
            with memory.guard:
                memory.indexes[slug] = index
                memory.glances.pop(slug, None)
                memory.glances.update({slug: glance} if glance else {})
        found.append(Indexed(folder, index))
    with memory.guard:
        for slug, index in list(memory.indexes.items()):
            if (room := room - index.memory_bytes) < 0:
                memory.indexes.pop(slug, None)
    return found


def _checked(context: Context, folder: ProjectFolder, remembered: WordIndex | None) -> WordIndex | None:
    signature = signature_of(folder)
    if not signature.versions:
        return None
    if remembered and is_current(remembered, folder, signature):
        return remembered
    # Only the file is ever extended, because a purge by another process cannot reach what this one remembers.
    if CAN_BE_STORED and (stored := read_cache(folder, WORDS_FILE, LAYOUT)):
        with suppress_and_log(WithdrawnError, sqlite3.Error, ValueError, LookupError, TypeError):
            if is_current(index := WordIndex(stored, remembered), folder, signature):
                return index
            if can_be_extended(index, folder, signature):
                return _caught_up(context, folder, index, signature)
    return _caught_up(context, folder, WordIndex(), signature)


def _caught_up(context: Context, folder: ProjectFolder, index: WordIndex, signature: Signature) -> WordIndex:
    CatchUp(index, folder, signature).run()
    if CAN_BE_STORED:
        content = index.to_bytes()
        with suppress_and_log(*CANNOT_WRITE), lock_if_free(context, folder):
            if Indexed(folder, index).is_unchanged():
                write_cache(folder, WORDS_FILE, LAYOUT, content)
    return index
