"""All about a chat but its words. It is a cache, which spares each recording the reading of the whole chat."""

import bisect
import json
from array import array
from collections.abc import Iterable, Sequence
from typing import IO, Any, Self

from blake3 import blake3

from stateark_core.chats import lines
from stateark_core.chats.lines import About, Line, Said
from stateark_core.model.chats import Chat, Rewind, Turn
from stateark_core.model.text import clip, one_line, seconds_of

# Raise the number with any change to what is stored.
_LAYOUT = 1
_BY_USER, _EDITS, _IMPORTED, _REWOUND = 1, 2, 4, 8
_TITLE_CHARS = 80

# The size and modification time of a chat's file.
Stamp = tuple[int, int]


class Outline:
    """Each column has one value for each turn, in the order in which the turns were first recorded."""

    def __init__(self) -> None:
        self.about = About("", "", "")
        # Where the readable lines end, and so where the next one belongs.
        self.end = 0
        self.times = array("d")
        self.offsets = array("Q")
        self._id_hashes = array("Q")
        self._content_hashes = array("Q")
        self._flags = array("B")
        self._opening = ""
        self._positions: dict[int, int] | None = None

    def __len__(self) -> int:
        return len(self.times)

    @classmethod
    def of_file(cls, stream: Iterable[bytes]) -> Self:
        outline = cls()
        for data in stream:
            # A last line that is unfinished and unreadable is what a killed writer left.
            if (line := lines.decode(data)) is not None or data.endswith(b"\n"):
                outline.take(line, len(data))
        return outline

    def take(self, line: Line | None, size: int) -> None:
        """Apply the file's next line, which has `size` bytes."""
        match line:
            case About():
                self.about = line
            case Said():
                self._take_turn(line)
            case Rewind() if (first := self.position_of(line.turn_id)) is not None:
                for position in range(first, len(self)):
                    self._flags[position] |= _REWOUND
        self.end += size

    def _take_turn(self, said: Said) -> None:
        turn = said.turn
        if (position := self.position_of(turn.id)) is None:
            position = self._by_id()[_hash(turn.id)] = len(self)
            for column in self._columns():
                column.append(0)
            self._id_hashes[position], self._flags[position] = _hash(turn.id), _IMPORTED * said.imported
        self.times[position], self.offsets[position] = seconds_of(turn.at or ""), self.end
        self._content_hashes[position] = _content_hash(turn)
        self._flags[position] &= _IMPORTED | _REWOUND
        self._flags[position] |= _BY_USER * (turn.role == "user") | _EDITS * bool(turn.files)
        if position == 0 or not self._opening:
            self._opening = clip(one_line(turn.text[: _TITLE_CHARS * 4]), _TITLE_CHARS)

    def position_of(self, turn_id: str) -> int | None:
        return self._by_id().get(_hash(turn_id))

    def _by_id(self) -> dict[int, int]:
        if self._positions is None:
            self._positions = dict(zip(self._id_hashes, range(len(self)), strict=True))
        return self._positions

    def has_as_it_is(self, position: int, turn: Turn) -> bool:
        return self._content_hashes[position] == _content_hash(turn)

    def is_rewound(self, position: int) -> bool:
        return bool(self._flags[position] & _REWOUND)

    def fingerprint(self, part: range) -> str:
        """Changes with the title, and with anything about the turns at these positions."""
        columns = (column[part.start : part.stop] for column in (self.times, self._content_hashes, self._flags))
        return blake3(b"".join([*map(bytes, columns), self.about.title.encode()])).hexdigest(16)

    def standing(self) -> list[int]:
        """The positions of the turns that were not rewound."""
        return [position for position, flags in enumerate(self._flags) if not flags & _REWOUND]

    def begun_after(self, moment: float) -> list[int]:
        """The turns after `moment`, from where the person spoke again or a file was edited. None is imported.

        So "Saved v0.4" belongs with the request before the savepoint.
        """
        found: list[int] = []
        whole = 0
        for position in reversed(range(len(self))):
            if self._flags[position] & (_REWOUND | _IMPORTED):
                continue
            if self.times[position] <= moment:
                return found[:whole][::-1]
            found.append(position)
            if self._flags[position] & (_BY_USER | _EDITS):
                whole = len(found)
        return found[::-1]

    def last_within_an_exchange(self, moments: Sequence[float]) -> float:
        """The last of the sorted `moments` at which the assistant was still to speak, or 0."""
        for position in reversed(range(1, len(self))):
            if not self._flags[position] & (_BY_USER | _IMPORTED):
                earlier = bisect.bisect_right(moments, self.times[position])
                if earlier and moments[earlier - 1] >= self.times[position - 1]:
                    return moments[earlier - 1]
        return 0

    def was_at_rest(self, moment: float) -> bool:
        """Whether the last turn before `moment` is the assistant's."""
        before = bisect.bisect_right(self.times, moment)
        return before > 0 and not self._flags[before - 1] & _BY_USER

    def by_user(self, positions: Iterable[int]) -> list[int]:
        return [position for position in positions if self._flags[position] & _BY_USER]

    def summary(self, chat_id: str) -> Chat:
        flags = self._flags.tobytes()
        kinds = {kind: number for kind in range(2 * _REWOUND) if (number := flags.count(kind))}
        return Chat(
            id=chat_id,
            host=self.about.host or "unknown",
            session_id=self.about.session_id,
            title=self.about.title or self._opening,
            started_at=lines.time_text(min(self.times, default=0)),
            last_at=lines.time_text(max(self.times, default=0)),
            turn_count=sum(number for kind, number in kinds.items() if not kind & _REWOUND),
            imported=all(kind & _IMPORTED for kind in kinds),
        )

    def encode(self, chat_id: str, stamp: Stamp) -> bytes:
        """A line of JSON, which is all that a list of chats needs, and then the columns."""
        chat = self.summary(chat_id)
        head = {
            "made_from": [_LAYOUT, *stamp],
            "chat": {name: getattr(chat, name) for name in _SUMMARY_FIELDS},
            "rest": [self.about, self._opening, self.end, len(self)],
        }
        columns = b"".join(column.tobytes() for column in self._columns())
        return _sealed(json.dumps(head, ensure_ascii=False).encode()) + b"\n" + _sealed(columns)

    @classmethod
    def decode(cls, stream: IO[bytes], stamp: Stamp) -> Self | None:
        """None unless the cache is whole, and was made from the file as it now is."""
        head, columns = _head(stream, stamp), _unsealed(stream.read())
        if head is None or columns is None:
            return None
        outline, start = cls(), 0
        about, outline._opening, outline.end, length = head["rest"]
        outline.about = About(*about)
        for column in outline._columns():
            column.frombytes(columns[start : (start := start + length * column.itemsize)])
        return outline

    def _columns(self) -> "tuple[array[Any], ...]":
        return self.times, self.offsets, self._id_hashes, self._content_hashes, self._flags


_SUMMARY_FIELDS = ("host", "session_id", "title", "started_at", "last_at", "turn_count", "imported")
_SEAL_LENGTH = 16


def cached_summary(stream: IO[bytes], chat_id: str, stamp: Stamp) -> Chat | None:
    head = _head(stream, stamp)
    return Chat(id=chat_id, **head["chat"]) if head else None


def _head(stream: IO[bytes], stamp: Stamp) -> dict[str, Any] | None:
    data = _unsealed(stream.readline().removesuffix(b"\n"))
    head: dict[str, Any] = json.loads(data) if data else {}
    return head if head.get("made_from") == [_LAYOUT, *stamp] else None


def _sealed(data: bytes) -> bytes:
    """With a checksum in front, since a cache is not flushed to the disk."""
    return blake3(data).hexdigest(_SEAL_LENGTH // 2).encode() + data


def _unsealed(sealed: bytes) -> bytes | None:
    return data if _sealed(data := sealed[_SEAL_LENGTH:]) == sealed else None


def _hash(text: str) -> int:
    return int.from_bytes(blake3(text.encode()).digest(8))


def _content_hash(turn: Turn) -> int:
    return _hash("\0".join([turn.role, turn.text, *turn.files]))
