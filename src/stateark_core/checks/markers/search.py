"""The search for a file's first marker."""

from typing import NamedTuple

from stateark_core.checks.markers.notes import Source, find_notes
from stateark_core.checks.markers.setting import Setting
from stateark_core.checks.markers.verdict import is_marker


class Marker(NamedTuple):
    """A placeholder for left-out content: its 1-based line number, and that line stripped."""

    line: int
    text: str


def find_marker(name: str, text: str) -> Marker | None:
    """Return the first placeholder in `text`. `name`, the file's path, tells prose from code."""
    source = Source(name, text)
    for note in find_notes(source):
        if is_marker(Setting(source, note)):
            return Marker(*source.line_at(note.start))
    return None
