"""TOML. tomlkit counts the comments above a table as part of the one before, so whole tables bypass it."""

import functools
import operator
import re
import tomllib
from typing import Any

import tomlkit

from stateark_mcp.hosts.formats import Keys


def parse(text: str) -> Any:
    return tomllib.loads(text)


def put(text: str, keys: Keys, value: Any) -> str:
    document = tomlkit.parse(text)
    parent = _at(document, keys[:-1])
    if isinstance(value, dict) and keys[-1] not in parent:
        table = tomlkit.dumps(functools.reduce(lambda inner, key: {key: inner}, reversed(keys), value))
        appended = text + ("" if not text else "\n" if text.endswith("\n") else "\n\n") + table
        # It does not parse when the parent is an inline table.
        if _parses(appended):
            return appended
    parent[keys[-1]] = value
    return tomlkit.dumps(document)


def delete(text: str, keys: Keys) -> str:
    name = r"[ \t]*\.[ \t]*".join(f"[\"']?{re.escape(str(key))}[\"']?" for key in keys)
    header = rf"^[ \t]*\[[ \t]*{name}[ \t]*(?:\.[^\n]*)?\][^\n]*\n?"
    # Blank lines and comments belong to the table only if one of its values follows them.
    body = r"(?:(?:[ \t\r]*(?:#[^\n]*)?\n)*+[ \t]*[^\s\[#][^\n]*\n?)*"
    text = re.sub(rf"(?m)(?:^\r?\n)?{header}{body}", "", text)
    document = tomlkit.parse(text)
    try:
        del _at(document, keys[:-1])[keys[-1]]
    except KeyError:
        return text
    return tomlkit.dumps(document)


def _at(document: Any, keys: Keys) -> Any:
    return functools.reduce(operator.getitem, keys, document)


def _parses(text: str) -> bool:
    try:
        parse(text)
    except tomllib.TOMLDecodeError:
        return False
    return True
