"""The search for a file's first marker."""

from typing import NamedTuple

from stateark_core.language.markers.comments import Source, find_comments
from stateark_core.language.markers.surroundings import Surroundings
from stateark_core.language.markers.verdict import is_marker


class Marker(NamedTuple):
    """A placeholder for left-out content: its 1-based line number, and that line stripped."""

    line: int
    text: str


def find_marker(name: str, text: str) -> Marker | None:
    """Return the first placeholder in `text`. `name`, the file's path, tells prose from code."""
    source = Source(name, text)
    for comment in find_comments(source):
        if is_marker(Surroundings(source, comment)):
            return Marker(*source.line_at(comment.start))
    return None
