"""JSON, with or without comments and trailing commas."""

import json
import re
from typing import Any, NamedTuple

from stateark_mcp.hosts.formats import Keys

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_COMMENT = r"//[^\n]*|/\*(?s:.*?)\*/"
_SPACE = " \t\r\n"


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int
    comma: int | None


class _Container(NamedTuple):
    opening: int
    members: list[_Member]
    closing: int

    def member(self, key: str | int) -> _Member | None:
        found = [member for member in self.members if member.key == key]
        if len(found) > 1:
            raise ValueError(f'it has the key "{key}" twice')
        return found[0] if found else None


def parse(text: str) -> Any:
    plain = _blanked(r"(?<![\[{,\s])\s*,(?=\s*[\]}])", _blanked(_COMMENT, text))
    return json.loads(plain) if plain.strip(_SPACE) else {}


def put(text: str, keys: Keys, value: Any) -> str:
    if not _blanked(_COMMENT, text).strip(_SPACE):
        text += "\n{}\n" if text and not text.endswith("\n") else "{}\n"
    container = _container(text, keys[:-1])
    step = match[1] if (match := re.search(r'(?m)^([ \t]+)"', text)) else "  "
    if old := container.member(keys[-1]):
        return text[: old.value_start] + _written(value, _margin(text, old.start), step) + text[old.end :]

    last = container.members[-1] if container.members else None
    outer = _margin(text, container.opening)
    margin = _margin(text, last.start) if last and "\n" in text[container.opening : last.start] else outer + step
    label = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
    added = f"\n{margin}{label}{_written(value, margin, step)}"
    before = text[: container.closing].rstrip(_SPACE)
    after = text[len(before) :]
    if last is None:
        return before + added + (after if after[0] not in "]}" else f"\n{outer}{after}")
    if last.comma is None:
        return f"{before[: last.end]},{before[last.end :]}{added}{after}"
    return f"{before}{added},{after}"


def delete(text: str, keys: Keys) -> str:
    container = _container(text, keys[:-1])
    member = container.member(keys[-1])
    assert member is not None
    before, after = text[: member.start], text[member.end :]
    if member.comma is not None:
        after = text[member.end : member.comma] + text[member.comma + 1 :]
    elif len(container.members) > 1 and (comma := container.members[-2].comma):
        before = before[:comma] + before[comma + 1 :]
    trimmed = before.rstrip(_SPACE)
    if len(trimmed) == container.opening + 1 and after.lstrip(_SPACE)[0] in "]}":
        return trimmed + after.lstrip(_SPACE)
    # What follows on the same line must not be pulled up into a comment.
    would_be_swallowed = "//" in re.sub(_STRING, "", trimmed.rpartition("\n")[2]) and after.partition("\n")[0].strip()
    return (before if would_be_swallowed else trimmed) + after


def _blanked(pattern: str, text: str) -> str:
    """Spaces in place of the pattern, outside strings, so that every position stays the same."""
    return re.sub(
        f"{_STRING}|({pattern})", lambda match: re.sub(r"[^\n]", " ", match[1]) if match[1] else match[0], text
    )


def _container(text: str, keys: Keys) -> _Container:
    bare = _blanked(_COMMENT, text)
    container = _scan(bare, _skip(bare, 0))
    for key in keys:
        member = container.member(key)
        assert member is not None
        container = _scan(bare, member.value_start)
    return container


def _scan(bare: str, opening: int) -> _Container:
    """The members of the object or list that opens here, in a text that is known to parse."""
    members: list[_Member] = []
    position = _skip(bare, opening + 1)
    while bare[position] not in "]}":
        start, key = position, len(members)
        if bare[opening] == "{":
            key, position = json.JSONDecoder().raw_decode(bare, position)
            position = _skip(bare, _skip(bare, position) + 1)
        end = _end_of_value(bare, position)
        following = _skip(bare, end)
        comma = following if bare[following] == "," else None
        members.append(_Member(key, start, position, end, comma))
        position = following if comma is None else _skip(bare, comma + 1)
    return _Container(opening, members, position)


def _end_of_value(bare: str, start: int) -> int:
    if bare[start] not in "[{":
        return json.JSONDecoder().raw_decode(bare, start)[1]
    depth = 0
    for match in re.compile(rf"{_STRING}|([\[{{])|([\]}}])").finditer(bare, start):
        depth += bool(match[1]) - bool(match[2])
        if depth == 0:
            return match.end()
    raise ValueError("a bracket is never closed")


def _skip(bare: str, position: int) -> int:
    while bare[position] in _SPACE:
        position += 1
    return position


def _margin(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line.removesuffix(line.lstrip(" \t"))


def _written(value: Any, margin: str, step: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=step).replace("\n", f"\n{margin}")
