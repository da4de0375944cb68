"""A comment's punctuation and surroundings: all that is known about it without reading its words."""

from functools import cached_property

from stateark_core.language.markers.comments import LONGEST_COMMENT, Comment, Source
from stateark_core.language.scripts import regex

# How far to look either way. A fixed reach keeps the time linear on one huge line.
_REACH = 2 * LONGEST_COMMENT
_BLOCK_COMMENT_REACH = 3000
_DEEPEST_INDENT_STEP = 4

_COMMENT_OPENER = (
    r"\{?/\*+!?|//[/!]?|<!--|\{#|#+|--+|;+|%+|\(\*|\{\{(?:!-*|-? ?/\*)|<%(?:#|--)|@\*|::|REM |\"\"\"|'''"
    r"|[*'!](?= )"
)
_COMMENT_CLOSERS = ("}}", "*/}", "*/", "-->", "#}", "*)", "%>", "*@", '"""', "'''")
_PROSE_COMMENT_OPENERS = ("//", "/*", "{/*", "<!--")
_ELLIPSIS = r"(?:\.{3,6}|\. \. \.|[…⋯⋮]{1,3}|・{3}|。{3}|·{3})"
_DECORATION = " \t\r\u3000*_=-—–─━|,"
_BRACKETS = {
    "(": ")", "[": "]", "<": ">", "{": "}", "（": "）", "［": "］", "【": "】", "〔": "〕", "＜": "＞",
    "～": "～", "〜": "〜", "~": "~",
}  # fmt: skip
_SENTENCE_ENDS = tuple(".!?:;)]…。）{}")
_STUB_BODIES = ("pass", "...", "NotImplementedError", "NotImplementedError()", "todo!()", "TODO()")
_BLOCK_OPENERS = ("{", "[", "(", ":", ">")
_BLOCK_CLOSER = r"[)\]}]|</|\?>|\\end\b|(?:end|END|fi|done|esac|pass|\.\.\.);?$|End "


class Surroundings:
    """One comment in its place.

    Attributes:
        body: The words, without comment signs, enclosing brackets and outer ellipses.
        is_comment: It has a comment sign, as opposed to standing bare on its line.
        opens_with_ellipsis: As in `... other routes`, even with the dots in a comment of their own above.
        ends_with_ellipsis: As in `other routes ...`, even with the dots in a comment of their own below.
        bracket: The bracket that encloses it whole, or "".
        before: What precedes it on its line, stripped.
        after: What follows it on its line, stripped.
    """

    def __init__(self, source: Source, comment: Comment) -> None:
        self.source = source
        self.comment = comment
        end = comment.start + len(comment.text)
        *self._above, self._lead = source.text[max(0, comment.start - _REACH) : comment.start].split("\n")
        after, *self._below = source.text[end : end + _REACH].split("\n")
        self.before, self.after = self._lead.strip(), after.strip()
        if self.before == "{" and self.after == "}":  # a JSX comment
            self.before = self.after = ""
        self.opens_with_ellipsis = self.ends_with_ellipsis = False
        self.bracket = ""
        self._sign, self._content = _split_comment(comment.text)
        # In prose, "#" and "*" open headings and list items.
        self.is_comment = bool(self._sign) and (not source.is_prose or self._sign.startswith(_PROSE_COMMENT_OPENERS))
        self.body = self._unwrap(self._content)
        if self.is_comment:
            self.opens_with_ellipsis |= self._neighbour(self._above[-1:]) in ("...", "…")
            self.ends_with_ellipsis |= self._neighbour(self._below[:1]) in ("...", "…")

    def _unwrap(self, text: str) -> str:
        if self.source.is_prose:
            text = text.lstrip(">")
        elif self.source.type == "json":
            text = text.replace('"...":', "...").replace('"', "")
        for _ in range(3):  # as deep as "... [(rest unchanged)] ..."
            text = text.strip(_DECORATION)
            if opening := regex(_ELLIPSIS).match(text):
                self.opens_with_ellipsis = True
                text = text[opening.end() :].lstrip(_DECORATION)
            if text.endswith(("...", ". . .", "…", "⋯", "・・・", "。。。")):
                self.ends_with_ellipsis = True
                text = text.rstrip(". …⋯・。")
            closer = _BRACKETS.get(text[:1])
            inner = text[1:].rstrip(".。")
            if not (closer and inner.endswith(closer) and closer not in inner[:-1]):
                break
            self.bracket, text = text[0], inner[:-1]
        return text.strip(_DECORATION)

    @property
    def is_framed(self) -> bool:
        """It is set apart as an editor's remark, by a leading ellipsis or by brackets."""
        return self.opens_with_ellipsis or bool(self.bracket)

    @property
    def is_bracketed_line(self) -> bool:
        """It stands bare in brackets, so it may be a remark of its own however close other lines stand."""
        return bool(self.bracket) and not self.is_comment

    @property
    def is_cited(self) -> bool:
        """It is part of a string or of another comment on its line."""
        before = self.before
        if not before:
            return False
        in_string = any(before.count(quote) % 2 for quote in "\"'`")
        return in_string or "//" in before or bool(_split_comment(before)[0])

    @property
    def is_in_example(self) -> bool:
        """It lies in a fence, docstring or documentation comment, where abridged code is normal."""
        if self._sign in ("///", "//!") or self.source.is_quoted(self.comment.start):
            return True
        if self.source.is_prose or self.source.is_python:
            return False
        if self._sign == "*":
            return not self.line_above.startswith("/*")
        text, end = self.source.text, self.comment.start
        start = max(0, end - _BLOCK_COMMENT_REACH)
        return max(text.rfind(opener, start, end) for opener in ("/* ", "/*\n", "/**\n")) > text.rfind("*/", start, end)

    @property
    def annotates_code(self) -> bool:
        """It shares its line with working code, as opposed to a stub such as `pass` or `f() {}`."""
        if not self.before:
            return bool(self.after.strip(",;)]}"))
        if self.after:
            in_empty_brackets = self.before.endswith(("{", "[", "(", ">"))
            return not (in_empty_brackets and self.after.startswith(("}", "]", ")", "</")))
        opens_empty_block = self.before.endswith(_BLOCK_OPENERS) and self.ends_block
        return not (opens_empty_block or self.before.endswith(_STUB_BODIES))

    @cached_property
    def ends_block(self) -> bool:
        """Nothing follows in its block, so there is no code that it could be describing."""
        if self.after:
            return self.after.startswith(("}", "]", ")", "</"))
        following = next((line for line in self._below if line.strip() not in ("", "*/", "-->")), None)
        if following is None:
            return True
        if regex(_BLOCK_CLOSER).match(following.strip()):
            return True
        return self._sign != "*" and _indent(following) < _indent(self._lead) and not self._is_aligned_aside

    @property
    def fills_block(self) -> bool:
        """It is all that its block holds, as in `start() { /* old code */ }`."""
        opening = self.before or self.line_above
        return self.ends_block and not self.annotates_code and opening.endswith(_BLOCK_OPENERS + _STUB_BODIES)

    @property
    def _is_aligned_aside(self) -> bool:
        """It is indented to sit beside the code above, rather than inside a block."""
        above = self._above[-1] if self._above else ""
        return bool(self.line_above) and _indent(self._lead) > _indent(above) + _DEEPEST_INDENT_STEP

    @property
    def is_docstring(self) -> bool:
        """It opens a triple-quoted string."""
        return self._sign in ('"""', "'''")

    @property
    def heads_code(self) -> bool:
        """Code follows at once, which is where a comment that describes that code would be."""
        lines = (line.strip() for line in self._below)
        following = next((line for line in lines if line not in ("*/", "-->")), "")
        return bool(following) and not self.ends_block

    @property
    def is_in_paragraph(self) -> bool:
        """It has a comment line of its own kind directly above or below."""
        return any(self._neighbour(lines) is not None for lines in (self._above[-1:], self._below[:1]))

    @property
    def is_between_comments(self) -> bool:
        """It has comment lines directly above and below, as in commented-out code."""
        return all(self._neighbour(lines) is not None for lines in (self._above[-1:], self._below[:1]))

    @property
    def continues_sentence(self) -> bool:
        """It is the tail of a sentence that began on the line above."""
        above = self._neighbour(self._above[-1:])
        return bool(above and not above.endswith(_SENTENCE_ENDS) and not self._content[:1].isupper())

    @property
    def sentence(self) -> str:
        """The body, with the following lines that its sentence runs on to."""
        parts, last = [self.body], self._content
        for line in self._below[:2]:
            below = self._neighbour([line])
            if last.endswith(_SENTENCE_ENDS) or not below or not below[0].islower():
                break
            parts.append(last := below)
        return " ".join(parts)

    @property
    def line_above(self) -> str:
        """The previous line, stripped."""
        return self._above[-1].strip() if self._above else ""

    def _neighbour(self, lines: list[str]) -> str | None:
        """Return the words of an adjacent line, if it belongs to the same run of text."""
        if not lines or self.before or lines[0].startswith("#!"):
            return None
        sign, content = _split_comment(lines[0].strip())
        if not self.is_comment:
            return content if self.source.is_prose and content and not sign else None
        if self._sign.startswith("/*") and not self.comment.text.endswith("*/") and lines == self._below[:1]:
            return content
        same_kind = sign == self._sign or (self._sign == "*" and sign.startswith("/*"))
        return content if same_kind else None


def _split_comment(text: str) -> tuple[str, str]:
    """Return a comment's opening sign, or "" if there is none, and the text inside."""
    opener = regex(_COMMENT_OPENER).match(text + " ")
    if not opener:
        return "", text
    content = text[opener.end() :]
    for closer in _COMMENT_CLOSERS:
        content = content.removesuffix(closer).rstrip()
    return opener[0], content.strip()


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
