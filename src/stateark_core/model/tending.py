"""What keeps a state true over time. Each version carries it under `tending` in its meta.json, with no words in it."""

import functools
import itertools
from collections.abc import Mapping
from typing import NamedTuple

from attrs import frozen


class Origin(NamedTuple):
    """The day on which a statement came in, and the start of the id of the version that brought it."""

    date: str
    version_id: str


@frozen(kw_only=True)
class Tending:
    # A line for each origin: its date, its version, and the long ids of the statements that are from it.
    origins: tuple[str, ...] = ()
    # The start of the id of the last version that answered a review.
    last_review: str | None = None
    saves_since_a_step_ended: int = 0
    # Since the last review, the saves that brought items or files. One that only answers a reply does not count.
    saves_with_news: int = 0
    # The ids of warnings that the user or a chat has dismissed.
    dismissed: tuple[str, ...] = ()


@frozen(kw_only=True)
class ProjectOptions:
    """They belong to the project, not to a branch. Of two machines' options, those that were set later stand."""

    aliases: tuple[str, ...] = ()
    applies_everywhere: bool = False
    set_at: str = ""


@functools.lru_cache(maxsize=4096)
def short_id(version_id: str) -> str:
    """Enough of a version's id to tell it from the others of its project."""
    return "".join(version_id.split())[:12] or "-"


def later_options(*options: ProjectOptions | None) -> ProjectOptions | None:
    return max(filter(None, options), key=lambda each: each.set_at, default=None)


def decode_origins(tending: Tending) -> dict[str, Origin]:
    return dict(itertools.chain.from_iterable(map(_decode_line, tending.origins)))


# A version repeats nearly all of its parent's lines.
@functools.lru_cache(maxsize=4096)
def _decode_line(line: str) -> tuple[tuple[str, Origin], ...]:
    words = line.split()
    return tuple((item, Origin(*words[:2])) for item in words[2:])


def encode_origins(origins: Mapping[str, Origin]) -> tuple[str, ...]:
    grouped: dict[Origin, list[str]] = {}
    for item, origin in origins.items():
        grouped.setdefault(origin, []).append(item)
    return tuple(" ".join([*origin, *items]) for origin, items in grouped.items())
