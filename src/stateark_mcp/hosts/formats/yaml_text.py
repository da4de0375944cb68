"""YAML. A round trip through a library would indent and fold the whole file anew, so this splices lines."""

import functools
import json
import operator
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError

from stateark_mcp.hosts.formats import Keys


class _Node(NamedTuple):
    end: int
    # Only for a mapping in block style.
    members: "dict[str | int, _Member] | None" = None


class _Member(NamedTuple):
    line_start: int
    column: int
    value: _Node


def parse(text: str) -> Any:
    try:
        data = YAML(typ="safe", pure=True).load(text)
    except (YAMLError, LookupError, TypeError) as error:
        # The library's own message quotes the line, which may hold a key.
        mark = getattr(error, "problem_mark", None)
        raise ValueError("it is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from error
    return {} if data is None else data


def put(text: str, keys: Keys, value: Any) -> str:
    members = _members(text, keys[:-1])
    if members is None:
        return _put_parent(text, keys[:-1], _value(text, keys[:-1]) | {keys[-1]: value})
    if old := members.get(keys[-1]):
        return _replaced(text, old, _block({keys[-1]: value}, old.column))
    last = list(members.values())[-1]
    end = _line_end(text, last.value.end)
    return text[:end].removesuffix("\n") + "\n" + _block({keys[-1]: value}, last.column) + text[end:]


def delete(text: str, keys: Keys) -> str:
    members = _members(text, keys[:-1])
    if members is None:
        rest = {key: value for key, value in _value(text, keys[:-1]).items() if key != keys[-1]}
        return _put_parent(text, keys[:-1], rest)
    if keys[-1] not in members:
        raise ValueError(f'"{keys[-1]}" comes from a YAML anchor')
    return _replaced(text, members[keys[-1]], "")


def _put_parent(text: str, keys: Keys, value: dict[Any, Any]) -> str:
    """A mapping that is empty or in braces cannot take a line, so it is written anew."""
    if keys:
        edited = put(text, keys, value)
    elif re.search(r"(?m)^[^#\n]*\{", text):
        edited = _block(value, 0)
    else:
        edited = (text.removesuffix("\n") + "\n" if text else "") + _block(value, 0)
    if _comment_marks(edited) < _comment_marks(text):
        raise ValueError("a comment inside braces would be lost")
    return edited


def _comment_marks(text: str) -> int:
    return text.count("#") - repr(parse(text)).count("#")


def _replaced(text: str, member: _Member, lines: str) -> str:
    end = _line_end(text, member.value.end)
    remark = text[member.value.end : end].rstrip("\n")
    if lines and "#" in remark:
        lines = lines.replace("\n", " " + remark[remark.index("#") :] + "\n", 1)
    return text[: member.line_start] + lines + text[end:]


def _value(text: str, keys: Keys) -> dict[Any, Any]:
    return functools.reduce(operator.getitem, keys, parse(text)) or {}


def _members(text: str, keys: Keys) -> dict[str | int, _Member] | None:
    stream = iter(YAML(typ="safe", pure=True).parse(text))
    first = next((event for event in stream if isinstance(event, events.NodeEvent)), None)
    members = _node(first, stream).members if first else None
    for key in keys:
        members = members[key].value.members if members and key in members else None
    return members


def _node(event: Any, stream: Iterator[Any]) -> _Node:
    if not isinstance(event, events.CollectionStartEvent):
        return _Node(event.end_mark.index)
    children = []
    while not isinstance(child := next(stream), events.CollectionEndEvent):
        children.append((child, _node(child, stream)))
    if event.flow_style:
        return _Node(child.end_mark.index)
    if isinstance(event, events.SequenceStartEvent):
        return _Node(children[-1][1].end)
    members = {}
    for (key, key_node), (value, node) in zip(children[::2], children[1::2], strict=True):
        # An absent value is marked wherever the next token starts.
        end = key_node.end if value.start_mark.index == node.end else node.end
        mark = key.start_mark
        members[getattr(key, "value", mark.index)] = _Member(
            mark.index - mark.column, mark.column, node._replace(end=end)
        )
    return _Node(end, members)


def _line_end(text: str, position: int) -> int:
    """A block scalar ends after its line break, and every other value before it."""
    return text.find("\n", position - 1) + 1 or len(text)


def _block(mapping: dict[Any, Any], column: int) -> str:
    lines = []
    for key, value in mapping.items():
        label = " " * column + (key if isinstance(key, str) and key.isidentifier() else json.dumps(key))
        if isinstance(value, dict) and value:
            lines.append(f"{label}:\n{_block(value, column + 2)}")
        else:
            lines.append(f"{label}: {json.dumps(value, ensure_ascii=False, default=str)}\n")
    return "".join(lines)
