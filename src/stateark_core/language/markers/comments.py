"""Picks out the comments that are worth a closer look. In prose, any short line counts as one."""

from bisect import bisect
from functools import cached_property
from typing import NamedTuple

from stateark_core.language.markers.wording import cue_test
from stateark_core.language.scripts import regex

# A placeholder is brief. The limit also bounds the work spent on any one comment.
LONGEST_COMMENT = 300

_PROSE_TYPES = "md markdown mdx txt text rst adoc org readme license changelog notes"
_PYTHON_TYPES = "py pyi pyw pyx"
# Here three dots alone can be neither syntax nor a pause in a story.
_TYPES_WITHOUT_ELLIPSIS = "js jsx mjs cjs ts tsx json css scss java kt cs go rs swift dart sql csv tsv"
_DASH_COMMENT_TYPES = "sql lua hs elm"

# Each pattern starts with a literal, which the regex engine finds at memory speed, and cannot fail
# once it has left the indentation, so that no stretch of text is scanned twice.
_HASH_COMMENT = r"(#(?!define |include |if|endif).*)"
_SLASH_COMMENT = r"(/(?:/(?<!://).*|\*(?:[^*\n]++|\*(?!/))*+(?:\*/)?))"
_MARKUP_COMMENT = r"(<!--(?:[^-\n]++|-(?!->))*+(?:-->)?)"
_DASH_COMMENT = r"(-- .*)"
_EMPTIED_BRACES = r"\{ ?(\.\.\.) ?\}"
_ODD_LINE = (
    r"\n[ \t\u3000]*+((?:"
    r"[-;%*'!]|\"\"\"|\{\{|<%|@\*|::|REM "  # comment signs that count only at the start of a line
    r"|[(\[（［【〔＜※～〜]|<\w++ \w++[ >]"  # brackets
    r"|[…⋯⋮・]|[<\"]?\.\.|\. \."  # ellipses
    r").*)"
)
_ANY_LINE = r"\n[ \t\u3000]*+(.+)"

_FENCE = r"\n[ \t]*+(?:```|~~~)"
_TRIPLE_QUOTE = r"\"\"\"|'''"


class Comment(NamedTuple):
    """A stretch of one line, with its comment signs or brackets still on."""

    start: int
    text: str


class Source:
    """A file's text, and what its name says about its syntax."""

    def __init__(self, name: str, text: str) -> None:
        self.type = name.rpartition("/")[2].rpartition(".")[2].lower()
        self.is_prose = self.type in _PROSE_TYPES.split()
        self.is_python = self.type in _PYTHON_TYPES.split()
        self.forbids_ellipsis = self.type in _TYPES_WITHOUT_ELLIPSIS.split()
        # With a break in front, the first line needs no special case and breaks count lines from 1.
        self.text = "\n" + text.removeprefix("\ufeff")

    def line_at(self, offset: int) -> tuple[int, str]:
        """Return the number and the stripped text of the line that holds `offset`."""
        start = self.text.rfind("\n", 0, offset) + 1
        return self.text.count("\n", 0, start), self.text[start:].partition("\n")[0].strip()

    def is_quoted(self, offset: int) -> bool:
        """Tell whether `offset` lies in a code fence or a triple-quoted string."""
        return bisect(self._quote_edges, offset) % 2 == 1

    @cached_property
    def _quote_edges(self) -> list[int]:
        if self.is_prose:
            return [fence.end() for fence in regex(_FENCE).finditer(self.text)]
        edges: list[int] = []
        opener = None
        for quote in regex(_TRIPLE_QUOTE).finditer(self.text if self.is_python else ""):
            if opener in (None, quote[0]):
                edges.append(quote.end())
                opener = None if opener else quote[0]
        return edges


def find_comments(source: Source) -> list[Comment]:
    """Return, in order, the comments that have an ellipsis or one of the telling words."""
    has_cue = cue_test()
    comments = {
        match.start(1): comment
        for pattern in _patterns_for(source)
        for match in regex(pattern).finditer(source.text)
        if len(comment := match[1]) <= LONGEST_COMMENT and has_cue(comment)
    }
    return [Comment(start, comments[start].rstrip()) for start in sorted(comments)]


def _patterns_for(source: Source) -> list[str]:
    if source.is_prose:
        return [_ANY_LINE]
    patterns = [_ODD_LINE, _HASH_COMMENT, _SLASH_COMMENT, _MARKUP_COMMENT]
    if source.type in _DASH_COMMENT_TYPES.split():
        patterns.append(_DASH_COMMENT)
    if source.forbids_ellipsis:
        patterns.append(_EMPTIED_BRACES)
    return patterns
