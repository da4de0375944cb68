"""The longest common subsequence of two lists of lines.

A file may have millions of lines, so all that is kept for each is a few bytes in arrays, and no Python object.
"""

import bisect
import functools
import itertools
import re
from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

# The exact search takes time in proportion to the product of the two lengths.
EXACT_LINES = 60_000
_LINES_IN_A_DICT = 50_000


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


class _AnyLines(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, place: int, /) -> Hashable: ...


class PackedLines:
    """The lines of `data`, which ends in a line feed. Each is cut out only when it is asked for."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._starts = array("I" if len(data) < 2**32 else "Q", [0])
        self._starts.extend(match.end() for match in re.finditer(b"\n", data))

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __getitem__(self, place: int) -> bytes:
        return self._data[self._starts[place] : self._starts[place + 1]]

    def between(self, start: int, end: int) -> memoryview:
        return memoryview(self._data)[self._starts[start] : self._starts[end]]


def diff_lines(old: _AnyLines, new: _AnyLines) -> LineDiff:
    start, old_end, new_end = 0, len(old), len(new)
    shorter = min(old_end, new_end)
    while start < shorter and old[start] == new[start]:
        start += 1
    while old_end > start < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1

    left, right = _shared_lines(old, range(start, old_end), new, range(start, new_end))
    exact = left.numbers == right.numbers or len(left.numbers) * len(right.numbers) <= EXACT_LINES**2
    if exact:
        _pair(left, range(len(left.numbers)), right, range(len(right.numbers)))
    else:
        _pair_between_anchors(left, right)
    hunks, old_next, new_next = [], start, start
    pairs = zip(left.paired_places(), right.paired_places(), strict=True)
    for old_place, new_place in itertools.chain(pairs, [(old_end, new_end)]):
        if old_place > old_next or new_place > new_next:
            hunks.append(Hunk(old_next, old_place, new_next, new_place))
        old_next, new_next = old_place + 1, new_place + 1
    return LineDiff(hunks, exact)


def line_ending(text: str) -> str | None:
    """The one ending that all of a text's lines have. None when it has no line break, or has both kinds."""
    return ending_of(text.count("\n"), text.count("\r\n"))


def ending_of(breaks: int, after_returns: int) -> str | None:
    """As `line_ending`, from the number of line feeds and of those that follow a carriage return."""
    return None if not breaks or 0 < after_returns < breaks else "\r\n" if after_returns else "\n"


def with_line_ending(text: str, ending: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", ending)


class _Side:
    """The lines that the other side has too, as `numbers`, and which of those are `paired` with one there.

    A line that only one side has cannot be in the subsequence, so the search never sees it.
    """

    def __init__(self, places: range, all_numbers: Sequence[int], is_shared: bytearray) -> None:
        self._places = places
        self._shared = bytes(map(is_shared.__getitem__, all_numbers))
        self.numbers = array("I", itertools.compress(all_numbers, self._shared))

    @functools.cached_property
    def paired(self) -> bytearray:
        return bytearray(len(self.numbers))

    def paired_places(self) -> Iterator[int]:
        return itertools.compress(itertools.compress(self._places, self._shared), self.paired)


def _shared_lines(old: _AnyLines, old_places: range, new: _AnyLines, new_places: range) -> tuple[_Side, _Side]:
    """Equal lines get the same number. 0 is for the new lines that `old` lacks."""
    old_numbers, new_numbers = _zeros(len(old_places)), _zeros(len(new_places))
    is_shared, start = bytearray(len(old_places) + 1), old_places.start
    count = len(old_places) // _LINES_IN_A_DICT + 1
    for old_group, new_group in zip(_groups(old, old_places, count), _groups(new, new_places, count), strict=True):
        numbers: dict[Hashable, int] = {}
        for place in old_group:
            old_numbers[place - start] = numbers.setdefault(old[place], place - start + 1)
        for place in new_group:
            new_numbers[place - start] = number = numbers.get(new[place], 0)
            is_shared[number] = True
    is_shared[0] = False
    return _Side(old_places, old_numbers, is_shared), _Side(new_places, new_numbers, is_shared)


def _groups(lines: _AnyLines, places: range, count: int) -> Iterator[Iterable[int]]:
    """The places in `count` groups, with those of equal lines in the same one."""
    if count == 1:
        yield places
        return
    groups = [array("I") for _ in range(count)]
    for place in places:
        groups[hash(lines[place]) % count].append(place)
    while groups:
        yield groups.pop()


def _zeros(length: int) -> "array[int]":
    return array("I", [0]) * length


def _pair(left: _Side, left_part: range, right: _Side, right_part: range) -> None:
    """Mark the longest common subsequence of two parts."""
    ones, others = left.numbers[left_part.start : left_part.stop], right.numbers[right_part.start : right_part.stop]
    blocks = [(0, 0, len(ones))] if ones == others else []
    if ones and others and not blocks:
        from rapidfuzz.distance import LCSseq

        blocks = [(each.a, each.b, each.size) for each in LCSseq.editops(list(ones), list(others)).as_matching_blocks()]
    for one, other, size in blocks:
        i, j = left_part.start + one, right_part.start + other
        left.paired[i : i + size] = right.paired[j : j + size] = b"\1" * size


def _pair_between_anchors(left: _Side, right: _Side) -> None:
    """Pair the lines that occur once on each side, then search only the gaps, a bounded piece at a time."""
    i_end, j_end = len(left.numbers), len(right.numbers)
    for anchor_i, anchor_j in itertools.chain(_anchors_backwards(left.numbers, right.numbers), [(-1, -1)]):
        i, j = anchor_i + 1, anchor_j + 1
        if i < i_end and j < j_end:
            pieces = max(i_end - i, j_end - j) // (EXACT_LINES // 4) + 1
            for piece in range(pieces):
                _pair(left, _piece(i, i_end, piece, pieces), right, _piece(j, j_end, piece, pieces))
        if i:
            left.paired[anchor_i] = right.paired[anchor_j] = True
        i_end, j_end = anchor_i, anchor_j


def _piece(start: int, end: int, number: int, count: int) -> range:
    return range(start + (end - start) * number // count, start + (end - start) * (number + 1) // count)


def _anchors_backwards(left: Sequence[int], right: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The longest run, in order on both sides, of lines that occur once on each."""
    # By a line's number. Both sides have each line, so it is once on each if it is met twice.
    sightings, right_places = bytearray(max(left) + 1), _zeros(max(left) + 1)
    for number in itertools.chain(left, right):
        if sightings[number] < 3:
            sightings[number] += 1
    for j, number in enumerate(right):
        right_places[number] = j

    def place_on_the_right(i: int) -> int:
        return right_places[left[i]]

    # For each length, the line that ends the best run so far; and for each line, the one before it in its run.
    ends, before, furthest = array("I"), _zeros(len(left)), -1
    for i, number in enumerate(left):
        if sightings[number] == 2:
            j = right_places[number]
            length = len(ends) if j > furthest else bisect.bisect_left(ends, j, key=place_on_the_right)
            before[i] = ends[length - 1] if length else 0
            if length < len(ends):
                ends[length] = i
            else:
                ends.append(i)
            if length == len(ends) - 1:
                furthest = j
    i, count = ends[-1] if ends else 0, len(ends)
    del ends, sightings  # The caller's work begins now, and can use their memory.
    for _ in range(count):
        yield i, place_on_the_right(i)
        i = before[i]
