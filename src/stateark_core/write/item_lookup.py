"""Finding the item that a call means: by its id, its text, or a part of its text."""

import functools
import re
from collections.abc import Iterable, Sequence

from stateark_core.language.scripts import UNSPACED, regex
from stateark_core.language.similarity import Similarity
from stateark_core.model.state import Item, Unconfirmed, text_key
from stateark_core.model.text import clip, fold

# An id, alone or in front of the text, as Resume shows it.
WITH_ID = r"(?s)\s*(?:\[([0-9a-f]{6})\](.*)|([0-9a-f]{6})\s*)"
SURELY_AN_ID = r"\s*(\[[0-9a-f]{6}\]|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{6})\s*"
_SHOWN_DATE = r" \((?:\d{4}-\d\d-\d\d|undated) v\d+\.\d+(?:, unchanged for [\d,]+ saves)?(?:; .* disk)?\)$"
_SHORTEST_PART = 2


def id_in(text: str) -> str | None:
    return match[1] or match[3] if (match := re.fullmatch(WITH_ID, text)) else None


def without_shown_date(text: str) -> str:
    """A model may copy an item from Resume with the date that follows it there."""
    return re.sub(_SHOWN_DATE, "", text) if text.endswith(")") else text


class ItemLookup:
    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items

    def by_id(self, text: str) -> list[Item]:
        return self._by_id.get(item_id, []) if (item_id := id_in(text)) else []

    def by_text(self, text: str) -> list[Item]:
        return self._by_text.get(text_key(without_shown_date(text)), [])

    def by_part(self, text: str) -> list[Item]:
        """The items that hold these very words. Current ones go before notes and other unconfirmed ones."""
        part = text_key(text)
        if len(part) < _SHORTEST_PART or re.fullmatch(SURELY_AN_ID, text):
            return []
        holders = [item for key, items in self._by_text.items() if holds_words(key, part) for item in items]
        return [item for item in holders if not isinstance(item, Unconfirmed)] or holders

    @functools.cached_property
    def _by_id(self) -> dict[str, list[Item]]:
        return _grouped((item.id, item) for item in self.items)

    @functools.cached_property
    def _by_text(self) -> dict[str, list[Item]]:
        return _grouped((key, item) for item in self.items for key in {text_key(item.text), text_key(str(item))})


def holds_words(text: str, words: str) -> bool:
    """Whether `words` stand in `text`, and not as a piece of a longer word: "SQL" is not in "SQLite"."""
    if words not in text:
        return False
    letter = rf"[^\W{UNSPACED}]"
    edges = [
        f"(?<!{letter})" * bool(regex(letter).match(words[0])),
        f"(?!{letter})" * bool(regex(letter).match(words[-1])),
    ]
    return re.search(re.escape(words).join(edges), text) is not None


def nearest_item(text: str, items: Sequence[Item]) -> Item | None:
    """For a hint: by the terms that they share, a current item first, or failing that by spelling."""
    from rapidfuzz import fuzz, process

    matches = Similarity([item.text for item in items], [text]).nearest(text, 5)
    current = [m for m in matches if not isinstance(items[m.place], Unconfirmed) and m.score * 2 >= matches[0].score]
    if matches:
        return items[(current or matches)[0].place]
    spellings = [fold(clip(item.text, 200)) for item in items]
    near = process.extractOne(fold(clip(text, 200)), spellings, scorer=fuzz.WRatio, score_cutoff=70)
    return items[near[2]] if near else None


def _grouped(pairs: Iterable[tuple[str, Item]]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups
