"""Text files that are not UTF-8. An encoding is stated, by a caller or a byte order mark, and never guessed."""

import codecs
import re

from stateark_core.errors import InvalidInputError
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.text import as_text, marked_encoding, quote

_SNIFFED_BYTES = 8192
_NEVER_IN_TEXT = rb"[\x00-\x08\x0b\x0e-\x19\x1c-\x1f]|^%PDF"
# Python lists these among its codecs, but no file is saved in them.
_NOT_FOR_FILES = ("idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined")


def known_encoding(name: str) -> str | None:
    """The usual spelling of an encoding's name, or None when there is no such encoding."""
    try:
        "a".encode(name)
        usual = codecs.lookup(name).name
    except (LookupError, ValueError):
        return None
    # UTF-8's byte order mark stays in the text as a character, so one name serves with and without it.
    return None if usual in _NOT_FOR_FILES else usual.removesuffix("-sig")


def require_encoding(name: str) -> str:
    if (usual := known_encoding(name)) is None:
        raise InvalidInputError(f"{quote(name, 40)} is not an encoding. Write it as cp932, cp1252 or utf-16, say.")
    return usual


def editable_text(data: bytes, encoding: str | None) -> str | None:
    """Like `as_text`, for a text that will be written back in `encoding`, which must then be on record."""
    return None if encoding is None and marked_encoding(data) else as_text(data, encoding)


def as_bytes(text: str, encoding: str | None) -> bytes | None:
    """None when the encoding lacks one of the characters."""
    try:
        return text.encode(encoding or "utf-8")
    except (ValueError, LookupError):
        return None


def looks_like_text(entry: FileEntry, start: bytes) -> bool:
    """For a file that could not be read as text: whether it has none of the bytes that binary files are full of."""
    return (
        bool(start) and entry.kind not in ("image", "archive") and not re.search(_NEVER_IN_TEXT, start[:_SNIFFED_BYTES])
    )


def needs_encoding(name: str) -> str:
    return (
        f"{name} looks like text but is not UTF-8, so it cannot be read, edited, compared, searched or checked. "
        "State its encoding, as the user knows it: cp932 for Japanese Windows or Excel, cp1252 for Western ones."
    )
