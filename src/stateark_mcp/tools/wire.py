"""Limits and repairs for a raw request, applied before the SDK parses it."""

import itertools
import json
import re
from typing import Any

MAX_REQUEST_BYTES = 100 * 1024 * 1024
MAX_DEPTH = 64
TOO_LARGE = "The request is past the limit of 100 MiB, so nothing was saved. Send large files by path."
TOO_DEEP = f"The JSON is nested more than {MAX_DEPTH} deep, so nothing was saved."

_STRING = rb'(?s)"(?:[^"\\]++|\\.)*+"?'
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")
_ESCAPE = rb"(?is)\\(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|u(d[89a-f][0-9a-f]{2})|\\)"
# The SDK refuses a whole request over one lone surrogate, so each crosses it behind this non-character.
_STAND_IN = "\ufdd0"


def is_too_deep(raw: bytes) -> bool:
    if raw.count(b"[") + raw.count(b"{") <= MAX_DEPTH:
        return False
    brackets = re.sub(_STRING, b"", raw).translate(None, _NOT_BRACKETS)
    return any(depth > MAX_DEPTH for depth in itertools.accumulate(1 if b in b"[{" else -1 for b in brackets))


def hide_lone_surrogates(raw: bytes) -> bytes:
    if b"\\ud" not in raw and b"\\uD" not in raw:
        return raw
    return re.sub(_ESCAPE, lambda match: _STAND_IN.encode() + match[1] if match[1] else match[0], raw)


def with_lone_surrogates(value: Any) -> Any:
    """Undo `hide_lone_surrogates`, so that the library can say what it did about them."""
    if isinstance(value, dict):
        return {with_lone_surrogates(key): with_lone_surrogates(item) for key, item in value.items()}
    if isinstance(value, list):
        return [with_lone_surrogates(item) for item in value]
    if isinstance(value, str) and _STAND_IN in value:
        return re.sub(f"(?i){_STAND_IN}(d[89a-f][0-9a-f]{{2}})", lambda match: chr(int(match[1], 16)), value)
    return value


def request_id(start: bytes, end: bytes) -> int | str | None:
    """The id of a request that cannot be parsed. Clients put it before or after the parameters."""
    value = rb'"id"\s*:\s*(-?\d{1,18}|"[^"\\\x00-\x1f]{0,200}")'
    match = re.search(value, start.partition(b'"params"')[0]) or re.search(value + rb"[^{\[\]]*\}\s*$", end)
    return json.loads(match[1].decode("utf-8", "replace")) if match else None
