"""A state's long texts as HTML.

Nobody knows whether such a text was meant as Markdown: `> 5 GB files` is no quotation. So Markdown only
styles a line, and its signs stay in sight. The one exception is a table's bars, which become its borders.
"""

import itertools
import re

from markdown_it import MarkdownIt
from markupsafe import Markup

_MOST_PARSED_CHARS = 200_000
_BLOCKS = MarkdownIt("js-default").disable(["inline", "lheading", "code", "reference"])
_KINDS = {"heading_open": "title", "fence": "code", "table_open": "table", "list_item_open": "point"}
_INLINE = re.compile(
    r"(?P<code>`[^`]{1,500}`)"
    r"|(?<![A-Za-z0-9*/])(?P<strong>\*\*[^\s*/][^*]{0,500}\*\*)(?![A-Za-z0-9])"
    r"|(?P<link>https?://[\w/:%#@&?=+~.,;!-]*[\w/])",
    re.ASCII,
)
_SIGN = Markup('<span class="sign">{}</span>')


def prose(text: str) -> Markup:
    if len(text) > _MOST_PARSED_CHARS:
        return Markup("<p>{}</p>").format(text)
    lines = re.split(r"\r\n?|\n", text)
    kinds = ["text"] * len(lines)
    for token in _BLOCKS.parse(text):
        if token.map and (kind := _KINDS.get(token.type)):
            start, end = token.map[0], token.map[0] + 1 if kind == "point" else token.map[1]
            kinds[start:end] = [kind] * (end - start)
    runs = itertools.groupby(zip(kinds, lines, strict=False), lambda each: each[0])
    return Markup().join(_block(kind, [line for _, line in run]) for kind, run in runs)


def _styled(text: str) -> Markup:
    pieces, done = [], 0
    for match in _INLINE.finditer(text):
        if match.lastgroup == "link":
            styled = Markup('<a href="{0}" rel="noreferrer">{0}</a>').format(match[0])
        else:
            sign = "`" if match.lastgroup == "code" else "**"
            inner = match[0][len(sign) : -len(sign)]
            styled = Markup("{0}<{1}>{2}</{1}>{0}").format(_SIGN.format(sign), match.lastgroup, inner)
        pieces += [text[done : match.start()], styled]
        done = match.end()
    return Markup().join([*pieces, text[done:]])


def _block(kind: str, lines: list[str]) -> Markup:
    if kind == "code":
        return Markup("<pre>{}</pre>").format("\n".join(lines))
    if kind == "table":
        rows = [_row("th", lines[0]), *(_row("td", line) for line in lines[2:])]
        return Markup("<table>{}</table>").format(Markup().join(rows))
    return Markup().join(
        Markup('<p class="{}">{}</p>').format(kind if line.strip() else "gap", _styled(line)) for line in lines
    )


def _row(tag: str, line: str) -> Markup:
    cells = re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
    return Markup("<tr>{}</tr>").format(
        Markup().join(Markup("<{0}>{1}</{0}>").format(tag, _styled(cell.strip())) for cell in cells)
    )
