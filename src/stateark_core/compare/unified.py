"""The unified diff that follows from an LCS. A very long line is shown only around its changes."""

import re
from collections.abc import Iterator, Sequence

from stateark_core.compare.lines import Hunk, diff_lines

_CONTEXT = 3
_LONG_LINE = 2000
_CONTEXT_CHARS = 60
# Cutting at punctuation and spaces keeps the pieces of two lines in step after an insertion.
_PIECE = r"(?s)\w{0,40}.?"


def unified(old: Sequence[str], new: Sequence[str], hunks: Sequence[Hunk]) -> str:
    """The `@@` sections of a unified diff. Lines carry their own endings."""
    lines: list[str] = []
    for group in _groups(hunks):
        first, last = group[0], group[-1]
        lead, trail = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
        old_range = _range(first.old_start - lead, last.old_end + trail)
        lines.append(f"@@ -{old_range} +{_range(first.new_start - lead, last.new_end + trail)} @@\n")
        position = first.old_start - lead
        for hunk in group:
            lines += map(_context, old[position : hunk.old_start])
            lines += _changed(old[hunk.old_start : hunk.old_end], new[hunk.new_start : hunk.new_end])
            position = hunk.old_end
        lines += map(_context, old[position : position + trail])
    return "".join(line if line[-1] == "\n" else line + "\n\\ No newline at end of file\n" for line in lines)


def _context(line: str) -> str:
    return f" {line}" if len(line) <= _LONG_LINE else f" {line[: 2 * _CONTEXT_CHARS]}… ({len(line):,} characters)\n"


def _changed(old: Sequence[str], new: Sequence[str]) -> list[str]:
    whole = [*("-" + line for line in old), *("+" + line for line in new)]
    if not (old and new and max(map(len, whole)) > _LONG_LINE):
        return whole
    places = list(_places("".join(old), "".join(new)))
    return places if sum(map(len, places)) * 2 < sum(map(len, whole)) else whole


def _places(old: str, new: str) -> Iterator[str]:
    """Each change with a little of the text around it, under a line that says where it is."""
    from rapidfuzz.distance import Postfix, Prefix

    position, done = Prefix.similarity(old, new), 0
    tail = Postfix.similarity(old[position:], new[position:])
    old_pieces, new_pieces = (re.findall(_PIECE, text[position : len(text) - tail]) for text in (old, new))
    for hunk in diff_lines(old_pieces, new_pieces).hunks:
        position += sum(map(len, old_pieces[done : hunk.old_start]))
        removed, done = "".join(old_pieces[hunk.old_start : hunk.old_end]), hunk.old_start
        before = old[max(position - _CONTEXT_CHARS, 0) : position]
        after = old[position + len(removed) : position + len(removed) + _CONTEXT_CHARS]
        yield f"\\ In a long line, at character {position + 1:,} of {len(old):,}:\n"
        for sign, middle in (("-", removed), ("+", "".join(new_pieces[hunk.new_start : hunk.new_end]))):
            yield f"{sign}…{before}{middle}{after}…".replace("\r", "").replace("\n", "⏎") + "\n"


def _groups(hunks: Sequence[Hunk]) -> Iterator[list[Hunk]]:
    group: list[Hunk] = []
    for hunk in hunks:
        if group and hunk.old_start - group[-1].old_end > 2 * _CONTEXT:
            yield group
            group = []
        group.append(hunk)
    if group:
        yield group


def _range(start: int, end: int) -> str:
    return f"{start + 1 if end > start else start},{end - start}"
