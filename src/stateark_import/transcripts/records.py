"""The JSON records of a file that is still being written, read from a remembered place in bounded memory."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import BinaryIO

from stateark_import.transcripts.events import Record

_MAX_LINE_BYTES = 4 << 20
_MAX_STRING_BYTES = 1 << 20
_CHUNK_BYTES = 1 << 18
_SAMPLE_BYTES = 4096
_PRINTABLE_ASCII = bytes(range(0x21, 0x7F))
_OBJECT_START = re.compile(r'\{\s*"')
_DECODER = json.JSONDecoder(strict=False)


class Records:
    """Iterates over a JSON Lines file. What is not a JSON object is skipped.

    A place is an offset with a hash of the bytes before it. If the file was replaced or shortened, the hash
    differs and reading starts over.
    """

    def __init__(self, stream: BinaryIO, place: str = "") -> None:
        self._stream = stream
        offset = re.fullmatch(r"([0-9]{1,15}):\w+", place)
        self._offset = int(offset[1]) if offset and self._place_at(int(offset[1])) == place else 0

    @property
    def place(self) -> str:
        """After the last line that was read. A line that is still being written is left for next time."""
        return self._place_at(self._offset)

    def __iter__(self) -> Iterator[Record]:
        self._stream.seek(self._offset)
        while line := self._stream.readline(_MAX_LINE_BYTES):
            is_complete = line.endswith(b"\n")
            if not is_complete and len(line) == _MAX_LINE_BYTES:
                line, is_complete = self._shortened_line()
            text = line.decode("utf-8", "replace").strip("\ufeff\0 \t\r\n")
            if not (is_complete or _is_whole(text)):
                return
            yield from _objects_in(text)
            self._offset = self._stream.tell()

    def _place_at(self, offset: int) -> str:
        position, size = self._stream.tell(), min(offset, _SAMPLE_BYTES)
        digest = hashlib.sha256()
        for start in (0, offset - size):
            self._stream.seek(start)
            digest.update(self._stream.read(size))
        self._stream.seek(position)
        return f"{offset}:{digest.hexdigest()[:16]}"

    def _shortened_line(self) -> tuple[bytes, bool]:
        """Reads a huge line with its long strings cut, so that the words beside a pasted image survive.

        A line that is too long even so is a tool's structured output, and comes back empty.
        """
        self._stream.seek(self._offset)
        line, piece = bytearray(), bytearray()
        chunk = carried = b""
        while not chunk.endswith(b"\n") and (chunk := self._stream.readline(_CHUNK_BYTES)):
            if len(line) > _MAX_LINE_BYTES:
                continue
            # With these two escapes respelled, every quote opens or closes a string.
            plain = (carried + chunk).replace(b"\\\\", b"\\u005c").replace(b'\\"', b"\\u0022")
            carried = b"\\" if plain.endswith(b"\\") else b""
            *closed, still_open = plain.removesuffix(carried).split(b'"')
            for ending in closed:
                line += _cut(piece + ending) + b'"'
                piece.clear()
            if len(piece) <= _MAX_STRING_BYTES:
                piece += still_open
        return b"" if len(line) > _MAX_LINE_BYTES else bytes(line + piece), chunk.endswith(b"\n")


def _cut(text: bytearray) -> bytearray:
    if len(text) <= _MAX_STRING_BYTES:
        return text
    # Back to the end of a word: half an escape is not JSON, and half a key would escape masking.
    return text[:_MAX_STRING_BYTES].rstrip(_PRINTABLE_ASCII) + "[…]".encode()


def _is_whole(line: str) -> bool:
    try:
        _DECODER.decode(line)
    except (ValueError, RecursionError):
        return False
    return True


def _objects_in(line: str) -> Iterator[Record]:
    """A host that was killed in mid-line goes on in that same line, so look for a record that ends it, too."""
    position = 0
    while start := _OBJECT_START.search(line, position):
        try:
            record, position = _DECODER.raw_decode(line, start.start())
        except ValueError:
            position = start.start() + 1
            continue
        except RecursionError:
            return
        if start.start() == 0 or position == len(line):
            yield record
