"""Recorded conversations."""

from collections.abc import Iterable
from typing import Literal

from attrs import field, frozen

from stateark_core.model.strict import require_choice, require_each, require_text, text_field

# The folder, in a project's, that holds them.
CHATS = "chats"
ROLES = ("user", "assistant")


def _id(value: str) -> str:
    return require_text(value, "id")


def _words(value: str) -> str:
    return require_text(value, "text")


def _role(value: str) -> str:
    return require_choice(value, ROLES, "role")


def _file_names(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(require_text(name, "files") for name in require_each(values, str, "files")))


@frozen
class Turn:
    """What the `user` or the `assistant` said in one message, and the names of the `files` that it edited.

    `id` must be the same each time the message is read, and unique in its chat. `at` is when the message began,
    in ISO 8601; a turn with no readable time is dated as it is recorded.
    The store sets the rest. `number` counts from 1 and never changes. A `rewound` turn was taken back.
    """

    id: str = field(converter=_id)
    role: str = field(converter=_role)
    text: str = field(converter=_words)
    at: str | None = text_field(optional=True, default=None)
    files: tuple[str, ...] = field(default=(), converter=_file_names)
    number: int = field(default=0, kw_only=True, eq=False)
    rewound: bool = field(default=False, kw_only=True, eq=False)


@frozen
class Rewind:
    """The person took back the turn `turn_id` and all that followed. Nothing happens if it is unknown or rewound."""

    turn_id: str = text_field()


@frozen(kw_only=True)
class Chat:
    """One conversation. `id` is the store's name for it, and `session_id` its `host`'s.

    Without a title of its own, it has its opening words as `title`. `turn_count` leaves out rewound turns.
    It is `imported` if none of it was recorded as it happened.
    """

    id: str
    host: str
    session_id: str
    title: str
    started_at: str
    last_at: str
    turn_count: int
    imported: bool


@frozen(kw_only=True)
class Recorded:
    """How many turns were `added` to the chat `chat_id`, and how many of its earlier ones `rewritten`.

    `refused` says why turns were not kept: the chat was `deleted`, or they are `too_old` for the age limit.
    """

    chat_id: str
    added: int = 0
    rewritten: int = 0
    refused: Literal["deleted", "too_old"] | None = None


@frozen(kw_only=True)
class UnsavedChat:
    """A `chat` with so many `exchanges` that no savepoint has taken in, and the last of those `turns`."""

    chat: Chat
    exchanges: int
    turns: tuple[Turn, ...]
