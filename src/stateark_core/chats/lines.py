"""The lines of a chat's file. Each is a JSON object: facts about the chat, a turn, or a rewind."""

from datetime import UTC, datetime
from typing import NamedTuple

from stateark_core.errors import InvalidInputError
from stateark_core.model import codec
from stateark_core.model.chats import Rewind, Turn

# The year 3000, past which Windows has no dates.
_LATEST_TIME = 32_503_680_000


class About(NamedTuple):
    """The first line. It is written again when the title changes."""

    host: str
    session_id: str
    title: str


class Said(NamedTuple):
    """A later line with the same id replaces the turn, in its place."""

    turn: Turn
    imported: bool


class Unknown(NamedTuple):
    """A line that a later release wrote."""

    row: codec.JsonObject


Line = About | Said | Rewind | Unknown


def encode(line: Line) -> bytes:
    return codec.encode_lines([_row(line)])


def _row(line: Line) -> codec.JsonObject:
    match line:
        case About():
            return {"type": "chat", **line._asdict()}
        case Said(turn, imported):
            row = {"type": "turn", "id": turn.id, "role": turn.role, "at": turn.at, "text": turn.text}
            return row | {key: value for key, value in [("files", turn.files), ("imported", imported)] if value}
        case Rewind():
            return {"type": "rewind", "id": line.turn_id}
    return line.row


def decode(data: bytes) -> Line | None:
    """None for a line that is torn or damaged."""
    try:
        match row := codec.parse(data):
            case {"type": "chat", "host": str(host), "session_id": str(session_id), "title": str(title)}:
                return About(host, session_id, title)
            case {"type": "turn"}:
                turn = Turn(row["id"], row["role"], row["text"], row["at"], row.get("files", ()))
                return Said(turn, bool(row.get("imported")))
            case {"type": "rewind"}:
                return Rewind(row["id"])
            case {"type": str()}:
                return Unknown(row)
    except (codec.MalformedError, InvalidInputError, KeyError):
        pass
    return None


def time_text(seconds: float) -> str:
    moment = datetime.fromtimestamp(min(max(seconds, 0), _LATEST_TIME), UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
