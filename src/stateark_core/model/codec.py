"""JSON to typed values and back: strict about types, tolerant of absent and unknown keys."""

import functools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import attrs
import cattrs

from stateark_core.model.text import decode_document, scrub

T = TypeVar("T")
JsonObject = dict[str, Any]
_UNKNOWN = "unknown_keys"


class MalformedError(ValueError):
    """Bytes that do not hold the expected JSON."""


def parse(data: bytes) -> Any:
    try:
        text = decode_document(data)
        value = json.loads(text, parse_constant=str)
        if "\\ud" in text or "\\uD" in text:
            value = json.loads(scrub(json.dumps(value, ensure_ascii=False)))
    except UnicodeDecodeError as error:
        raise MalformedError("it is not UTF-8") from error
    except (ValueError, RecursionError) as error:
        raise MalformedError(f"it is not valid JSON ({error})") from error
    return value


def structure(value: Any, shape: type[T]) -> T:
    try:
        return _converter().structure(value, shape)
    except (cattrs.errors.CattrsError, KeyError, TypeError, ValueError) as error:
        cause = f"the key {error} is missing" if isinstance(error, KeyError) else str(error)
        raise MalformedError(f"its content has the wrong shape ({cause:.120})") from error


def as_row(value: attrs.AttrsInstance) -> JsonObject:
    """A flat value's fields, followed by the unknown keys that it was read with."""
    row = {key: getattr(value, name) for key, name in _names_by_key(type(value)).items()}
    if unknown := row.pop(_UNKNOWN, None):
        row |= {key: item for key, item in unknown.items() if key not in row}
    return row


def encode(value: Any) -> bytes:
    return _utf8(json.dumps(value, ensure_ascii=False, indent=2, default=_plain) + "\n")


def _plain(value: Any) -> Any:
    return as_row(value) if attrs.has(type(value)) else repr(value)


def encode_lines(rows: Iterable[Mapping[str, Any]]) -> bytes:
    return _utf8(
        "".join(json.dumps(row, ensure_ascii=False, separators=(",", ":"), default=_plain) + "\n" for row in rows)
    )


def indented_rows(rows: Iterable[Mapping[str, Any]], indent: str) -> bytes:
    """Flat objects as `encode` lays them out in a list, without the brackets.

    `json` falls back to pure Python when asked to indent, which would dominate a large save.
    """
    encoder = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(f",\n{indent}  ", ": "))
    if not (inside := encoder.encode(list(rows))[2:-2]):
        return b""
    # A text holds no bare line break, so this finds only the seams between objects.
    inside = inside.replace(f"}},\n{indent}  {{", f"\n{indent}}},\n{indent}{{\n{indent}  ")
    return _utf8(f"{indent}{{\n{indent}  {inside}\n{indent}}}")


def _utf8(text: str) -> bytes:
    # A lone surrogate becomes its JSON escape, so even that is kept as it came.
    return text.encode("utf-8", "backslashreplace")


@functools.cache
def _names_by_key(shape: type[Any]) -> dict[str, str]:
    """A field is stored under its name, unless its metadata gives a `key`."""
    return {field.metadata.get("key", field.alias): field.name for field in attrs.fields(shape)}


@functools.cache
def _converter() -> cattrs.Converter:
    converter = cattrs.Converter(detailed_validation=False)
    converter.register_structure_hook(str, _exactly)
    converter.register_structure_hook(int, _whole_number)
    converter.register_structure_hook(bool, _exactly)
    converter.register_structure_hook_factory(_is_list, lambda shape: _list_hook(shape, converter))
    converter.register_structure_hook_factory(_is_mapping, lambda shape: _mapping_hook(shape, converter))
    converter.register_structure_hook_factory(attrs.has, lambda shape: _object_hook(shape, converter))
    return converter


def _exactly(value: Any, shape: type[T]) -> T:
    if type(value) is not shape:
        raise TypeError(f"expected {shape.__name__}, found {type(value).__name__}")
    return value


def _whole_number(value: Any, _: Any) -> int:
    """Other JSON tools respell 256 as 256.0 or "256"."""
    is_respelled = (type(value) is float and value.is_integer()) or (type(value) is str and value.isdecimal())
    number = int(value) if is_respelled else _exactly(value, int)
    if not 0 <= number < 2**63:
        raise ValueError("a number is out of range")
    return number


def _is_list(shape: Any) -> bool:
    return getattr(shape, "__origin__", None) in (tuple, Sequence)


def _list_hook(shape: Any, converter: cattrs.Converter) -> Callable[[Any, Any], tuple[Any, ...]]:
    item_shape = shape.__args__[0]
    item_hook = converter.get_structure_hook(item_shape)

    def structure_list(value: Any, _: Any) -> tuple[Any, ...]:
        items = _exactly(value, list)
        if item_shape is str and set(map(type, items)) == {str}:
            return tuple(items)
        return tuple([item_hook(item, item_shape) for item in items])

    return structure_list


def _is_mapping(shape: Any) -> bool:
    return getattr(shape, "__origin__", None) is Mapping


def _mapping_hook(shape: Any, converter: cattrs.Converter) -> Callable[[Any, Any], dict[str, Any]]:
    item_shape = shape.__args__[1]
    item_hook = converter.get_structure_hook(item_shape)
    return lambda value, _: {key: item_hook(item, item_shape) for key, item in _exactly(value, dict).items()}


def _object_hook(shape: type[T], converter: cattrs.Converter) -> Callable[[Any, Any], T]:
    fields: Any = attrs.fields(shape)  # type: ignore[arg-type]
    hooks = {
        key: (field.alias, converter.get_structure_hook(field.type), field.type)
        for key, field in zip(_names_by_key(shape), fields, strict=True)  # type: ignore[arg-type]
        if key != _UNKNOWN
    }
    keeps_unknown = len(hooks) < len(fields)
    # Most values are texts, and a call of their hook would be most of the time that reading takes.
    texts = {key: name for key, (name, _, field_type) in hooks.items() if field_type in (str, str | None)}

    def structure_object(value: Any, _: Any) -> T:
        arguments: JsonObject = {}
        for key, item in _exactly(value, dict).items():
            if type(item) is str and key in texts:
                arguments[texts[key]] = item
            elif key not in hooks:
                if keeps_unknown:
                    arguments.setdefault(_UNKNOWN, {})[key] = item
            elif item is not None:
                name, hook, field_type = hooks[key]
                arguments[name] = hook(item, field_type)
        return shape(**arguments)

    return structure_object
