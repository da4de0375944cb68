"""A project's versions, as a list and as a graph."""

from collections.abc import Sequence

from stateark_core.model.savepoint import VersionInfo
from stateark_core.model.text import clip, count, listing, one_line, short_time
from stateark_core.model.versions import MAIN


def _row(info: VersionInfo) -> str:
    parts = [info.version, short_time(info.created_at)]
    if info.branch != MAIN:
        parts.append(f"[{one_line(info.branch)}]")
    if len(info.parent_versions) > 1:
        parts.append(f"(merges {' and '.join(info.parent_versions)})")
    if info.source_platform:
        parts.append(f"({clip(one_line(info.source_platform), 40)})")
    return " ".join([*parts, one_line(info.title or "")]).rstrip()


def history_text(project: str, versions: Sequence[VersionInfo], unmerged: Sequence[str]) -> str:
    lines = [f"# {one_line(project)}: {count(len(versions), 'savepoint')}, newest first"]
    if unmerged:
        lines.append(f"Unmerged branches: {listing(map(one_line, unmerged))}")
    return "\n".join([*lines, *(f"- {_row(info)}" for info in reversed(versions))]) + "\n"


def history_graph(versions: Sequence[VersionInfo]) -> str:
    """Newest first. Each column draws the line from a version down to one of its parents."""
    lanes: list[str | None] = []
    rows = []
    for info in reversed(versions):
        waiting = [place for place, lane in enumerate(lanes) if lane == info.version]
        own = waiting[0] if waiting else _free_lane(lanes)
        before = list(lanes)
        for place in waiting:
            lanes[place] = None
        lanes[own] = next(iter(info.parent_versions), None)
        turns = {place: "╯" if place == waiting[-1] else "┴" for place in waiting[1:]}
        for parent in info.parent_versions[1:]:
            place = lanes.index(parent) if parent in lanes else _free_lane(lanes, after=own, but=waiting)
            turns[place] = ("┤" if place > own else "├") if lanes[place] else "╮"
            lanes[place] = parent
        rows.append(f"{_lane_drawing(before, own, turns, len(lanes))} {_row(info)}")
        while lanes and lanes[-1] is None:
            lanes.pop()
    return "\n".join(rows) + "\n"


def _free_lane(lanes: list[str | None], after: int = -1, but: Sequence[int] = ()) -> int:
    for place in range(after + 1, len(lanes)):
        if lanes[place] is None and place not in but:
            return place
    lanes.append(None)
    return len(lanes) - 1


def _lane_drawing(lanes: Sequence[str | None], own: int, turns: dict[int, str], width: int) -> str:
    left, right = min([own, *turns]), max([own, *turns])
    cells = []
    for place in range(width):
        passing, crossed = place < len(lanes) and lanes[place] is not None, left < place < right
        straight = ("┼" if crossed else "│") if passing else ("─" if crossed else " ")
        cells.append(("●" if place == own else turns.get(place, straight)) + ("─" if left <= place < right else " "))
    return "".join(cells).rstrip().ljust(width * 2 - 1)
