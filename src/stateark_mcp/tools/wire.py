"""Limits and repairs for a raw JSON-RPC request, applied before anything parses it."""

import itertools
import json
import re
from typing import Any

from stateark_core import InvalidInputError

MAX_REQUEST_BYTES = 100 * 1024 * 1024
MAX_DEPTH = 64
# Parsing a million small objects takes a gigabyte. No call that the decoder would accept needs this many.
MAX_VALUES = 500_000
TOO_LARGE = "The request is past the limit of 100 MiB, so nothing was saved. Send large files by path."
ID_WITHIN_BYTES = 1024

_INVALID_REQUEST = -32600
_STRING = rb'"(?:[^"\\]++|\\(?s:.))*+"?'
# Only those outside strings count, and the match ends at the limit.
_TOO_MANY_COMMAS = rb'(?:(?:%b|[^",]++)*+,){%d}+' % (_STRING, MAX_VALUES)
_NOT_BRACKETS = bytes(byte for byte in range(256) if byte not in b"[]{}")
# A whole pair and an escaped backslash match too, so that neither is taken for a lone half.
_ESCAPE = rb"(?is)\\(?:ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(?P<lone>ud[89a-f][0-9a-f]{2})|\\)"


class RefusedRequestError(InvalidInputError):
    """A request is past a limit. `response` is the JSON-RPC error to send back."""

    def __init__(self, message: str, request_id: int | str | None = None) -> None:
        super().__init__(message)
        self._request_id = request_id

    @property
    def response(self) -> dict[str, Any]:
        """Ready to be sent as JSON, with the request's id if that could be found."""
        return {"jsonrpc": "2.0", "id": self._request_id, "error": {"code": _INVALID_REQUEST, "message": str(self)}}


def read_request(raw: bytes, size: int | None = None) -> bytes:
    """The JSON-RPC request `raw`, made safe to parse: invalid UTF-8 and lone surrogates become U+FFFD.

    One that is past the limit on size, depth or values raises `RefusedRequestError`. If its `size` in bytes is
    known to be past `MAX_REQUEST_BYTES`, its start is enough for `raw`.
    """
    if max(len(raw), size or 0) > MAX_REQUEST_BYTES:
        raise RefusedRequestError(TOO_LARGE, _request_id(raw))
    if excess := past_a_limit(raw):
        raise RefusedRequestError(excess, _request_id(raw))
    # The SDK would refuse the whole request over either.
    if b"\\ud" in raw or b"\\uD" in raw:
        raw = re.sub(_ESCAPE, lambda escape: rb"\ufffd" if escape["lone"] else escape[0], raw)
    return raw if raw.isascii() else raw.decode("utf-8", "replace").encode()


def past_a_limit(raw: bytes) -> str | None:
    """Why this JSON must not be parsed, or None."""
    if raw.count(b",") >= MAX_VALUES and re.match(_TOO_MANY_COMMAS, raw):
        return f"The JSON holds more than {MAX_VALUES:,} values, so nothing was saved. Send a folder by its path."
    if _is_too_deep(raw):
        return f"The JSON is nested more than {MAX_DEPTH} deep, so nothing was saved."
    return None


def _is_too_deep(raw: bytes) -> bool:
    if raw.count(b"[") + raw.count(b"{") <= MAX_DEPTH:
        return False
    brackets = re.sub(_STRING, b"", raw).translate(None, _NOT_BRACKETS)
    return any(depth > MAX_DEPTH for depth in itertools.accumulate(1 if b in b"[{" else -1 for b in brackets))


def _request_id(raw: bytes) -> int | str | None:
    """The id of a request that cannot be parsed. Clients put it before or after the parameters."""
    start, end = raw[:ID_WITHIN_BYTES], raw[-ID_WITHIN_BYTES:]
    value = rb'"id"\s*:\s*(-?(?:0|[1-9]\d{0,17})|"[^"\\\x00-\x1f]{0,200}")'
    match = re.search(value, start.partition(b'"params"')[0]) or re.search(value + rb"[^{\[\]]*\}\s*$", end)
    return json.loads(match[1].decode("utf-8", "replace")) if match else None
