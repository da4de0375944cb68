"""What importers hand over, and what an import reports."""

from collections.abc import Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Any

import attrs
from attrs import frozen

from stateark_core.errors import InvalidInputError
from stateark_core.model.chats import Rewind, Turn
from stateark_core.model.limits import MAX_TITLE_CHARS, MIB
from stateark_core.model.state import LIST_FIELDS, TEXT_FIELDS
from stateark_core.model.strict import optional_line, require, require_choice, require_each, text_field
from stateark_core.model.times import original_time

# The `source_platform` of the versions that imports save.
PLATFORM = "import"
LONGEST_REPLY_BYTES = 100 * MIB


def _field_name(value: str) -> str:
    return require_choice(value, TEXT_FIELDS + LIST_FIELDS, "field")


def _time(value: str | date | None) -> str | None:
    return None if value is None else original_time(value)


def _items(values: Sequence["ImportedItem"]) -> tuple["ImportedItem", ...]:
    return require_each(values, ImportedItem, "items")


def _names(values: Sequence[str]) -> tuple[str, ...]:
    return require_each(values, str, "unread")


def _name(value: str) -> str:
    if name := optional_line(value, "A chat's host or session_id", MAX_TITLE_CHARS):
        return name
    raise InvalidInputError("A chat needs its host's name and a session_id.")


def _turns(values: Sequence[Turn | Rewind]) -> tuple[Turn | Rewind, ...]:
    events = require_each(values, object, "turns")
    return tuple(each if isinstance(each, Rewind) else require(each, Turn, "Each turn") for each in events)


@frozen
class ImportedItem:
    """A `text` for one `field` of `State`. `reason` belongs to a rejected approach.

    `at` is the day or time at which it was first said. `retired` says why it no longer holds, if so.
    """

    field: str = attrs.field(converter=_field_name)
    text: str = text_field()
    reason: str = text_field(default="")
    at: str | None = attrs.field(default=None, kw_only=True, converter=_time)
    retired: str | None = text_field(optional=True, default=None, kw_only=True)


@frozen
class ImportedFile:
    """The file at `path`, which the project keeps, and the `items` that were understood in it.

    `unread` names the parts that were not, such as headings, and an empty name stands for a part that has none.
    Resume asks the model to read those.
    """

    path: Path = attrs.field(converter=Path)
    items: tuple[ImportedItem, ...] = attrs.field(default=(), converter=_items)
    unread: tuple[str, ...] = attrs.field(default=(), converter=_names)


@frozen
class ImportedChat:
    """The conversation `session_id` of `host`, with its `turns` and `title`, as `Chats.record` takes them."""

    host: str = attrs.field(converter=_name)
    session_id: str = attrs.field(converter=_name)
    turns: tuple[Turn | Rewind, ...] = attrs.field(converter=_turns)
    title: str | None = text_field(optional=True, default=None, kw_only=True)


@frozen
class SaveCall:
    """A savepoint that a chat wrote out: the `project` that it names, if any, and `arguments` for `Project.save`."""

    project: str | None
    arguments: Mapping[str, Any]
