"""Reading the request classes: which fields a tool offers, and their JSON Schema."""

import functools
import types
import typing
from collections.abc import Hashable, Sequence
from typing import Any, Literal, cast

import attrs

_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean"}


@attrs.frozen
class Argument:
    name: str
    shape: Any
    required: bool
    description: str
    # Of a state, only the lists are offered.
    lists_only: bool
    # Its fields stand beside the tool's other arguments.
    inline: bool


def arguments_of(owner: type[Any], lists_only: bool = False) -> dict[str, Argument]:
    return _arguments_of(cast(Hashable, owner), lists_only)


@functools.cache
def _arguments_of(owner: type[Any], lists_only: bool) -> dict[str, Argument]:
    arguments = {}
    # In the core's values, a field with a default and no description is for Python callers alone.
    offers_all = not owner.__module__.startswith("stateark_core.")
    for field in attrs.fields(attrs.resolve_types(owner)):
        required, metadata, shape = field.default is attrs.NOTHING, field.metadata, _without_none(field.type)
        is_offered = field.init and (offers_all or required or "description" in metadata)
        if is_offered and (item_shape(shape) or not lists_only):
            flags = (metadata.get("lists_only", False), metadata.get("inline", False))
            description = str(metadata.get("description") or "")
            arguments[field.alias] = Argument(field.alias, shape, required, description, *flags)
    return arguments


def item_shape(shape: Any) -> Any:
    """What a list holds, or None when `shape` is not a list."""
    return typing.get_args(shape)[0] if typing.get_origin(shape) in (Sequence, list) else None


def choices(shape: Any) -> tuple[str, ...]:
    options = typing.get_args(shape) if typing.get_origin(shape) is Literal else ()
    return options if all(isinstance(option, str) for option in options) else ()


def _without_none(shape: Any) -> Any:
    is_union = typing.get_origin(shape) in (typing.Union, types.UnionType)
    members = [member for member in typing.get_args(shape) if member is not type(None)]
    return members[0] if is_union and len(members) == 1 else shape


def schema_of(shape: Any, lists_only: bool = False) -> dict[str, Any]:
    """Plain schemas only: some hosts drop a tool that has `$ref`, `anyOf` or a list of types."""
    if options := choices(shape):
        return {"type": "string", "enum": list(options)}
    if item := item_shape(shape):
        return {"type": "array", "items": schema_of(item)}
    if shape in _SCALARS:
        return {"type": _SCALARS[shape]}
    if not attrs.has(shape):
        raise TypeError(f"an argument cannot have the type {shape}")
    properties: dict[str, Any] = {}
    required = []
    for argument in arguments_of(shape, lists_only).values():
        schema = schema_of(argument.shape, argument.lists_only)
        if argument.inline:
            # The savepoint tool describes these fields already. An attach takes no folder to prune.
            del schema["properties"]["prune"]
            for name, inner in schema["properties"].items():
                properties[name] = {key: value for key, value in inner.items() if key != "description"}
            continue
        properties[argument.name] = schema | ({"description": argument.description} if argument.description else {})
        required += [argument.name] if argument.required else []
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})
