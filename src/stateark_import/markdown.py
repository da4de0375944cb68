"""A Markdown note as its front matter and a tree of sections."""

import functools
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal

from attrs import Factory, define, frozen

from stateark_core.cli import needs_extra

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

_FRONT_MATTER = r"(?s)\A\s*---[ \t]*\n(?P<fields>(?=\s*[\w#])(?:(?!\n\n#).)*?\n)---[ \t]*(?:\n|\Z)"
# Not a YAML parser's work: Cursor writes `globs: *.ts`, which is no YAML.
_FIELD = r"(?m)^([\w-]+):(.*(?:\n[ \t-].*)*)"
# What word processors and Japanese keyboards give for a bullet or a heading.
_OTHER_BULLET = (
    r"(?m)^([ \t\u3000]*)(?:[•・●◦▪‣][ \t\u3000]*|[-*+–－][\xa0\u3000]|[–－] |\d{1,2}[．）](?!\d)[ \u3000]*)"
)
_OTHER_HEADING = r"(?m)^([#＃]{1,6})[ \xa0\u3000]"
_COMMENT = r"(?s)(`[^`]*`)|<!--.*?-->"


@frozen
class Block:
    """A list has `entries`, where an empty one could not be put on one line. Code and tables are `other`."""

    kind: Literal["paragraph", "list", "rule", "other"]
    text: str = ""
    entries: tuple[str, ...] = ()


@define
class Section:
    title: str = ""
    level: int = 0
    blocks: list[Block] = Factory(list)
    subsections: list["Section"] = Factory(list)

    def walk(self) -> Iterator["Section"]:
        yield self
        for section in self.subsections:
            yield from section.walk()


@frozen
class Note:
    """`top` has what stands before any heading. `title` is the section of the first main heading with content."""

    front_matter: dict[str, str]
    top: Section
    title: Section | None

    def section(self, names: tuple[str, ...]) -> Section | None:
        """The first whose heading is one of `names`, as `words_of` spells it."""
        return next((each for each in self.top.walk() if each.level and words_of(each.title) in names), None)


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """The fields at the top and under `metadata`, a list's items joined with commas, and the rest of `text`."""
    match = re.match(_FRONT_MATTER, text)
    fields = re.findall(_FIELD, match["fields"]) if match else []
    if not (match and fields):
        return {}, text
    # Claude Code writes a memory's type and time one level down.
    fields = re.findall(_FIELD, textwrap.dedent(dict(fields).get("metadata", ""))) + fields
    values = ((key, (line.strip().removeprefix("- ") for line in value.split("\n"))) for key, value in fields)
    joined = {key.lower(): ", ".join(line.strip("\"'") for line in lines if line) for key, lines in values}
    return joined, text[match.end() :]


def parse(text: str) -> Note:
    parser = _parser()
    from markdown_it.tree import SyntaxTreeNode

    front_matter, body = split_front_matter(text)
    body = re.sub(_OTHER_BULLET, lambda bullet: bullet[1].replace("\u3000", "  ") + "- ", body)
    body = re.sub(_OTHER_HEADING, lambda marks: "#" * len(marks[1]) + " ", body)
    path = [Section()]
    for node in SyntaxTreeNode(parser.parse(body)).children:
        if node.type == "heading":
            section = Section(_text(node), int(node.tag[1]))
            path = [above for above in path if above.level < section.level]
            path[-1].subsections.append(section)
            path.append(section)
        elif block := _block(node):
            path[-1].blocks.append(block)
    titles = (each for each in path[0].subsections if each.level == 1 and (each.blocks or each.subsections))
    return Note(front_matter, path[0], next(titles, None))


@functools.cache
def _parser() -> "MarkdownIt":
    with needs_extra("import"):
        from markdown_it import MarkdownIt
    # Inline marks stay as they were written: `*.py and *.js` is no emphasis.
    return MarkdownIt("commonmark").enable("table").disable("inline")


def _block(node: "SyntaxTreeNode") -> Block | None:
    if node.type == "paragraph":
        return Block("paragraph", text) if (text := _text(node)) else None
    if node.type.endswith("_list"):
        entries = tuple(_entry(item) for item in node.children if item.children)
        return Block("list", "; ".join(entries) if all(entries) else "", entries) if entries else None
    if node.type == "html_block" and not re.sub(_COMMENT, r"\1", node.content).strip():
        return None
    return Block("rule" if node.type == "hr" else "other")


def _entry(item: "SyntaxTreeNode") -> str:
    return on_one_line([block for block in map(_block, item.children) if block])


def on_one_line(blocks: list[Block]) -> str:
    """Empty if one of them is code or a table."""
    line = ""
    for block in blocks:
        if not block.text and block.kind != "rule":
            return ""
        opens_list = line and block.kind == "list" and not line.endswith((":", "：", ":**", ".", "。"))
        line += f"{':' if opens_list else ''} {block.text}"
    return line.strip()


def _text(node: "SyntaxTreeNode") -> str:
    return " ".join(re.sub(_COMMENT, r"\1", node.children[0].content).split())


def without_links(text: str) -> str:
    return re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", text)


def words_of(text: str) -> str:
    """The form in which case, width, punctuation, emoji and numbering make no difference."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    while words[1:] and words[0].isdigit():
        del words[0]
    return " ".join(words)
