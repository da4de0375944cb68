"""Whether a state accounts for an item that vanished, or for a note."""

from collections.abc import Iterable, Sequence

from stateark_core.language.wording import Statements
from stateark_core.model.state import GUARDED_LISTS, REJECTED, Item, Retired, Unconfirmed, item_key

_QUESTIONS = "open_questions"


class Judge:
    def __init__(self, items: Sequence[Item], texts: Iterable[str], retired: Sequence[Retired]) -> None:
        lines = [line for text in texts for line in text.splitlines()]
        rejections = [(item.text, item.reason) for item in items if item.field == REJECTED]
        # Retiring a decision is one way of acting on a note that rejects it.
        withdrawals = [(each.item, each.reason) for each in retired if each.field != REJECTED]
        self._is_empty = not (items or lines or withdrawals)
        self._keys = set(map(item_key, items))
        self._rejected = Statements(_with_and_without_reason(rejections))
        self._withdrawn = Statements(_with_and_without_reason(withdrawals))
        # An open question about something does not state it.
        self._stated = Statements([*(i.text for i in items if i.field not in (REJECTED, _QUESTIONS)), *lines])
        self._guarded = Statements(i.text for i in items if i.field in GUARDED_LISTS and i.field != REJECTED)
        self._asked = Statements(item.text for item in items if item.field == _QUESTIONS)

    def restates(self, item: Item) -> bool:
        return not self._is_empty and (self._rejected if item.field == REJECTED else self._guarded).restates(item.text)

    def covers(self, item: Unconfirmed) -> bool:
        if self._is_empty or item_key(item) in self._keys:
            return not self._is_empty
        if item.origin != "journal":
            return self.restates(item)
        if item.field == REJECTED:
            ruled_out = any(each.reflects(item.text, rejected=True) for each in (self._rejected, self._withdrawn))
            return ruled_out or self._stated.rule_out(item.text)
        return self._stated.reflects(item.text) or (item.field not in GUARDED_LISTS and self._asked.reflects(item.text))


def _with_and_without_reason(pairs: Iterable[tuple[str, str]]) -> list[str]:
    return [spelling for text, reason in pairs for spelling in (text, f"{text}: {reason}")]
