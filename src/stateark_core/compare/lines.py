"""The longest common subsequence of two lists of lines, and the unified diff that follows from it."""

import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# The exact search takes time in proportion to the product of the two lengths.
EXACT_LINES = 60_000
_CONTEXT = 3

_Pairs = list[tuple[int, int]]


class Hunk(NamedTuple):
    """`old[old_start:old_end]` became `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


class LineDiff(NamedTuple):
    """Applying the hunks always gives the new text. When not `exact`, fewer changes might have done."""

    hunks: list[Hunk]
    exact: bool


def diff_lines(old: Sequence[str], new: Sequence[str]) -> LineDiff:
    start, shorter = 0, min(len(old), len(new))
    while start < shorter and old[start] == new[start]:
        start += 1
    old_end, new_end = len(old), len(new)
    while min(old_end, new_end) > start and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1

    # A line that only one side has cannot be in the subsequence, so the search never sees it.
    numbers = {line: number for number, line in enumerate(old[start:old_end])}
    new_places = [place for place in range(start, new_end) if new[place] in numbers]
    right = [numbers[new[place]] for place in new_places]
    shared = set(right)
    old_places = [place for place in range(start, old_end) if numbers[old[place]] in shared]
    left = [numbers[old[place]] for place in old_places]

    exact = left == right or len(left) * len(right) <= EXACT_LINES**2
    pairs = _common(left, right) if exact else _common_between_anchors(left, right)
    hunks, old_next, new_next = [], start, start
    for old_place, new_place in [*((old_places[i], new_places[j]) for i, j in pairs), (old_end, new_end)]:
        if old_place > old_next or new_place > new_next:
            hunks.append(Hunk(old_next, old_place, new_next, new_place))
        old_next, new_next = old_place + 1, new_place + 1
    return LineDiff(hunks, exact)


def line_distance(old: str, new: str) -> int:
    """How many lines must be removed and added to get from one text to the other."""
    hunks = diff_lines(old.splitlines(), new.splitlines()).hunks
    return sum(hunk.old_end - hunk.old_start + hunk.new_end - hunk.new_start for hunk in hunks)


def _common(left: list[int], right: list[int]) -> _Pairs:
    if left == right:
        return [(place, place) for place in range(len(left))]
    if not (left and right):
        return []
    from rapidfuzz.distance import LCSseq

    blocks = LCSseq.editops(left, right).as_matching_blocks()
    return [(block.a + offset, block.b + offset) for block in blocks for offset in range(block.size)]


def _common_between_anchors(left: list[int], right: list[int]) -> _Pairs:
    """Pair the lines that occur once on each side, then search only the gaps, a bounded piece at a time."""
    pairs: _Pairs = []
    i = j = 0
    for anchor_i, anchor_j in [*_anchors(left, right), (len(left), len(right))]:
        pieces = max(anchor_i - i, anchor_j - j) // (EXACT_LINES // 4) + 1
        for piece in range(pieces if anchor_i > i and anchor_j > j else 0):
            i0, i1 = (i + (anchor_i - i) * edge // pieces for edge in (piece, piece + 1))
            j0, j1 = (j + (anchor_j - j) * edge // pieces for edge in (piece, piece + 1))
            pairs += [(i0 + a, j0 + b) for a, b in _common(left[i0:i1], right[j0:j1])]
        pairs.append((anchor_i, anchor_j))
        i, j = anchor_i + 1, anchor_j + 1
    return pairs[:-1]


def _anchors(left: list[int], right: list[int]) -> _Pairs:
    """The longest run, in order on both sides, of lines that occur once on each."""
    left_counts, right_counts = Counter(left), Counter(right)
    right_places = {line: place for place, line in enumerate(right)}
    unique = [(i, right_places[line]) for i, line in enumerate(left) if left_counts[line] == right_counts[line] == 1]
    tails: list[int] = []
    tail_indexes: list[int] = []
    before: list[int] = []
    for index, (_, j) in enumerate(unique):
        length = bisect.bisect_left(tails, j)
        before.append(tail_indexes[length - 1] if length else -1)
        tails[length : length + 1], tail_indexes[length : length + 1] = [j], [index]
    run, index = [], tail_indexes[-1] if tail_indexes else -1
    while index >= 0:
        run.append(unique[index])
        index = before[index]
    return run[::-1]


def unified(old: Sequence[str], new: Sequence[str], hunks: Sequence[Hunk]) -> str:
    """The `@@` sections of a unified diff. Lines carry their own endings."""
    lines = []
    for group in _groups(hunks):
        first, last = group[0], group[-1]
        lead, trail = min(_CONTEXT, first.old_start), min(_CONTEXT, len(old) - last.old_end)
        old_range = _range(first.old_start - lead, last.old_end + trail)
        lines.append(f"@@ -{old_range} +{_range(first.new_start - lead, last.new_end + trail)} @@\n")
        position = first.old_start - lead
        for hunk in group:
            lines += [" " + line for line in old[position : hunk.old_start]]
            lines += ["-" + line for line in old[hunk.old_start : hunk.old_end]]
            lines += ["+" + line for line in new[hunk.new_start : hunk.new_end]]
            position = hunk.old_end
        lines += [" " + line for line in old[position : position + trail]]
    return "".join(line if line[-1] == "\n" else line + "\n\\ No newline at end of file\n" for line in lines)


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
