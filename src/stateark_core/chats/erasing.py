"""Taking purged text out of chats, and leaving each line a line."""

import io
from collections.abc import Iterator

from attrs import evolve

from stateark_core.chats.bookmark import read_bookmark, write_bookmark
from stateark_core.chats.cleaning import Cleaner
from stateark_core.chats.files import ChatFile, ChatFolder
from stateark_core.model import codec
from stateark_core.model.purged import Eraser

# What a line needs to be read, whatever is purged.
_FRAME = ("type", "role", "at", "imported")


def erasures(folder: ChatFolder, eraser: Eraser) -> Iterator[tuple[ChatFile, bytes]]:
    """Each chat that holds purged text, and its file without that."""
    for chat in map(folder.chat, sorted(folder.stamps())):
        data = folder.disk.read(chat.path) or b""
        # Most chats need not be parsed. A text of several lines may have been said with either line ending.
        if any(eraser.in_bytes(each) != each for each in {data, data.replace(rb"\r\n", rb"\n")}):
            erased = b"".join(_erased_line(line, eraser) for line in io.BytesIO(data))
            if erased != data:
                yield chat, erased


def _erased_line(line: bytes, eraser: Eraser) -> bytes:
    try:
        row = codec.parse(line)
    except codec.MalformedError:
        row = None
    if not isinstance(row, dict):
        return eraser.in_bytes(line)
    erased = {key: value if key in _FRAME else eraser.in_json(value) for key, value in row.items()}
    if isinstance(row.get("id"), str):
        erased["id"] = Cleaner(eraser).turn_id(row["id"])
    if isinstance(row.get("title"), str):
        erased["title"] = eraser.in_message(row["title"])
    return line if erased == row else codec.encode_lines([erased])


def forget_places(folder: ChatFolder, eraser: Eraser) -> None:
    """A reader's place cannot be edited, but it can be done without."""
    for chat in map(folder.chat, folder.bookmarked_ids()):
        bookmark = read_bookmark(chat)
        if bookmark.place and eraser.in_bytes(bookmark.place.encode()) != bookmark.place.encode():
            write_bookmark(chat, evolve(bookmark, place=None))
