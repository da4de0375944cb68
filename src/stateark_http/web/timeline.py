"""The geometry of a project's two drawings: its branches, and its state's size."""

import functools
from collections.abc import Mapping, Sequence

from attrs import frozen

from stateark_core import StateArkError, Store, VersionInfo
from stateark_http.logs import suppress_and_log

# The height of `.timeline li` in the style sheet.
_ROW, _LANE = 60, 18
_COLOURS, _MOST_LANES = 4, 8
_PLOT_WIDTH, _PLOT_HEIGHT, _WIDEST_BAR, _MOST_BARS = 280, 110, 48, 20
_REMEMBERED_SIZES = 4096


@frozen
class Node:
    x: int
    y: int
    colour: int


@frozen
class Graph:
    """`edges` pairs an SVG path with its colour. `top` is where this page starts in the whole drawing."""

    nodes: list[Node]
    edges: list[tuple[str, int]]
    top: int
    width: int
    height: int


def branch_graph(newest_first: Sequence[VersionInfo], shown: range) -> Graph:
    rows = {info.version: row for row, info in enumerate(newest_first)}
    parentage = [
        (row, rows[parent], is_merge > 0)
        for row, info in enumerate(newest_first)
        for is_merge, parent in enumerate(info.parent_versions)
        if parent in rows
    ]
    lanes = _lanes(newest_first, parentage)
    nodes = [
        Node(_LANE // 2 + lane * _LANE, _ROW // 2 + row * _ROW, lane and 1 + (lane - 1) % (_COLOURS - 1))
        for row, lane in enumerate(lanes[info.branch] for info in newest_first)
    ]
    visible = [pair for pair in parentage if pair[0] < shown.stop and pair[1] >= shown.start]
    drawn = [nodes[row] for row in (*shown, *(end for pair in visible for end in pair[:2]))]
    return Graph(
        nodes=nodes[shown.start : shown.stop],
        edges=[_edge(nodes[child], nodes[parent], is_merge) for child, parent, is_merge in visible],
        top=shown.start * _ROW,
        width=max((node.x for node in drawn), default=0) + _LANE // 2,
        height=len(shown) * _ROW,
    )


def _lanes(newest_first: Sequence[VersionInfo], parentage: list[tuple[int, int, bool]]) -> dict[str, int]:
    """Main keeps the first lane. Branches share another when one ends before the next begins."""
    rows_of: dict[str, list[int]] = {}
    for row, info in enumerate(newest_first):
        rows_of.setdefault(info.branch, []).append(row)
    for child, parent, is_merge in parentage:
        rows_of[newest_first[parent if is_merge else child].branch] += [child, parent]
    lanes, taken_until = {"main": 0}, dict[int, int]()
    for branch, rows in sorted(rows_of.items(), key=lambda each: min(each[1])):
        if branch not in lanes:
            free = (lane for lane in range(1, _MOST_LANES) if taken_until.get(lane, 0) <= min(rows))
            lanes[branch] = lane = next(free, _MOST_LANES)
            taken_until[lane] = max(rows)
    return lanes


def _edge(child: Node, parent: Node, is_merge: bool) -> tuple[str, int]:
    """A merge bends just below the child, a fork just above the parent; the rest runs in the branch's lane."""
    start = child.y if is_merge else parent.y - _ROW
    middle, end = start + _ROW // 2, start + _ROW
    bend = f"C{child.x} {middle} {parent.x} {middle} {parent.x} {end}"
    return f"M{child.x} {child.y}V{start}{bend}V{parent.y}", (parent if is_merge else child).colour


@frozen
class Bar:
    version: str
    size: int
    x: float
    width: float
    height: float


@frozen
class Plot:
    bars: list[Bar]
    budget: int
    budget_height: float
    width: int = _PLOT_WIDTH
    height: int = _PLOT_HEIGHT


class StateSizes:
    """Measuring a version means rendering it. An older one is measured once, since it hardly changes."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._remembered = functools.lru_cache(_REMEMBERED_SIZES)(self._measured)

    def of(self, slug: str, oldest_first: Sequence[VersionInfo]) -> dict[str, int]:
        sizes = {}
        for info in oldest_first[-_MOST_BARS:]:
            measure = self._measured if info is oldest_first[-1] else self._remembered
            # A damaged version gets no bar. Its own page says what is wrong.
            with suppress_and_log(StateArkError):
                sizes[info.version] = measure(slug, info)
        return sizes

    def _measured(self, slug: str, info: VersionInfo) -> int:
        return self._store.project(slug).resume(info.version, drift=False).whole_bytes


def size_plot(sizes: Mapping[str, int], budget: int) -> Plot | None:
    if not sizes:
        return None
    scale = _PLOT_HEIGHT / max(budget, *sizes.values())
    step = min(_PLOT_WIDTH / len(sizes), _WIDEST_BAR)
    bars = [
        Bar(version, size, round(number * step, 1), round(step * 0.75, 1), round(max(size * scale, 1.5), 1))
        for number, (version, size) in enumerate(sizes.items())
    ]
    return Plot(bars, budget, round(budget * scale, 1))
