"""Which encoding a file that was sent has from now on, and its bytes in it."""

from stateark_core.model.artifacts import FileEntry
from stateark_core.model.encodings import as_bytes, looks_like_text
from stateark_core.model.text import as_text, marked_encoding


def encode_text(text: str, encoding: str | None) -> tuple[bytes, str | None, str | None]:
    """The bytes, their encoding, and a problem if the text does not fit the one that it should have had."""
    if encoding in ("utf-16-be", "utf-32-be") and not text.startswith("\ufeff"):
        text = "\ufeff" + text
    if (data := as_bytes(text, encoding)) is None:
        lacking = next(character for character in text if as_bytes(character, encoding) is None)
        return text.encode(), None, f"{encoding} has no {lacking!r}, so it is stored as UTF-8"
    return data, None if encoding == "utf-8" else encoding, None


def encoding_of(
    entry: FileEntry, stated: str | None, data: bytes, *, only_if_needed: bool
) -> tuple[str | None, str | None]:
    """The encoding of bytes that came as they are, and a problem if they are not in the stated one.

    `entry.encoding` is what the file had before. That carries on unless the new bytes say otherwise.
    """
    if only_if_needed and (as_text(data) is not None or not looks_like_text(entry, data)):
        stated = None
    if (marked := marked_encoding(data)) and as_text(data) is not None:
        return marked, None
    if stated:
        if as_text(data, stated) is None:
            return None, f"it is not {stated} text{' (Windows writes cp932)' * (stated == 'shift_jis')}"
        return None if stated == "utf-8" else stated, None
    is_now_utf8 = not data.isascii() and as_text(data) is not None
    return None if is_now_utf8 or as_text(data, entry.encoding) is None else entry.encoding, None
