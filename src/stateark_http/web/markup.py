"""A stored file as HTML that runs nothing and loads nothing from elsewhere."""

import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from urllib.parse import quote, unquote

import pygments  # type: ignore[import-untyped]
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from pygments import formatters, lexers, util

# Past these sizes, text is shown plain: parsers and lexers can take very long on odd input.
_MOST_PARSED_CHARS, _LONGEST_HIGHLIGHTED_LINE = 200_000, 2_000
_OUTSIDE_LINK = r"(?i)https?://|mailto:"

# Gives the address for a relative link or, with True, an image; None when it names no stored file.
Resolver = Callable[[str, bool], str | None]


def markdown_document(text: str, resolve: Resolver) -> Markup | None:
    if len(text) > _MOST_PARSED_CHARS:
        return None
    parser = MarkdownIt("js-default", {"highlight": _fenced_code})
    tokens = parser.parse(text)
    _name_sections(tokens)
    return _rendered(parser, tokens, resolve)


def section_anchor(name: str) -> str:
    """The prefix keeps a file's headings from taking the page's own ids."""
    return f"section-{name.lower()}"


def _name_sections(tokens: list[Token]) -> None:
    """As GitHub names them, since that is what a file's `#section` links are written for."""
    taken: Counter[str] = Counter()
    for heading, content in itertools.pairwise(tokens):
        if heading.type == "heading_open":
            words = "".join(each.content for each in content.children or () if each.type in ("text", "code_inline"))
            name = re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-")
            heading.attrs["id"] = section_anchor(f"{name}-{taken[name]}" if taken[name] else name)
            taken[name] += 1


def _rendered(parser: MarkdownIt, tokens: list[Token], resolve: Resolver) -> Markup:
    """The parser has raw HTML turned off. What is left to tame is addresses and inline styles."""
    for token in _walk(tokens):
        if token.type == "image":
            source = str(token.attrs["src"])
            if address := resolve(source, True):
                token.attrs["src"] = address
            else:
                _make_text(token, f"[image not loaded: {token.content or source}]")
        elif token.type == "link_open":
            target = str(token.attrs.pop("href"))
            if target.startswith("#"):
                address = f"#{quote(section_anchor(unquote(target[1:])))}"
            else:
                address = target if re.match(_OUTSIDE_LINK, target) else resolve(target, False)
            token.attrs |= {"href": address, "rel": "noreferrer"} if address else {"title": target}
        elif token.type in ("heading_open", "heading_close"):
            token.tag = f"h{min(int(token.tag[1]) + 1, 6)}"
        elif alignment := token.attrs.pop("style", None):
            token.attrs["class"] = str(alignment).replace("text-align:", "align-")
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def _walk(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from _walk(token.children or ())


def _make_text(token: Token, text: str) -> None:
    token.type, token.content, token.children = "text", text, None


def highlighted_lines(name: str, text: str) -> list[Markup]:
    return _lines(text, lexers.get_lexer_for_filename, name.rpartition("/")[2])


def _fenced_code(text: str, language: str, _attributes: str) -> str:
    return "\n".join(_lines(text, lexers.get_lexer_by_name, language))


def _lines(text: str, find_lexer: Callable[..., Any], clue: str) -> list[Markup]:
    lines = re.split(r"\r\n?|\n", text.removesuffix("\n").removesuffix("\r"))
    if len(text) <= _MOST_PARSED_CHARS and max(map(len, lines)) <= _LONGEST_HIGHLIGHTED_LINE:
        try:
            lexer = find_lexer(clue, stripnl=False)
        except util.ClassNotFound:
            pass
        else:
            html = pygments.highlight(text, lexer, formatters.HtmlFormatter(nowrap=True, classprefix="t-"))
            return list(map(Markup, html.removesuffix("\n").split("\n")))
    return list(map(escape, lines))
