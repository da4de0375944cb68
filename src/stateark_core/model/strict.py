"""Type checks at the door of the API, where a guess could lose data."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, TypeVar

import attrs

from stateark_core.errors import InvalidInputError
from stateark_core.model.text import one_line, scrub

T = TypeVar("T")


def require(value: object, expected: type[T], name: str) -> T:
    if not isinstance(value, expected) or (expected is int and isinstance(value, bool)):
        raise InvalidInputError(f"{name} must be {expected.__name__}, not {type(value).__name__}.")
    return value


def require_text(value: object, name: str) -> str:
    return scrub(require(value, str, name))


def text_field(*, optional: bool = False, **options: Any) -> Any:
    """For a value that callers build: its text is checked and made well-formed here, once."""

    def checked(value: object, field: "attrs.Attribute[Any]") -> str | None:
        return None if optional and value is None else require_text(value, field.name)

    return attrs.field(converter=attrs.Converter(checked, takes_field=True), **options)


def optional_text(value: object, name: str) -> str | None:
    return None if value is None else require_text(value, name).strip() or None


def optional_line(value: object, name: str, most: int) -> str | None:
    """A label such as a title: one line, and None when blank."""
    text = None if value is None else one_line(require_text(value, name)) or None
    if text and len(text) > most:
        raise InvalidInputError(f"{name} has {len(text):,} characters; the limit is {most:,}.")
    return text


def require_each(values: object, expected: type[T], name: str) -> tuple[T, ...]:
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise InvalidInputError(f"{name} must be a list of {expected.__name__}, not {type(values).__name__}.")
    return tuple(require(value, expected, f"Each item of {name}") for value in values)


def require_choice(value: object, choices: Collection[str], name: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InvalidInputError(f"{name} must be one of {', '.join(choices)}, not {value!r:.60}.")
    return value
