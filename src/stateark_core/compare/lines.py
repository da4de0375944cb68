"""The longest common subsequence of two lists of lines."""

import bisect
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

# The exact search takes time in proportion to the product of the two lengths.
EXACT_LINES = 60_000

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


def line_ending(text: str) -> str | None:
    """The one ending that all of a text's lines have. None when it has no line break, or has both kinds."""
    breaks, returns = text.count("\n"), text.count("\r\n")
    return None if not breaks or 0 < returns < breaks else "\r\n" if returns else "\n"


def with_line_ending(text: str, ending: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", ending)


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
