"""What the index holds: each statement and each passage once, however many versions have it."""

import re
from typing import Literal

from attrs import define

from stateark_core.model.text import normalized

Status = Literal["current", "unconfirmed", "retired", "past"]
# The origins of passages: of a file written for people, and of any other.
PROSE, CODE = "prose", "code"
# The field and the origin of a turn, and how many turns on each side count as its context.
CHAT = "chat"
NEIGHBOURS = 2

_RETIRED_IN = re.compile(r"(?m)^retired in v[\d.]+: ")
_SERIAL = re.compile(r"([0-9A-Fa-f](?<![0-9A-Za-z].)[0-9A-Fa-f]{7,}+)(?![0-9A-Za-z])")


@define
class Entry:
    id: int
    # Entries with the same key are the same thing.
    key: str
    # A field of the state, a note's type, `title`, `project` or `file`.
    field: str
    # `state`, `journal`, `retired`, `PROSE`, `CODE` or `CHAT`.
    origin: str
    # The first and last version that has it.
    first: str
    last: str
    # In seconds since 1970, or None when the time is unknown.
    said_at: float | None
    status: Status = "past"
    text: str = ""
    # Why it was rejected, or a note's detail.
    reason: str = ""
    # One line for each retirement that gave a reason.
    retirements: str = ""
    retired_at: float | None = None
    serials: str = ""
    # A passage has no text of its own. It is a range of a row of the table of files, one of `siblings` there.
    name: str = ""
    file: int = 0
    start: int = 0
    end: int = 0
    line: int = 0
    siblings: int = 0
    # A turn has no text here either. It is number `line` of the chat with this id.
    chat: str = ""

    @property
    def retirement_reason(self) -> str:
        return _RETIRED_IN.sub("", self.retirements).replace("\n", "; ")

    @property
    def whole_text(self) -> str:
        """A statement with all its reasons."""
        if not (self.reason or self.retirements):
            return self.text
        return " — ".join(filter(None, [self.text, self.reason, self.retirement_reason]))


def split_serials(text: str) -> tuple[str, list[str]]:
    """The text without its hashes and long numbers, and those. As terms, they would be most of many an index."""
    pieces = _SERIAL.split(text if text.isascii() else normalized("NFKC", text))
    return " ".join(pieces[::2]), pieces[1::2]
