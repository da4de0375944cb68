"""A project's state, and the items that it is made of."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar

import attrs
from attrs import Attribute, Converter, frozen
from blake3 import blake3

from stateark_core.model.strict import require_each, require_text, text_field
from stateark_core.model.text import fold

REJECTED = "rejected_approaches"
# In a `Reworded`, the field of a retirement that acted on a note.
RETIRED = "retired"
TEXT_FIELDS = ("executive_summary", "current_state", "resume_instructions")
# An item that leaves one of these lists needs a reason. Steps get done and questions answered.
GUARDED_LISTS = ("decisions", "requirements", "constraints", "assumptions", "validated_findings", REJECTED)
LIST_FIELDS = (*GUARDED_LISTS, "open_questions", "next_steps")

_ITEM_LABELS = {
    "executive_summary": "summary",
    "current_state": "current state",
    "resume_instructions": "how to resume",
    "validated_findings": "finding",
    REJECTED: "rejected",
    "open_questions": "question",
    "next_steps": "next step",
    "other": "note",
}


class _OmittedText(str):
    """Reads as empty text, but tells a save to keep the old value."""


class _OmittedList(tuple[Any, ...]):
    """Reads as an empty list, but tells a save to keep the old value."""


def _checked_list(value: Any, field: "Attribute[Any]") -> Sequence[Any]:
    if isinstance(value, _OmittedList):
        return value
    if field.name == REJECTED:
        return require_each(value, Rejected, field.name)
    return tuple(require_text(text, field.name) for text in require_each(value, str, field.name))


_LIST: Any = Converter(_checked_list, takes_field=True)


def _text_field(default: Any, description: str) -> Any:
    return text_field(default=default, metadata={"description": description})


def _list_field(description: str) -> Any:
    return attrs.field(default=_OmittedList(), converter=_LIST, metadata={"description": description})


@frozen
class Rejected:
    """An approach that was ruled out, and why."""

    approach: str = _text_field(attrs.NOTHING, "")
    reason: str = _text_field("", "")


@frozen(kw_only=True)
class State:
    """What is true of a project now. In a save, a field that is left out keeps its value."""

    executive_summary: str = _text_field(_OmittedText(), "What the project is and why, in a few sentences.")
    current_state: str = _text_field(_OmittedText(), "Where the work stands now.")
    decisions: Sequence[str] = _list_field("")
    requirements: Sequence[str] = _list_field("")
    constraints: Sequence[str] = _list_field("")
    assumptions: Sequence[str] = _list_field("")
    validated_findings: Sequence[str] = _list_field("")
    rejected_approaches: Sequence[Rejected] = _list_field("")
    open_questions: Sequence[str] = _list_field("")
    next_steps: Sequence[str] = _list_field("")
    resume_instructions: str = _text_field(_OmittedText(), "What the next chat should do first.")
    unknown_keys: Mapping[str, Any] = attrs.field(factory=dict, eq=False, repr=False)


@frozen(slots=False)
class Item:
    """One statement of a state. `reason` belongs to a rejected approach, or is a note's detail."""

    field: str
    text: str
    reason: str = ""

    @property
    def id(self) -> str:
        """A short name for `add` and `retire`. It follows from the field and the text."""
        return long_id(self.field, self.text)[:6]

    def __str__(self) -> str:
        return f"{self.text} — {self.reason}" if self.reason else self.text


@frozen(slots=False)
class Unconfirmed(Item):
    """A statement that may still hold. It stays in sight until it is added or retired."""

    origin: Literal["dropped", "journal", "other_chat", "damaged"] = "dropped"


@frozen
class Retired:
    """An item that was removed on purpose, and why."""

    field: str
    item: str
    reason: str = ""


@frozen
class Reworded:
    """An item or a note, `old`, in whose place `new` came. It is a likeness of words: the meaning may have changed."""

    field: str
    old: str
    new: str
    old_field: str = ""


ItemKey = tuple[str, str]
AnyItem = TypeVar("AnyItem", bound=Item)


@functools.lru_cache(maxsize=8192)
def text_key(text: str) -> str:
    """Texts with the same key are the same item: case, width, spacing and a full stop aside."""
    return " ".join(fold(text).split()).rstrip(".。")


@functools.lru_cache(maxsize=8192)
def long_id(field: str, text: str) -> str:
    """An item's id with four more digits, for where no person reads it and a clash would go unnoticed."""
    return blake3(f"{field}\n{text_key(text)}".encode()).hexdigest(5)


def item_key(item: Item) -> ItemKey:
    return item.field, text_key(item.text)


def item_label(field: str) -> str:
    return _ITEM_LABELS.get(field) or field.removesuffix("s")


def is_given(state: State, field: str) -> bool:
    return not isinstance(getattr(state, field), _OmittedText | _OmittedList)


def list_items(state: State, field: str) -> list[Item]:
    return list(_items(field, getattr(state, field)))


def all_items(state: State, fields: Sequence[str] = LIST_FIELDS) -> Iterator[Item]:
    for field in fields:
        yield from _items(field, getattr(state, field))


# One call goes through the same lists many times.
@functools.lru_cache(maxsize=32)
def _items(field: str, values: tuple[Any, ...]) -> tuple[Item, ...]:
    if field == REJECTED:
        return tuple(Item(field, rejected.approach, rejected.reason) for rejected in values)
    return tuple(Item(field, text) for text in values)


def list_value(field: str, items: Sequence[Item]) -> list[Any]:
    """Items as `State` holds them."""
    return [Rejected(item.text, item.reason) if field == REJECTED else str(item) for item in items]


def text_items(state: State) -> list[Item]:
    """The texts that are not blank, each as one item."""
    return [Item(field, str(text)) for field in TEXT_FIELDS if (text := getattr(state, field)).strip()]


def with_both_reasons(item: AnyItem, other: Item) -> AnyItem:
    """One item that keeps what two copies of it say."""
    if text_key(other.reason) in text_key(item.reason):
        return item
    if text_key(item.reason) in text_key(other.reason):
        return attrs.evolve(item, reason=other.reason)
    return attrs.evolve(item, reason=f"{item.reason}; {other.reason}")
