"""Recognising purged content again without keeping it."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from attrs import evolve, frozen
from blake3 import blake3

from stateark_core.model.encodings import known_encoding
from stateark_core.model.journal import JournalEntry
from stateark_core.model.limits import MAX_SUMMARY_CHARS
from stateark_core.model.text import as_text, marked_encoding, scrub

# What a save says of content that a purge had erased.
SAVED_AGAIN = "holds what the user purged"
PLACEHOLDER = "[purged]"
_ANCHOR_BYTES = 2
# A warning may quote only the start of a text. This much of it is still worth erasing.
_SHORTEST_QUOTE = 6
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "cp932")
_JSON_ESCAPES = r'(?:\\u[0-9a-fA-F]{4}|\\["\\bfnrt])++'


@frozen
class TextMark:
    """A purged text: its length in bytes, its first two bytes to find it by, and its salted hash."""

    length: int
    anchor: str
    digest: str

    def __attrs_post_init__(self) -> None:
        if self.length < 1 or len(bytes.fromhex(self.anchor)) != _ANCHOR_BYTES:
            raise ValueError("a mark needs a length and an anchor")


@frozen
class Purged:
    """`purged.json`. A file is marked by the salted hash of its name and content hash."""

    salt: str = ""
    texts: tuple[TextMark, ...] = ()
    files: tuple[str, ...] = ()

    def with_text(self, text: str) -> "Purged":
        data = text.encode()
        mark = TextMark(len(data), data[:_ANCHOR_BYTES].hex(), self._digest(data))
        return evolve(self, texts=tuple(dict.fromkeys([*self.texts, mark])))

    def with_files(self, files: Iterable[tuple[str, str]]) -> "Purged":
        marks = (self._digest(f"{name}\n{sha256}".encode()) for name, sha256 in files)
        return evolve(self, files=tuple(dict.fromkeys([*self.files, *marks])))

    def has_file(self, name: str, sha256: str) -> bool:
        return self._digest(f"{name}\n{sha256}".encode()) in self.files

    def texts_in(self, data: bytes, encodings: Iterable[str] = _ENCODINGS) -> Iterator[str]:
        """The purged texts that `data` holds, in any spelling that `Eraser` replaces."""
        for reading in _as_utf8(data, encodings) if self.texts else ():
            yield from self.texts_in_utf8(reading)

    def texts_in_utf8(self, data: bytes) -> Iterator[str]:
        for mark in self.texts:
            anchor = bytes.fromhex(mark.anchor)
            start = data.find(anchor)
            while start >= 0 and self._digest(data[start : start + mark.length]) != mark.digest:
                start = data.find(anchor, start + 1)
            # No purge marks anything but text, so a mark that leads to other bytes is forged.
            if start >= 0 and (text := as_text(data[start : start + mark.length])):
                yield text

    def _digest(self, data: bytes) -> str:
        return blake3(self.salt.encode() + data).hexdigest(16)


def _spellings(text: str, encodings: Iterable[str]) -> Iterator[tuple[bytes, str]]:
    """The bytes under which a file may hold a text, each with its encoding."""
    escaped = (json.dumps(text, ensure_ascii=only_ascii)[1:-1] for only_ascii in (False, True))
    for spelling in dict.fromkeys([text, text.replace("\n", "\r\n"), *escaped]):
        for encoding in encodings:
            if (encoded := spelling.encode(encoding, "ignore")).decode(encoding) == spelling:
                yield encoded, encoding


def _as_utf8(data: bytes, encodings: Iterable[str]) -> Iterator[bytes]:
    """The reverse of `_spellings`. A mark knows its text only as UTF-8, so `data` is read in each encoding."""
    yield data
    for encoding in encodings:
        for start in (0, 1) if encoding.startswith("utf-16") else (0,):
            text = scrub(data[start:].decode(encoding, "replace"))
            unescaped = re.sub(_JSON_ESCAPES, lambda run: scrub(json.loads(f'"{run[0]}"')), text)
            readings = (each.encode() for each in {text, text.replace("\r\n", "\n"), unescaped})
            yield from (reading for reading in readings if reading != data)


def may_be_overlooked(purged: Purged, data: bytes, encoding: str | None) -> bool:
    """The first release finds a marked text only as UTF-8. So where that is there, it was saved after the purge."""
    is_plain_utf8 = not (encoding or marked_encoding(data)) and as_text(data) is not None
    return bool(purged.texts) and not is_plain_utf8 and not any(purged.texts_in_utf8(data))


class Eraser:
    """Replaces the given texts, and those that `purged` recognises, with a placeholder."""

    def __init__(self, texts: Iterable[str] = (), purged: Purged | None = None, encodings: Iterable[str] = ()) -> None:
        self._encodings = list(encodings)
        self._texts = set(texts)
        self._purged = purged or Purged()

    @property
    def active(self) -> bool:
        return bool(self._texts or self._purged.texts)

    def in_bytes(self, data: bytes, encoding: str | None = None) -> bytes:
        stated = (known_encoding(each) for each in [*self._encodings, encoding or marked_encoding(data) or ""])
        # These write a byte order mark in front of whatever they encode.
        unmarked = ({"utf-16": "utf-16-le", "utf-32": "utf-32-le"}.get(each, each) for each in filter(None, stated))
        encodings = dict.fromkeys([*_ENCODINGS, *unmarked])
        self._texts.update(self._purged.texts_in(data, encodings))
        for text in sorted(self._texts):
            for spelling, spelled_in in _spellings(text, encodings):
                data = data.replace(spelling, PLACEHOLDER.encode(spelled_in))
        return data

    def in_text(self, value: str) -> str:
        self._texts.update(self._purged.texts_in_utf8(value.replace("\r\n", "\n").encode()))
        self._texts.update(self._purged.texts_in_utf8(value.encode()))
        for text in sorted(self._texts):
            value = value.replace(text, PLACEHOLDER).replace(text.replace("\n", "\r\n"), PLACEHOLDER)
        return value

    def in_message(self, value: str) -> str:
        """Like `in_text`, for a message that may quote the text on one line or cut short."""
        value = self.in_text(value)
        for text in (" ".join(text.split()) for text in sorted(self._texts)):
            value = value.replace(text, PLACEHOLDER)
            for length in range(min(len(text), len(value)), _SHORTEST_QUOTE - 1, -1):
                value = value.replace(text[:length] + "…", PLACEHOLDER + "…")
        return value

    def in_parts(self, summary: str, detail: str) -> tuple[str, str]:
        """A long summary flows into its detail, and may have been cut in the middle of the text."""
        if len(summary) != MAX_SUMMARY_CHARS or (erased := self.in_text(summary + detail)) == summary + detail:
            return self.in_text(summary), self.in_text(detail)
        return erased[:MAX_SUMMARY_CHARS], erased[MAX_SUMMARY_CHARS:]

    def in_note(self, entry: JournalEntry) -> JournalEntry:
        summary, detail = self.in_parts(entry.summary, entry.detail or "")
        return evolve(
            entry,
            summary=summary,
            detail=detail or None,
            session_id=entry.session_id and self.in_text(entry.session_id),
            unknown_keys=self.in_json(dict(entry.unknown_keys)),
        )

    def in_json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.in_text(key): self.in_json(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.in_json(item) for item in value]
        return self.in_text(value) if isinstance(value, str) else value
