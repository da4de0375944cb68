"""Unified diffs as numbered rows."""

import itertools
import operator
import re
from collections.abc import Iterator, Mapping

from attrs import define, frozen

_KINDS = {"+": "added", "-": "removed", " ": "same"}


@define
class Row:
    """`changed` is the part of `text` that differs from the line that it replaces or gives way to."""

    kind: str
    text: str
    old: int | None = None
    new: int | None = None
    changed: tuple[int, int] | None = None


@frozen
class Patch:
    rows: list[Row]
    is_cut: bool


def tabulated(patches: Mapping[str, str], most_rows: int) -> dict[str, Patch]:
    """The patches share `most_rows`, so that one huge file hides no other."""
    share = max(most_rows // max(len(patches), 1), 1)
    tables = {}
    for name, text in patches.items():
        rows = list(itertools.islice(_rows(text), share + 1))
        _mark_changes(rows)
        tables[name] = Patch(rows[:share], len(rows) > share)
    return tables


def _rows(patch: str) -> Iterator[Row]:
    old = new = 0
    in_hunks = False
    for line in patch.removesuffix("\n").split("\n"):
        if hunk := re.match(r"@@ -(\d+)\S* \+(\d+)", line):
            old, new, in_hunks = int(hunk[1]), int(hunk[2]), True
            yield Row("hunk", line)
        elif in_hunks and (kind := _KINDS.get(line[:1])):
            in_old, in_new = kind != "added", kind != "removed"
            yield Row(kind, line[1:].removesuffix("\r"), old if in_old else None, new if in_new else None)
            old, new = old + in_old, new + in_new
        elif not line.startswith(("--- ", "+++ ")):
            yield Row("hunk", line)


def _mark_changes(rows: list[Row]) -> None:
    runs = [list(run) for _, run in itertools.groupby(rows, lambda row: row.kind)]
    for before, after in itertools.pairwise(runs):
        if (before[0].kind, after[0].kind) == ("removed", "added") and len(before) == len(after):
            for pair in zip(before, after, strict=True):
                start = _shared_length(*(row.text for row in pair))
                tail = _shared_length(*(row.text[start:][::-1] for row in pair))
                if pair[0].text[:start].strip() or tail:
                    for row in pair:
                        row.changed = (start, len(row.text) - tail)


def _shared_length(one: str, other: str) -> int:
    return sum(1 for _ in itertools.takewhile(bool, map(operator.eq, one, other)))
