"""What a save added beside something that it may have been meant to replace.

Both may well be wanted, so these are lines of one reply and not warnings that the version keeps.
"""

import re
from collections.abc import Iterator, Sequence

from stateark_core.model.savepoint import Savepoint, Snapshot
from stateark_core.model.state import GUARDED_LISTS, Item, list_items, text_key
from stateark_core.model.text import quote

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


def look_alikes(before: Snapshot, saved: Savepoint) -> Iterator[str]:
    for field in GUARDED_LISTS:
        if getattr(before.state, field) and getattr(before.state, field) != getattr(saved.state, field):
            yield from _changed_numbers(list_items(before.state, field), list_items(saved.state, field))
    yield from _bare_names(before, saved)


def _changed_numbers(before: Sequence[Item], after: Sequence[Item]) -> Iterator[str]:
    known = {item.text for item in before}
    if not any(_NUMBER.search(item.text) for item in after if item.text not in known):
        return
    by_wording: dict[str, list[Item]] = {}
    for item in after:
        by_wording.setdefault(_NUMBER.sub("0", text_key(item.text)), []).append(item)
    for items in by_wording.values():
        old = [item for item in items if item.text in known]
        # Three or more are a series, such as the ports to open.
        if len(items) == 2 and len(old) == 1:
            advice = f"If it replaces that, retire [{old[0].id}]."
            yield f"A new item differs only by a number from {quote(old[0].text)}. {advice}"


def _bare_names(before: Snapshot, saved: Savepoint) -> Iterator[str]:
    new = {entry.name for entry in saved.files if "/" not in entry.name and entry.name not in before.files}
    namesakes: dict[str, list[str]] = {}
    for entry in saved.files if new else ():
        if (bare := entry.name.rpartition("/")[2]) in new and entry.carried_forward_from:
            namesakes.setdefault(bare, []).append(entry.name)
    for bare, names in namesakes.items():
        if len(names) == 1:
            yield f"{bare} is new, and {names[0]} is unchanged. If you meant that file, send it by its whole path."
