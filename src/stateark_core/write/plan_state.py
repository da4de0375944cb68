"""The state of the next version. Every item ends up current, unconfirmed or retired."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from stateark_core.checks.secrets import mask_secrets
from stateark_core.compare.judge import Judge
from stateark_core.language.placeholders import is_placeholder
from stateark_core.model.journal import JournalEntry, as_unconfirmed, is_routine
from stateark_core.model.savepoint import Finding, Snapshot
from stateark_core.model.state import (
    GUARDED_LISTS,
    LIST_FIELDS,
    REJECTED,
    TEXT_FIELDS,
    Item,
    ItemKey,
    Retired,
    State,
    Unconfirmed,
    all_items,
    is_given,
    item_key,
    list_items,
    list_value,
    text_key,
    with_both_reasons,
)
from stateark_core.model.text import clip, fold, quote
from stateark_core.write.request import Misfit, OtherChats, stays_retired

# An id, alone or in front of the text, as Resume shows it.
_WITH_ID = r"(?s)\s*(?:\[([0-9a-f]{6})\](.*)|([0-9a-f]{6})\s*)"
_SURELY_AN_ID = r"\s*(\[[0-9a-f]{6}\]|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{6})\s*"
_SHOWN_ORIGIN = r"\s*(\([\w' ]{4,40}\))?"


class StatePlan:
    """Call `replace`, `retire`, `add` and `settle`, in that order."""

    def __init__(self, parent: Snapshot, notes: Sequence[JournalEntry], others: OtherChats | None = None) -> None:
        self._parent = parent
        self._is_behind = others is not None
        self._others = others or OtherChats()
        self._notes = [(note, as_unconfirmed(note)) for note in notes]
        self._texts: dict[str, str] = {field: str(getattr(parent.state, field)) for field in TEXT_FIELDS}
        # Only the lists that this save touches are taken apart.
        self._lists: dict[str, dict[ItemKey, Item]] = {}
        self._doubts: dict[ItemKey, Unconfirmed] = {
            item_key(item): item for item in parent.unconfirmed if not is_routine(item)
        }
        self._vanished: dict[ItemKey, Item] = {}
        self._arrived: list[Item] = []
        self._settled: set[ItemKey] = set()
        self._unknown_keys = dict(parent.state.unknown_keys)
        self.retired: list[Retired] = []
        self.misfits: list[Misfit] = []
        self.warnings: list[Finding] = []
        self._added: set[ItemKey] = set()
        self.dropped: list[Item] = []
        self.unreflected: list[JournalEntry] = []

    def replace(self, state: State) -> None:
        self._unknown_keys |= state.unknown_keys
        for field in filter(functools.partial(is_given, state), TEXT_FIELDS):
            self._replace_text(field, getattr(state, field))
        for field in filter(functools.partial(is_given, state), LIST_FIELDS):
            self._replace_list(field, list_items(state, field))

    def _replace_text(self, field: str, text: str) -> None:
        old = self._texts[field]
        if old.strip() and old != text and is_placeholder(text):
            self._report(f"{field} was only {quote(text)}, so it keeps its text. Omit a field that is unchanged.")
            return
        if re.fullmatch(_WITH_ID, text) and self._by_id(text):
            text = next(self._resolved([Item(field, text)])).text
        self._texts[field] = text
        if old.strip() and not text.strip():
            self._vanished[field, text_key(old)] = Item(field, old)

    def _replace_list(self, field: str, items: Sequence[Item]) -> None:
        old_items = self._list(field)
        real = [item for item in items if not old_items or item_key(item) in old_items or not is_placeholder(item.text)]
        if len(real) < len(items):
            self._report(f"{field} had a placeholder for its earlier items, so they were kept. Use add for new ones.")
            self.add(real)
            return
        self._lists[field] = {}
        for item in self._resolved(items):
            key = item_key(item)
            if key not in old_items and self._stays_retired(item):
                continue
            self._insert(old_items[key] if key in old_items and not item.reason else item, key in old_items)
        self._vanished |= {key: item for key, item in old_items.items() if key not in self._lists[field]}

    def retire(self, reasons: Mapping[str, str]) -> None:
        for wanted, reason in reasons.items():
            items = (
                self._by_id(wanted)
                or self._by_text.get(text_key(wanted))
                or self._others_by_text.get(text_key(wanted), [])
            )
            if len({text_key(item.text) for item in items}) != 1:
                self.misfits.append(Misfit(self._no_match(wanted, ambiguous=bool(items)), retire={wanted: reason}))
                continue
            # Rejecting an approach and retiring the decision for it go together, under the same text.
            items = [item for item in items if item.field != REJECTED] or items
            for key, item in {item_key(item): item for item in items}.items():
                if key not in self._settled:
                    self._remove(key)
                    self.retired.append(Retired(item.field, item.text, reason))
                    self._report_if_replaced(item)

    def add(self, items: Iterable[Item]) -> None:
        for item in self._resolved(items):
            if not self._stays_retired(item):
                self._added.add(item_key(item))
                self._insert(item, item_key(item) in self._list(item.field))

    def settled_for_others(self) -> tuple[str, ...]:
        """The ids of the other chats' items that this save retired or confirmed."""
        confirmed = {item_key(item) for item in self._others.items if isinstance(item, Unconfirmed)} & self._added
        return tuple(
            item.id for item in self._others.items if item_key(item) in self._settled or item_key(item) in confirmed
        )

    def _stays_retired(self, item: Item) -> bool:
        if where := self._others.retirements.get(item_key(item)):
            self.warnings.append(stays_retired(item, where))
        return bool(where)

    def _report_if_replaced(self, item: Item) -> None:
        """Retiring the old wording of an item that another chat has reworded leaves the new one standing."""
        key = item_key(item)
        is_gone = self._is_behind and key not in self._others.retirements and item.id not in self._others_by_id
        new = [each for each in self._others.items if each.field == item.field and each.id not in self._own_by_id]
        if is_gone and item in all_items(self._parent.state) and (nearest := _nearest(item.text, new, 0)):
            self._report(
                f"Another chat had already replaced {quote(item.text)}. If it now reads "
                f"[{nearest.id}] {quote(nearest.text)}, retire that too."
            )

    def settle(self, *, keep_notes: bool) -> tuple[State, tuple[Unconfirmed, ...]]:
        """With `keep_notes`, unreflected notes stay in the journal in place of becoming unconfirmed."""
        lists = {field: list_value(field, list(items.values())) for field, items in self._lists.items()}
        fields: dict[str, Any] = {field: tuple(getattr(self._parent.state, field)) for field in LIST_FIELDS}
        fields |= lists | self._texts
        state = State(**fields, unknown_keys=self._unknown_keys)

        new = Judge([item for item in self._arrived if item_key(item) in self._lists[item.field]], (), self.retired)
        now_texts = {(field, text_key(text)) for field, text in self._texts.items()} if self._doubts else set()
        doubts = {key: item for key, item in self._doubts.items() if key not in now_texts and not new.covers(item)}
        for key, item in self._vanished.items():
            if item.field in GUARDED_LISTS + TEXT_FIELDS and not new.restates(item):
                self.dropped.append(item)
                doubts[key] = Unconfirmed(item.field, item.text, item.reason)
        whole = Judge(list(all_items(state)), self._texts.values(), self.retired) if self._notes else new
        for note, item in self._notes:
            if item_key(item) in self._settled or is_routine(item) or whole.covers(item):
                continue
            self.unreflected.append(note)
            if not keep_notes:
                doubts[item_key(item)] = with_both_reasons(doubts.get(item_key(item), item), item)
        self._report_revivals(state)
        return state, tuple(doubts.values())

    def _report_revivals(self, state: State) -> None:
        decided = [item for item in self._arrived if item.field == "decisions"]
        rejected = {text_key(each.approach) for each in state.rejected_approaches} if decided else set()
        for item in decided:
            if text_key(item.text) in rejected:
                self._report(f"{quote(item.text)} is now both a decision and a rejected approach. Retire one by id.")

    def _report(self, message: str) -> None:
        self.warnings.append(Finding("input_problem", mask_secrets(message)))

    def _list(self, field: str) -> dict[ItemKey, Item]:
        if field not in self._lists:
            items = self._lists[field] = {}
            for item in list_items(self._parent.state, field):
                key = item_key(item)
                items[key] = with_both_reasons(items[key], item) if key in items else item
        return self._lists[field]

    def _insert(self, item: Item, was_there: bool) -> None:
        items, key = self._list(item.field), item_key(item)
        items[key] = with_both_reasons(items[key], item) if key in items else item
        self._vanished.pop(key, None)
        self._doubts.pop(key, None)
        if not was_there:
            self._arrived.append(item)

    def _remove(self, key: ItemKey) -> None:
        self._settled.add(key)
        self._doubts.pop(key, None)
        self._vanished.pop(key, None)
        if key[0] in LIST_FIELDS:
            self._list(key[0]).pop(key, None)

    def _resolved(self, items: Iterable[Item]) -> Iterator[Item]:
        """A short id stands for its item, so that confirming one needs no retyping."""
        for item in items:
            known = self._by_id(item.text)
            if len({item_key(each) for each in known}) == 1:
                yield self._in_place_of(known[0], item)
            elif not known and re.fullmatch(_SURELY_AN_ID, item.text):
                self._report(f"No item has the id {item.text.strip()}, so it was not added. Send the item's text.")
            elif item.text.strip():
                yield item
            elif item.reason.strip():
                yield Item(item.field, item.reason)

    def _in_place_of(self, known: Item, sent: Item) -> Item:
        written = sent.text.partition("]")[2]
        as_shown = (text_key(written), text_key(re.sub(_SHOWN_ORIGIN, "", written, count=1)))
        if {"", text_key(known.text), text_key(str(known))}.isdisjoint(as_shown):
            return Item(sent.field, written.strip(), sent.reason)
        if isinstance(known, Unconfirmed):
            self._doubts.pop(item_key(known), None)
            self._settled.add(item_key(known))
        if sent.field == REJECTED:
            return Item(REJECTED, known.text, sent.reason or known.reason)
        return Item(sent.field, str(known))

    def _by_id(self, text: str) -> list[Item]:
        if not (match := re.fullmatch(_WITH_ID, text)):
            return []
        item_id = match[1] or match[3]
        return self._own_by_id.get(item_id) or self._others_by_id.get(item_id, [])

    @functools.cached_property
    def _known(self) -> list[Item]:
        notes = (item for _, item in self._notes)
        return [*self._parent.unconfirmed, *notes, *all_items(self._parent.state)]

    @functools.cached_property
    def _own_by_id(self) -> dict[str, list[Item]]:
        return _grouped((item.id, item) for item in self._known)

    @functools.cached_property
    def _others_by_id(self) -> dict[str, list[Item]]:
        return _grouped((item.id, item) for item in self._others.items)

    @functools.cached_property
    def _by_text(self) -> dict[str, list[Item]]:
        known = [*self._known, *self._arrived, *self._vanished.values()]
        return _grouped((key, item) for item in known for key in {text_key(item.text), text_key(str(item))})

    @functools.cached_property
    def _others_by_text(self) -> dict[str, list[Item]]:
        return _grouped(
            (key, item) for item in self._others.items for key in {text_key(item.text), text_key(str(item))}
        )

    def _no_match(self, wanted: str, *, ambiguous: bool) -> Finding:
        hint = "Several items have that id; give the text." if ambiguous else "No item has that id or text."
        # The hint costs a pass over all items, so only the first few get one.
        if (
            not ambiguous
            and len(self.misfits) < 10
            and (near := _nearest(wanted, [*self._known, *self._others.items], 70))
        ):
            hint += f" The nearest is [{near.id}] {quote(mask_secrets(near.text))}."
        return Finding("input_problem", f"{quote(mask_secrets(wanted))} was not retired. {hint}")


def _nearest(text: str, items: Sequence[Item], least: int) -> Item | None:
    from rapidfuzz import fuzz, process

    texts = [fold(clip(item.text, 200)) for item in items]
    near = process.extractOne(fold(clip(text, 200)), texts, scorer=fuzz.WRatio, score_cutoff=least)
    return items[near[2]] if near else None


def _grouped(pairs: Iterable[tuple[str, Item]]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups
