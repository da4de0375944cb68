"""Marking the words of a search on a page."""

import html
import re

from attrs import define
from markupsafe import Markup, escape

from stateark_core import find_words

HIT = "hit"


def marked(content: str, query: str) -> Markup:
    """`content` is plain text, or `Markup` whose tags stay as they are."""
    pieces = re.split(r"(<[^>]*>)", escape(content))
    return Markup().join(
        Markup(piece) if place % 2 else _marked_text(html.unescape(piece), query) for place, piece in enumerate(pieces)
    )


def _marked_text(text: str, query: str) -> Markup:
    pieces, done = [], 0
    for start, end in find_words(query, text):
        pieces += [text[done:start], Markup("<mark>{}</mark>").format(text[start:end])]
        done = end
    return Markup().join([*pieces, text[done:]])


@define
class Marks:
    """A hit's link names its `query` and one place, `at`. The first mark there is the page's `#hit`."""

    query: str
    at: str
    _has_anchor: bool = False

    def __call__(self, content: str, place: str) -> str:
        if not (self.query and place == self.at):
            return content
        result = marked(content, self.query)
        if self._has_anchor or "<mark>" not in result:
            return result
        self._has_anchor = True
        return Markup(str(result).replace("<mark>", f'<mark id="{HIT}">', 1))
