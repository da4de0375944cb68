"""Cutting text into pages that add up to the whole."""

import re

from stateark_core.errors import InvalidInputError
from stateark_core.model.strict import require, require_text
from stateark_core.model.text import byte_length, count

_LONGEST_CHARACTER = 4
# opencode cuts a reply at 2,000 lines. The difference is for the lines around a page.
MAX_LINES = 1_900
_FULL_PAGE = re.compile(rb"(?:[^\n]*+\n){%d}" % MAX_LINES)


def paginate(text: str, max_bytes: int, *, limit_lines: bool = False) -> list[str]:
    """Pages of at most `max_bytes` of UTF-8 that end at line breaks where they can, and join to `text`.

    With `limit_lines`, a page also has at most 1,900 lines, so that no host cuts it short.
    """
    if require(max_bytes, int, "max_bytes") < _LONGEST_CHARACTER:
        raise InvalidInputError(f"max_bytes must be {_LONGEST_CHARACTER} or more.")
    text = require_text(text, "text")
    limit_lines = require(limit_lines, bool, "limit_lines") and text.count("\n") >= MAX_LINES
    if byte_length(text) <= max_bytes and not limit_lines:
        return [text]
    data, pages, start = text.encode(), [], 0
    while start < len(data):
        end = start + max_bytes
        if end < len(data):
            end = data.rfind(b"\n", start + max_bytes // 2, end) + 1 or end
            while data[end] & 0xC0 == 0x80:
                end -= 1
        if limit_lines and (full := _FULL_PAGE.match(data, start, end)):
            end = full.end()
        pages.append(data[start:end].decode())
        start = end
    return pages


def require_page(page: int, pages: int) -> int:
    if not 1 <= require(page, int, "page") <= pages:
        raise InvalidInputError(f"There is no page {page}: this has {count(pages, 'page')}.")
    return page
