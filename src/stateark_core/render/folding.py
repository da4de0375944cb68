"""Fitting a document of sections into a budget.

Each section gets a share of the budget by its weight, and what it does not need goes to the
others. A list then keeps its newest items, and a text its beginning.
"""

import operator
from collections.abc import Callable, Sequence

from attrs import evolve, frozen

from stateark_core.model.text import byte_length, head_bytes

LEADING, NORMAL, MINOR = 6, 2, 1
_CUT = " […]"
# A share below this would show a heading and little else.
_SMALLEST_BODY = 24
_A_FEW_LINES_BYTES = 400


@frozen
class Section:
    """A heading over `items`, oldest first, or over one `text`."""

    title: str
    items: Sequence[str] = ()
    text: str = ""
    weight: int = NORMAL
    noun: str = ""
    # The items are in order of importance, so the first ones are kept.
    ranked: bool = False
    # Stands under the title, in brackets.
    aside: str = ""

    @property
    def heading(self) -> str:
        return f"\n## {self.title}\n({self.aside})\n" if self.aside else f"\n## {self.title}\n"

    def __str__(self) -> str:
        return self.heading + (self.text + "\n" if self.text else "".join(map(bullet, self.items)))


@frozen
class Folded:
    """`rest` holds, for each section that was cut, all that is not shown whole."""

    text: str
    rest: Sequence[Section]
    whole_bytes: int


def bullet(item: str) -> str:
    # Indented, an item's own lines cannot pass for headings or for other items.
    return "- " + item.replace("\n", "\n  ") + "\n"


def fit_to_budget(
    header: str,
    sections: Sequence[Section],
    budget: int,
    where_is_rest: Callable[[Sequence[Section]], str],
    capped: str | None = None,
) -> Folded:
    """The section with the title `capped` takes a fifth of the page at most, unless all of it is only a few lines."""
    sections = [section for section in sections if section.items or section.text]
    bodies = list(map(str, sections))
    sizes = list(map(byte_length, bodies))
    whole_bytes = byte_length(header) + sum(sizes)
    caps = [
        _cap(size, whole_bytes, budget) if s.title == capped else budget
        for s, size in zip(sections, sizes, strict=True)
    ]
    if whole_bytes <= budget and all(map(operator.le, sizes, caps)):
        return Folded(header + "".join(bodies), [], whole_bytes)

    header = _shortened(header, budget // 3)
    footer_room = min(190 + 45 * len(sections), budget // 3)
    shares = _shares(
        list(map(min, sizes, caps)),
        [section.weight for section in sections],
        budget - byte_length(header) - footer_room,
    )
    shown, rest, spare = [], [], 0
    for section, body, size, share, cap in zip(sections, bodies, sizes, shares, caps, strict=True):
        part = body
        if size > min(share + spare, cap):
            head, left_out = _cut(section, min(share + spare, cap))
            part = str(head) if head else ""
            rest.append(left_out)
        shown.append(part)
        spare += share - byte_length(part)
    return Folded(header + "".join(shown) + _footer(rest, where_is_rest(rest), footer_room), rest, whole_bytes)


def _cap(size: int, whole_bytes: int, budget: int) -> int:
    if size <= min(_A_FEW_LINES_BYTES, budget // 5):
        return size
    # A page that is folded ends somewhat short of its budget.
    return min((whole_bytes - size) // 4, budget // 6)


def _shortened(header: str, room: int) -> str:
    """The first two lines matter most, so a long first one must not crowd out the second."""
    if byte_length(header) <= room:
        return header
    first, _, rest = header.partition("\n")
    return head_bytes(f"{head_bytes(first, room * 2 // 3)}\n{rest}", room - 1).rstrip("\n") + "\n"


def _shares(sizes: Sequence[int], weights: Sequence[int], room: int) -> list[int]:
    shares, open_weight = [0] * len(sizes), sum(weights)
    for place in sorted(range(len(sizes)), key=lambda place: sizes[place] / weights[place]):
        shares[place] = min(sizes[place], room * weights[place] // open_weight)
        room, open_weight = room - shares[place], open_weight - weights[place]
    return shares


def _cut(section: Section, share: int) -> tuple[Section | None, Section]:
    room = share - byte_length(section.heading)
    if room < _SMALLEST_BODY:
        return None, section
    if section.text:
        head = head_bytes(section.text, room - byte_length(_CUT) - 1)
        head = head[: head.rfind("\n", len(head) // 2) + 1] or head
        return evolve(section, text=head + _CUT), evolve(section, text=section.text[len(head) :])
    if section.ranked:
        head_section, rest = _cut(evolve(section, items=section.items[::-1], ranked=False), share)
        return head_section and evolve(head_section, items=head_section.items[::-1]), rest
    first_shown = len(section.items)
    while first_shown and (size := byte_length(bullet(section.items[first_shown - 1]))) <= room:
        first_shown, room = first_shown - 1, room - size
    start_of_newest = head_bytes(section.items[-1].replace("\n", " "), room - byte_length(_CUT) - 3) + _CUT
    shown = section.items[first_shown:] or [start_of_newest]
    return evolve(section, items=shown), evolve(section, items=section.items[:first_shown])


def _footer(rest: Sequence[Section], where: str, room: int) -> str:
    if not rest:
        return ""
    parts = ", ".join(
        f"{len(section.items):,} {section.noun or section.title.lower()}"
        if section.items
        else f"the rest of {section.title.lower()}"
        for section in rest
    )
    footer = f"\nLeft out to fit, oldest first: {parts}. {where}\n"
    return footer if byte_length(footer) <= room else f"\nParts of {len(rest)} sections are left out. {where}\n"
