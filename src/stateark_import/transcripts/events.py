"""What the readers give, and the helpers that they share to take it from a host's records."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from stateark_core import Rewind, Turn

Record = dict[str, Any]
# The latest prompts, oldest first, each id with its parent's. Some hosts tell of a rewind only in these terms, so
# they are remembered with the place.
Prompts = dict[str, str]
_PROMPTS_REMEMBERED = 100

# Some hosts hand a hook's request to the model as if the person had typed it. Ours start with this.
HOOK_MARK = "[StateArk autosave]"


@dataclass(frozen=True)
class Header:
    """What a transcript says of itself."""

    id: str
    folder: str
    started: str | None
    is_side_chain: bool = False
    # Where the folder is not named: the SHA-256 of its path.
    folder_hash: str = ""


class Compaction:
    """Here the host replaced the conversation so far with a summary."""


Event = Turn | Rewind | Compaction


def with_edits_joined(events: Iterable[Event]) -> Iterator[Event]:
    """Drops empty turns and our own, and moves edited files to the assistant's next words."""
    edits: Turn | None = None
    for event in events:
        if isinstance(event, Compaction):
            yield event
        elif isinstance(event, Rewind) or event.role == "user":
            if isinstance(event, Rewind) or (event.text and not event.text.startswith(HOOK_MARK)):
                yield from [edits, event] if edits else [event]
                edits = None
        elif event.text or event.files:
            files = tuple(filter(None, (*(edits.files if edits else ()), *event.files)))
            edits = Turn(event.id, event.role, event.text, event.at, files) if event.text or files else None
            if edits and edits.text:
                yield edits
                edits = None
    if edits:
        yield edits


def remember(prompts: Prompts, prompt: str, parent: str = "") -> None:
    prompts[prompt] = parent
    if len(prompts) > _PROMPTS_REMEMBERED:
        del prompts[next(iter(prompts))]


def derived_id(text: str, *marks: object) -> str:
    """An id for a message that has none that can be relied on."""
    # A short secret could be guessed from its hash.
    public = text.lower().replace("\uff1c", "<").partition("<private")[0]
    return hashlib.sha256(ascii((public, *marks)).encode()).hexdigest()[:20]


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def mappings(value: object) -> list[Record]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def moment(value: object) -> str | None:
    """A time in one spelling, so that times compare as text."""
    try:
        time = datetime.fromisoformat(string(value))
        return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="milliseconds")
    except (ValueError, OverflowError):
        return None


def paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, map(str.strip, texts)))


def without_tags(text: str, *names: str) -> str:
    """The text less the elements that a host put into it. A tag that is never closed is the person's own."""
    for name in names:
        *pieces, tail = text.split(f"</{name}>")
        kept = [piece.rpartition(f"<{name}>")[0] if f"<{name}>" in piece else f"{piece}</{name}>" for piece in pieces]
        text = "".join([*kept, tail])
    return text
