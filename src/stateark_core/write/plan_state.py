"""The state of the next version. Every item ends up current, reworded, unconfirmed or retired."""

import functools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from stateark_core.checks.secrets import mask_secrets
from stateark_core.compare.pairing import pair_up
from stateark_core.language.placeholders import is_placeholder
from stateark_core.language.similarity import term_set
from stateark_core.model.journal import JournalEntry, as_unconfirmed, is_routine
from stateark_core.model.savepoint import Finding, Snapshot
from stateark_core.model.state import (
    GUARDED_LISTS,
    LIST_FIELDS,
    REJECTED,
    RETIRED,
    TEXT_FIELDS,
    Item,
    ItemKey,
    Rejected,
    Retired,
    Reworded,
    State,
    Unconfirmed,
    all_items,
    is_given,
    item_key,
    list_items,
    list_value,
    text_items,
    text_key,
    with_both_reasons,
)
from stateark_core.model.text import listing, quote
from stateark_core.write.item_lookup import SURELY_AN_ID, ItemLookup, id_in, nearest_item, without_shown_date
from stateark_core.write.request import Misfit, OtherChats, stays_retired

_SHOWN_ORIGIN = r"\s*(\([\w' ]{4,40}\))?"


class StatePlan:
    """Call `replace`, `retire`, `reword`, `add` and `settle`, in that order."""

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
        self.added: dict[ItemKey, Item] = {}
        self.reworded: list[Reworded] = []
        # Items that were retired by a part of their text, which the reply spells out.
        self.retired_by_part: list[Item] = []
        self.dropped: list[Item] = []
        self.unreflected: list[JournalEntry] = []

    def replace(self, state: State) -> None:
        self._unknown_keys |= state.unknown_keys
        for field in filter(functools.partial(is_given, state), TEXT_FIELDS):
            self._replace_text(field, getattr(state, field))
        for field in filter(functools.partial(is_given, state), LIST_FIELDS):
            # A model often sends a list again as it is.
            if getattr(state, field) != getattr(self._parent.state, field):
                self._replace_list(field, list_items(state, field))

    def _replace_text(self, field: str, text: str) -> None:
        old = self._texts[field]
        if old.strip() and old != text and is_placeholder(text):
            self._report(f"{field} was only {quote(text)}, so it keeps its text. Omit a field that is unchanged.")
            return
        if self._by_id(text):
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
            exact = self._by_id(wanted) or self._own.by_text(wanted) or self._by_text_elsewhere(wanted)
            # A long text can be retired by the save that empties it.
            exact = exact or ItemLookup(list(self._vanished.values())).by_id(wanted)
            items = exact or self._own.by_part(wanted) or self._others_items.by_part(wanted)
            if len({text_key(item.text) for item in items}) != 1:
                self.misfits.append(Misfit(self._no_match(wanted, items), retire={wanted: reason}))
                continue
            # Rejecting an approach and retiring the decision for it go together, under the same text.
            items = [item for item in items if item.field != REJECTED] or items
            for key, item in {item_key(item): item for item in items}.items():
                if key not in self._settled:
                    self._remove(key)
                    self.retired.append(Retired(item.field, item.text, reason))
                    self.retired_by_part += [] if exact else [item]
                    self._report_if_replaced(item)

    def reword(self, wordings: Mapping[str, Rejected]) -> None:
        for wanted, wording in wordings.items():
            fitting = [item for item in self._own.by_id(wanted) if item.field in LIST_FIELDS]
            old = next((item for item in fitting if item_key(item) in self._list(item.field)), None)
            if old is None or not wording.approach.strip():
                self._report(f"{quote(wanted)} was not reworded. That takes the id of a current item, and a text.")
                continue
            new = Item(old.field, wording.approach, (wording.reason or old.reason) if old.field == REJECTED else "")
            items = (new if key == item_key(old) else item for key, item in self._list(old.field).items())
            self._lists[old.field] = {item_key(item): item for item in items}
            self._doubts.pop(item_key(new), None)
            self.reworded += [Reworded(old.field, old.text, new.text, old.field)] if new.text != old.text else []

    def add(self, items: Iterable[Item]) -> None:
        for item in self._resolved(items):
            if not self._stays_retired(item):
                self.added[item_key(item)] = item
                self._insert(item, item_key(item) in self._list(item.field))

    def settled_for_others(self) -> tuple[str, ...]:
        """The ids of the other chats' items that this save retired or confirmed."""
        confirmed = {item_key(item) for item in self._others.items if isinstance(item, Unconfirmed)} & self.added.keys()
        return tuple(
            item.id for item in self._others.items if item_key(item) in self._settled or item_key(item) in confirmed
        )

    def _stays_retired(self, item: Item) -> bool:
        if where := self._others.retirements.get(item_key(item)):
            self.warnings.append(stays_retired(item, where))
        return bool(where)

    def _report_if_replaced(self, item: Item) -> None:
        """Retiring the old wording of an item that another chat has reworded leaves the new one standing."""
        if not self._is_behind or item_key(item) in self._others.retirements or self._others_items.by_id(item.id):
            return
        new = [each for each in self._others.items if each.field == item.field and not self._own.by_id(each.id)]
        if new and item in all_items(self._parent.state):
            nearest = nearest_item(item.text, new) or new[-1]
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

        vanished = [item for item in self._vanished.values() if item.field in GUARDED_LISTS + TEXT_FIELDS]
        notes = [item for _, item in self._notes if item_key(item) not in self._settled and not is_routine(item)]
        unpaired = self._pair(state, [*vanished, *self._doubts.values(), *notes])
        doubts = {key: item for key, item in self._doubts.items() if item in unpaired}
        self.dropped = [item for item in vanished if item in unpaired]
        doubts |= {item_key(item): Unconfirmed(item.field, item.text, item.reason) for item in self.dropped}
        for note, item in self._notes:
            if item in unpaired and item_key(item) not in self._settled and not is_routine(item):
                self.unreflected.append(note)
                if not keep_notes:
                    doubts[item_key(item)] = with_both_reasons(doubts.get(item_key(item), item), item)
        self._report_revivals(state)
        return state, tuple(doubts.values())

    @property
    def arrived(self) -> list[Item]:
        return [item for item in self._arrived if item_key(item) in self._lists[item.field]]

    @property
    def ended(self) -> list[Item]:
        """Steps and questions that a whole list left out, which is the usual way to say that they are over."""
        return [item for item in self._vanished.values() if item.field not in GUARDED_LISTS + TEXT_FIELDS]

    def _pair(self, state: State, gone: Sequence[Item]) -> set[Item]:
        """Record which of these now stand in other words, and give the rest.

        Only what this save brings can stand in for one: an older item that is like a note may be what it overturns.
        """
        if not gone:
            return set()
        current = [*text_items(state), *all_items(state)]
        present = set(map(item_key, current))
        old = [item for item in dict.fromkeys(gone) if item_key(item) not in present]
        if not old:
            return set()
        lines = [
            Item(field, line.strip())
            for field, text in self._texts.items()
            for line in sorted(set(text.split("\n")) - set(getattr(self._parent.state, field).split("\n")))
        ]
        new = [*self.arrived, *lines, *(Item(RETIRED, each.item) for each in self.retired)]
        arrived = set(map(item_key, new))
        standing = [item for item in all_items(state) if item_key(item) not in arrived]
        pairs = dict(pair_up(old, new, standing))
        # The same terms in the same list, as in "We ship in May" and "Ship in May".
        if leftover := [item for item in old if item not in pairs and item_key(item) not in self._doubts]:
            alike = {(item.field, term_set(item.text)): item for item in standing if term_set(item.text)}
            pairs |= {item: twin for item in leftover if (twin := alike.get((item.field, term_set(item.text))))}
        self.reworded += [Reworded(new.field, was.text, new.text, was.field) for was, new in pairs.items()]
        for was, wording in pairs.items():
            if where := self._others.retirements.get(item_key(was)):
                self._report(
                    f"Another chat retired {quote(was.text)} in {where}. If [{wording.id}] says the same, retire it."
                )
        self._settled.update(item_key(was) for was in pairs if isinstance(was, Unconfirmed))
        return {item for item in old if item not in pairs}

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
        for sent in items:
            item = Item(sent.field, without_shown_date(sent.text), without_shown_date(sent.reason))
            known = self._by_id(item.text)
            if len({item_key(each) for each in known}) == 1:
                yield self._in_place_of(known[0], item)
            elif not known and re.fullmatch(SURELY_AN_ID, item.text):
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
        return (self._own.by_id(text) or self._others_items.by_id(text)) if id_in(text) else []

    def _by_text_elsewhere(self, text: str) -> list[Item]:
        return [item for item in self._arrived if text_key(item.text) == text_key(text)] or self._others_items.by_text(
            text
        )

    @functools.cached_property
    def _own(self) -> ItemLookup:
        notes = (item for _, item in self._notes)
        return ItemLookup([*self._parent.unconfirmed, *notes, *all_items(self._parent.state)])

    @functools.cached_property
    def _others_items(self) -> ItemLookup:
        return ItemLookup(self._others.items)

    def _no_match(self, wanted: str, fitting: Sequence[Item]) -> Finding:
        hint = "No item has that id or text."
        if fitting:
            shown = (f"[{item.id}] {quote(mask_secrets(item.text), 80)}" for item in dict.fromkeys(fitting))
            hint = f"It fits several: {listing(shown, 5)}."
        # The hint costs a pass over all items, so only the first few get one.
        elif len(self.misfits) < 10 and (near := nearest_item(wanted, [*self._own.items, *self._others.items])):
            hint += f" The nearest is [{near.id}] {quote(mask_secrets(near.text))}."
        return Finding("input_problem", f"{quote(mask_secrets(wanted))} was not retired. {hint}")
