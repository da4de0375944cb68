"""Exact replacements in a text, all or none."""

from collections.abc import Sequence

from stateark_core.compare.lines import line_ending
from stateark_core.model.artifacts import Edit
from stateark_core.model.text import clip, listing, quote

_LINE_CHARS = 200
_MOST_PLACES = 5


class EditError(Exception):
    """An edit does not fit. The message says why, and shows the nearest lines."""


def apply_edits(text: str, edits: Sequence[Edit]) -> str:
    for number, edit in enumerate(edits, 1):
        which = f"edit {number}: " if len(edits) > 1 else ""
        old, new = _with_file_line_endings(text, edit.old, edit.new)
        if not old and text:
            raise EditError(f"{which}old is empty. Give the text to replace.")
        places = _places(text, old)
        if not places:
            raise EditError(f"{which}old does not occur. {_nearest_lines(text, old)}")
        if len(places) > 1:
            lines = listing(dict.fromkeys(str(text.count("\n", 0, place) + 1) for place in places))
            raise EditError(f"{which}old occurs several times (line {lines}). Add neighbouring text to it.")
        text = text[: places[0]] + new + text[places[0] + len(old) :]
    return text


def _with_file_line_endings(text: str, old: str, new: str) -> tuple[str, str]:
    """Models write a bare line feed even when every line of the file ends in CRLF."""
    if "\r" in old + new:
        return old, new
    if line_ending(text) == "\r\n":
        return old.replace("\n", "\r\n"), new.replace("\n", "\r\n")
    return old, new


def _places(text: str, old: str) -> list[int]:
    """The first few occurrences, overlapping ones included."""
    places = [text.find(old)]
    while places[-1] >= 0 and len(places) <= _MOST_PLACES:
        places.append(text.find(old, places[-1] + 1))
    return [place for place in places if place >= 0]


def _nearest_lines(text: str, old: str) -> str:
    from rapidfuzz import fuzz, process

    lines = [line.rstrip("\r")[:_LINE_CHARS] for line in text.split("\n")]
    wanted = [line.rstrip("\r")[:_LINE_CHARS] for line in old.split("\n", 200)[:200] if line.strip()] or [old]
    present = set(lines)
    # The line that the file lacks is the one to correct.
    probe = next((line for line in wanted if line not in present), wanted[0])
    nearest = process.extract(probe, lines, scorer=fuzz.ratio, limit=3, score_cutoff=30)
    shown = [
        f"{place + 1}: {clip(line, _LINE_CHARS - 1)}" for line, score, place in nearest if score >= nearest[0][1] - 15
    ]
    return "Nearest lines:\n" + "\n".join(shown) if shown else f"No line is near {quote(probe, 60)}."
