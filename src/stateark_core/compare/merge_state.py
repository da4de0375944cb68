"""Three-way merge of states. It cannot conflict: what does not fit stays in sight as unconfirmed."""

from collections.abc import Collection, Sequence
from typing import Any

from attrs import evolve

from stateark_core.compare.merge_text import merge_text
from stateark_core.model.savepoint import Snapshot
from stateark_core.model.state import (
    LIST_FIELDS,
    TEXT_FIELDS,
    AnyItem,
    State,
    Unconfirmed,
    all_items,
    item_key,
    list_items,
    list_value,
    text_key,
    with_both_reasons,
)


def merge_states(base: Snapshot, older: Snapshot, newer: Snapshot) -> tuple[State, tuple[Unconfirmed, ...]]:
    fields: dict[str, Any] = {}
    displaced = []
    for field in TEXT_FIELDS:
        was, old, new = (getattr(side.state, field) for side in (base, older, newer))
        merged = merge_text(was, old, new)
        fields[field] = new if merged.conflicts else merged.text
        if merged.conflicts and old.strip():
            displaced.append(Unconfirmed(field, str(old), origin="other_chat"))
    for field in LIST_FIELDS:
        items = merge_items(*(list_items(side.state, field) for side in (base, older, newer)))
        fields[field] = list_value(field, items)
    state = State(**fields, unknown_keys={**older.state.unknown_keys, **newer.state.unknown_keys})

    current = {item_key(item) for item in all_items(state)} | {(f, text_key(fields[f])) for f in TEXT_FIELDS}
    doubtful = [
        *merge_items(base.unconfirmed, _still_news(older, newer, base), _still_news(newer, older, base)),
        *displaced,
    ]
    return state, tuple({item_key(item): item for item in doubtful if item_key(item) not in current}.values())


def without_items(snapshot: Snapshot, ids: Collection[str]) -> Snapshot:
    if not ids:
        return snapshot
    lists: dict[str, Any] = {
        field: list_value(field, [item for item in list_items(snapshot.state, field) if item.id not in ids])
        for field in LIST_FIELDS
    }
    unconfirmed = tuple(item for item in snapshot.unconfirmed if item.id not in ids)
    return evolve(snapshot, state=evolve(snapshot.state, **lists), unconfirmed=unconfirmed)


def _still_news(side: Snapshot, other: Snapshot, base: Snapshot) -> tuple[Unconfirmed, ...]:
    """A displaced text is no longer worth showing once its own author has replaced it."""
    replaced = {
        (field, getattr(base.state, field))
        for field in TEXT_FIELDS
        if getattr(other.state, field) != getattr(base.state, field)
    }
    return tuple(
        item for item in side.unconfirmed if item.origin != "other_chat" or (item.field, item.text) not in replaced
    )


def merge_items(base: Sequence[AnyItem], older: Sequence[AnyItem], newer: Sequence[AnyItem]) -> list[AnyItem]:
    """Both sides' additions and removals. An item that one side changed outlives the other's removal."""
    if list(base) in (list(older), list(newer)):
        return list(newer if list(older) == list(base) else older)
    was, old, new = ({item_key(item): item for item in side} for side in (base, older, newer))
    merged = []
    for key in old | new:
        changed = [side[key] for side in (old, new) if key in side and side[key] != was.get(key)]
        if changed:
            merged.append(with_both_reasons(changed[0], changed[-1]))
        elif key in old and key in new:
            merged.append(old[key])
    return merged
