"""Three-way merge of text, by line. It never writes a conflict marker.

It works on UTF-8, since a string with one emoji takes four bytes for every character. Only the lines that both sides
touched become strings.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from stateark_core.compare.lines import PackedLines, diff_lines, ending_of
from stateark_core.model.text import split_lines

Side = Literal["ours", "theirs"]
# Gives a text in UTF-8 each time that it is called, so that no more than two are in memory at once.
Source = Callable[[], bytes]

_OTHER_LINE_BREAKS = ("\r\n", *"\r\v\f\x1c\x1d\x1e\x85\u2028\u2029")


class _Change(NamedTuple):
    start: int
    end: int
    data: bytes
    side: Side

    @property
    def lines(self) -> list[str]:
        return _as_lines(self.data)


class Clash(NamedTuple):
    """What each side made of the base's text from `line` on."""

    line: int
    ours: str
    theirs: str


class MergedText(NamedTuple):
    data: bytes
    conflicts: list[Clash]

    @property
    def text(self) -> str:
        return self.data.decode()


class _Layout(NamedTuple):
    ending: str | None
    is_unended: bool

    @classmethod
    def of(cls, data: bytes) -> "_Layout":
        return cls(ending_of(data.count(b"\n"), data.count(b"\r\n")), _is_unended(data))


def _is_unended(data: bytes) -> bool:
    return bool(data) and not data.endswith(b"\n")


def merge_text(base: str, ours: str, theirs: str) -> MergedText:
    return merge_sources(base.encode, ours.encode, theirs.encode)


def merge_sources(base: Source, ours: Source, theirs: Source, favour: Side = "ours") -> MergedText:
    """Take both sides' changes. Where they collide, the `favour` side's lines stand."""
    was, our, their = (_Layout.of(source()) for source in (base, ours, theirs))
    # A side that changed every line's ending changed one thing, not every line.
    new_ending = min({our.ending or "", their.ending or ""} - {was.ending or "", ""}, default="").encode()
    base_lines, ending = _lines_of(base, new_ending)
    changes = _changes(base_lines, _lines_of(ours, new_ending, ending)[0], "ours")
    changes += _changes(base_lines, _lines_of(theirs, new_ending, ending)[0], "theirs")
    changes.sort()
    merged, conflicts = _combined(base_lines, changes, favour)
    is_unended = our.is_unended if our.is_unended != was.is_unended else their.is_unended
    return MergedText(merged.removesuffix(ending) if is_unended else merged, conflicts)


def _lines_of(source: Source, new_ending: bytes, last_ending: bytes = b"") -> tuple[PackedLines, bytes]:
    """Also the ending for a last line that has none, which would else be glued to the other side's addition."""
    data = source()
    if new_ending:
        data = data.replace(b"\r\n", b"\n")
        data = data.replace(b"\n", new_ending)
    last_ending = last_ending or (b"\r\n" if b"\r\n" in data else b"\n")
    return PackedLines(data + last_ending if _is_unended(data) else data), last_ending


def only_adds_lines(shorter: Source, longer: Source) -> bool:
    hunks = diff_lines(_whatever_their_endings(shorter()), _whatever_their_endings(longer())).hunks
    return bool(hunks) and all(hunk.old_start == hunk.old_end for hunk in hunks)


def _whatever_their_endings(data: bytes) -> PackedLines:
    for line_break in _OTHER_LINE_BREAKS:
        data = data.replace(line_break.encode(), b"\n")
    return PackedLines(data + b"\n" if _is_unended(data) else data)


def _changes(base: PackedLines, changed: PackedLines, side: Side) -> list[_Change]:
    return [
        _Change(start, end, bytes(changed.between(new_start, new_end)), side)
        for start, end, new_start, new_end in diff_lines(base, changed).hunks
    ]


def _combined(base: PackedLines, changes: Sequence[_Change], favour: Side) -> tuple[bytes, list[Clash]]:
    merged: list[bytes | memoryview] = []
    conflicts, position = [], 0
    for group in _colliding(changes):
        start, end = group[0].start, max(change.end for change in group)
        merged.append(base.between(position, start))
        position = end
        if len(group) == 1:
            merged.append(group[0].data)
            continue
        original = _as_lines(base.between(start, end))
        ours, theirs = _applied(original, group, "ours"), _applied(original, group, "theirs")
        if (lines := _agreed(original, ours, theirs, group)) is None:
            conflicts.append(Clash(start + 1, "".join(ours), "".join(theirs)))
            lines = _favoured(original, ours, theirs) if favour == "ours" else _favoured(original, theirs, ours)
        merged.append("".join(lines).encode())
    return b"".join([*merged, base.between(position, len(base))]), conflicts


def _as_lines(data: bytes | memoryview) -> list[str]:
    return split_lines(str(data, "utf-8"))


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


def _agreed(original: list[str], ours: list[str], theirs: list[str], group: Sequence[_Change]) -> list[str] | None:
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
    added = changes[0].lines
    leads = lines == added + original and other[: len(added)] == added
    return leads or (lines == original + added and other[-len(added) :] == added)


def _favoured(original: list[str], winner: list[str], loser: list[str]) -> list[str]:
    """One side's lines. Where the lines correspond one to one, the other side keeps those only it changed."""
    if not len(winner) == len(loser) == len(original):
        return winner
    return [other if one == was else one for was, one, other in zip(original, winner, loser, strict=True)]


def _applied(original: list[str], group: Sequence[_Change], side: Side) -> list[str]:
    """`original` holds the base's lines from the start of the group on."""
    lines: list[str] = []
    first, done = group[0].start, 0
    for change in group:
        if change.side == side:
            lines += [*original[done : change.start - first], *change.lines]
            done = change.end - first
    return [*lines, *original[done:]]
