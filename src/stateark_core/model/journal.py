"""Notes made between savepoints."""

import uuid
from collections.abc import Mapping
from datetime import date
from typing import Any, Literal, get_args

from attrs import field, frozen

from stateark_core.errors import InvalidInputError
from stateark_core.model.limits import MAX_NOTE_BYTES, MAX_SUMMARY_CHARS
from stateark_core.model.state import REJECTED, Unconfirmed
from stateark_core.model.strict import optional_text, require_choice, require_text
from stateark_core.model.text import byte_length, human_size, timestamp
from stateark_core.model.times import original_time

NoteType = Literal["decision", "rejected", "artifact", "finding", "requirement", "question", "risk", "other"]

_LIST_BY_TYPE = {
    "decision": "decisions",
    "rejected": REJECTED,
    "finding": "validated_findings",
    "requirement": "requirements",
    "question": "open_questions",
}


@frozen(kw_only=True)
class JournalEntry:
    """One turning point, noted when it happened."""

    id: str = ""
    at: str = ""
    since_version: str | None = None
    type: str = "other"
    summary: str
    detail: str | None = None
    session_id: str | None = None
    unknown_keys: Mapping[str, Any] = field(factory=dict, eq=False, repr=False)


def new_entry(
    summary: str, note_type: str, detail: str | None, session_id: str | None, at: str | date | None = None
) -> JournalEntry:
    summary = require_text(summary, "summary").strip()
    detail = optional_text(detail, "detail")
    session_id = optional_text(session_id, "session_id")
    if not summary:
        raise InvalidInputError("A note needs a summary: one sentence on what happened.")
    if byte_length(summary + (detail or "") + (session_id or "")) > MAX_NOTE_BYTES:
        raise InvalidInputError(f"A note holds at most {human_size(MAX_NOTE_BYTES)}. Save the text as a file.")
    if len(summary) > MAX_SUMMARY_CHARS:
        summary, overflow = summary[:MAX_SUMMARY_CHARS], summary[MAX_SUMMARY_CHARS:]
        detail = f"{overflow}\n\n{detail}" if detail else overflow
    return JournalEntry(
        id=str(uuid.uuid4()),
        at=timestamp() if at is None else original_time(at),
        type=require_choice(note_type, get_args(NoteType), "type"),
        summary=summary,
        detail=detail,
        session_id=session_id,
    )


def as_unconfirmed(entry: JournalEntry) -> Unconfirmed:
    """The entry as an item, so that `add` and `retire` can settle it."""
    return Unconfirmed(_LIST_BY_TYPE.get(entry.type, entry.type), entry.summary, entry.detail or "", "journal")


def is_routine(item: Unconfirmed) -> bool:
    """Such a note claims nothing about the state. It stays in its version's journal, where search finds it."""
    return item.origin == "journal" and item.field in ("other", "artifact")
