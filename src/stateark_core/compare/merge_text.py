"""Three-way merge of text, by line. It never writes a conflict marker."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from stateark_core.compare.lines import diff_lines, line_ending, with_line_ending
from stateark_core.model.text import split_lines

Side = Literal["ours", "theirs"]


class _Change(NamedTuple):
    start: int
    end: int
    lines: Sequence[str]
    side: Side


class Clash(NamedTuple):
    """What each side made of the base's text from `line` on."""

    line: int
    ours: str
    theirs: str


class MergedText(NamedTuple):
    text: str
    conflicts: list[Clash]


def merge_text(base: str, ours: str, theirs: str, favour: Side = "ours") -> MergedText:
    """Take both sides' changes. Where they collide, the `favour` side's lines stand."""
    # A side that changed every line's ending changed one thing, not every line.
    if new_endings := set(filter(None, map(line_ending, (ours, theirs)))) - {line_ending(base) or ""}:
        base, ours, theirs = (with_line_ending(text, min(new_endings)) for text in (base, ours, theirs))
    # A missing final line break would glue one side's last line to the other side's addition.
    unended = [bool(text) and not text.endswith("\n") for text in (base, ours, theirs)]
    ending = "\r\n" if "\r\n" in base else "\n"
    base_lines, our_lines, their_lines = (
        split_lines(text + ending if lacks else text) for text, lacks in zip((base, ours, theirs), unended, strict=True)
    )
    changes = sorted([*_changes(base_lines, our_lines, "ours"), *_changes(base_lines, their_lines, "theirs")])
    merged: list[str] = []
    conflicts, position = [], 0
    for group in _colliding(changes):
        start, end = group[0].start, max(change.end for change in group)
        lines = _agreed(base_lines, group, start, end)
        if lines is None:
            sides = (_applied(base_lines, group, "ours", start, end), _applied(base_lines, group, "theirs", start, end))
            conflicts.append(Clash(start + 1, *map("".join, sides)))
            lines = _favoured(base_lines, group, favour, start, end)
        merged += [*base_lines[position:start], *lines]
        position = end
    text = "".join([*merged, *base_lines[position:]])
    if unended[1] if unended[1] != unended[0] else unended[2]:
        text = text.removesuffix(ending)
    return MergedText(text, conflicts)


def only_adds_lines(shorter: str, longer: str) -> bool:
    hunks = diff_lines(shorter.splitlines(), longer.splitlines()).hunks
    return bool(hunks) and all(hunk.old_start == hunk.old_end for hunk in hunks)


def _changes(base: Sequence[str], changed: Sequence[str], side: Side) -> Iterator[_Change]:
    for start, end, new_start, new_end in diff_lines(base, changed).hunks:
        yield _Change(start, end, changed[new_start:new_end], side)


def _colliding(changes: Sequence[_Change]) -> Iterator[list[_Change]]:
    """Group changes that overlap or insert at one place. Changes to neighbouring lines stay apart."""
    group: list[_Change] = []
    end = 0
    for change in changes:
        if group and not (change.start < end or _meet(group[-1], change)):
            yield group
            group = []
        group.append(change)
        end = max(end, change.end)
    if group:
        yield group


def _meet(first: _Change, second: _Change) -> bool:
    """Whether two touching changes compete for one spot, or might both bring the same lines."""
    if first.end != second.start:
        return False
    inserts = [first.start == first.end, second.start == second.end]
    return all(inserts) or (
        any(inserts) and not set(first.lines).isdisjoint(line for line in second.lines if line.strip())
    )


def _agreed(base: Sequence[str], group: Sequence[_Change], start: int, end: int) -> Sequence[str] | None:
    original = list(base[start:end])
    ours, theirs = _applied(base, group, "ours", start, end), _applied(base, group, "theirs", start, end)
    if theirs in (original, ours):
        return ours
    if ours == original:
        return theirs
    if len(original) == len(ours) == len(theirs):
        rows = list(zip(original, ours, theirs, strict=True))
        if all(was in (one, other) or one == other for was, one, other in rows):
            return [other if one == was else one for was, one, other in rows]
    for side, lines, other in (("ours", ours, theirs), ("theirs", theirs, ours)):
        if _only_adds_what_other_has([change for change in group if change.side == side], lines, other, original):
            return other
    return None


def _only_adds_what_other_has(
    changes: Sequence[_Change], lines: list[str], other: list[str], original: list[str]
) -> bool:
    """True when one side inserted lines at an edge, and the other side has them there too."""
    if len(changes) > 1 or changes[0].start != changes[0].end:
        return False
    added = list(changes[0].lines)
    leads = lines == added + original and other[: len(added)] == added
    return leads or (lines == original + added and other[-len(added) :] == added)


def _favoured(base: Sequence[str], group: Sequence[_Change], side: Side, start: int, end: int) -> list[str]:
    """One side's lines. Where the lines correspond one to one, the other side keeps those only it changed."""
    winner = _applied(base, group, side, start, end)
    loser = _applied(base, group, "theirs" if side == "ours" else "ours", start, end)
    if not len(winner) == len(loser) == end - start:
        return winner
    return [other if one == was else one for was, one, other in zip(base[start:end], winner, loser, strict=True)]


def _applied(base: Sequence[str], group: Sequence[_Change], side: Side, start: int, end: int) -> list[str]:
    lines: list[str] = []
    for change in group:
        if change.side == side:
            lines += [*base[start : change.start], *change.lines]
            start = change.end
    return [*lines, *base[start:end]]
