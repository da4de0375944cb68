"""The indexes of a project's chats. Each covers a few chats or a part of a long one, so a new turn costs little."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from stateark_core.chats.files import INDEXES, ChatFolder, OpenChat, bits_of, index_name
from stateark_core.chats.outline import Stamp
from stateark_core.context import Context
from stateark_core.disk.folder import PURGED_FILE, ProjectFolder
from stateark_core.logs import suppress_and_log
from stateark_core.search.cache_files import CANNOT_WRITE, lock_if_free, read_cache, write_cache
from stateark_core.search.entries import CHAT, NEIGHBOURS, Entry
from stateark_core.search.freshness import times_text
from stateark_core.search.indexes import Indexed
from stateark_core.search.memory import memory_of
from stateark_core.search.word_index import CAN_BE_STORED, LAYOUT, WordIndex

_GROUP_BYTES = 512 << 10
_TURNS_IN_PART = 1000
# Indexes past this are loaded again for each search.
_MOST_MEMORY_BYTES = 256 << 20


class _Piece(NamedTuple):
    """What one index covers."""

    bits: str
    # Changes whenever the index must.
    made_from: str
    chats: dict[str, Stamp]
    # Each chat with the positions of its turns, to be read before the next piece is asked for.
    turns: Iterable[tuple[OpenChat, Sequence[int]]]


def chat_indexes(context: Context, projects: Sequence[ProjectFolder]) -> list[Indexed]:
    memory, room = memory_of(context), _MOST_MEMORY_BYTES
    found: list[Indexed] = []
    for project in projects:
        folder, remembered, current = ChatFolder(project), memory.chat_indexes.pop(project.slug, {}), {}
        stamps, purges = folder.stamps(), times_text(project.path, [PURGED_FILE])
        groups = _groups({bits_of(each): (each, stamps[each]) for each in sorted(stamps)})
        for piece in (piece for bits, group in groups for piece in _pieces(folder, bits, group)):
            layout = f"{LAYOUT}, {purges} {piece.made_from}"
            if (index := remembered.get(layout) or _stored(project, piece.bits, layout)) is None:
                _store(context, folder, piece, layout, index := _built(piece))
            current[layout] = index
        found += (Indexed(project, index, has_turns=True) for index in current.values())
        memory.chat_indexes[project.slug] = current
    for slug, indexes in list(memory.chat_indexes.items()):
        memory.chat_indexes[slug] = {
            key: each for key, each in indexes.items() if (room := room - each.memory_bytes) > 0
        }
    return found


def _groups(chats: dict[str, tuple[str, Stamp]], bits: str = "") -> Iterator[tuple[str, dict[str, Stamp]]]:
    """Chats whose ids start with the same `bits`. A group that grows too large is halved, and no other changes."""
    if len(chats) > 1 and sum(size for _, (size, _) in chats.values()) > _GROUP_BYTES:
        for longer in (bits + "0", bits + "1"):
            yield from _groups({key: chat for key, chat in chats.items() if key.startswith(longer)}, longer)
    elif chats:
        yield bits, dict(chats.values())


def _pieces(folder: ChatFolder, bits: str, group: dict[str, Stamp]) -> Iterator[_Piece]:
    """A chat that is too large for a group is indexed in parts. Their bits start with all of the chat's."""
    chat_id, (size, _) = next(iter(group.items()))
    if size <= _GROUP_BYTES:
        yield _Piece(bits, str(group), group, _whole_chats(folder, group))
        return
    with folder.chat(chat_id).opened() as chat:
        for number, start in enumerate(range(0, len(chat.outline), _TURNS_IN_PART)):
            part = range(start, min(start + _TURNS_IN_PART, len(chat.outline)))
            made_from = f"{chat_id} {number} {chat.outline.fingerprint(part)}"
            yield _Piece(f"{bits_of(chat_id)}{number:016b}", made_from, group, [(chat, part)])


def _whole_chats(folder: ChatFolder, chat_ids: Iterable[str]) -> Iterator[tuple[OpenChat, range]]:
    for chat_id in chat_ids:
        with folder.chat(chat_id).opened() as chat:
            yield chat, range(len(chat.outline))


def _stored(project: ProjectFolder, bits: str, layout: str) -> WordIndex | None:
    with suppress_and_log(sqlite3.Error, ValueError, LookupError):
        if CAN_BE_STORED and (stored := read_cache(project, index_name(bits), layout)):
            return WordIndex(stored)
    return None


def _built(piece: _Piece) -> WordIndex:
    """Neighbouring turns get neighbouring ids, and a gap parts one chat from the next."""
    index, entries, last_id = WordIndex(), [], 0
    for chat, positions in piece.turns:
        last_id += NEIGHBOURS
        title = chat.outline.about.title if 0 in positions else ""
        for turn in chat.turns(each for each in positions if not chat.outline.is_rewound(each)):
            last_id += 1
            entry = Entry(last_id, f"{chat.id} {turn.number}", CHAT, CHAT, "", "", chat.outline.times[turn.number - 1])
            entry.chat, entry.line = chat.id, turn.number
            # The title is found with the first turn.
            index.add_words(entry, "\n".join([title, turn.text, *turn.files]))
            entries.append(entry)
            title = ""
    index.finish(entries, [], {})
    return index


def _store(context: Context, folder: ChatFolder, piece: _Piece, layout: str, index: WordIndex) -> None:
    if not CAN_BE_STORED:
        return
    project, content = folder.project, index.to_bytes()
    with suppress_and_log(*CANNOT_WRITE), lock_if_free(context, project):
        # A chat may have been deleted or purged since it was read.
        if all(folder.chat(chat_id).stamp() == stamp for chat_id, stamp in piece.chats.items()):
            folder.forget_indexes(piece.bits)
            project.disk.make_folders(os.path.join(project.path, INDEXES))
            write_cache(project, index_name(piece.bits), layout, content)
