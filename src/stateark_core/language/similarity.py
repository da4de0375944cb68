"""How much two short texts have in common. It finds candidates; whether they agree is for a reader to judge."""

import functools
import heapq
import itertools
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stateark_core.language.terms import terms

# An item's start says what it is about, and a term that this many items have tells none of them apart.
_COMPARED_CHARS = 1000
_MOST_SHARERS = 200


class Match(NamedTuple):
    """`score` runs from 0 to 1. `place` is the text's position, and `shared` the number of terms in common."""

    score: float
    place: int
    shared: int = 0


@functools.lru_cache(maxsize=4096)
def term_set(text: str) -> frozenset[str]:
    return frozenset(terms(text[:_COMPARED_CHARS]))


class Similarity:
    """The cosine of a `wanted` text's terms with those of each of `texts`, weighted by their rarity among both."""

    def __init__(self, texts: Sequence[str], wanted: Sequence[str] | None = None) -> None:
        """Without `wanted`, the texts are compared with each other."""
        self._sets = list(map(term_set, texts))
        others = list(map(term_set, wanted or ()))
        self._sharers = Counter(itertools.chain(*self._sets, *others))
        count = len(self._sets) + len(others)
        self._weights = {each: math.log(1 + (count + 1) / (each + 0.5)) ** 2 for each in set(self._sharers.values())}
        self._lengths: dict[int, float] = {}
        self._places: dict[str, list[int]] = {}
        # A save asks about a few items among hundreds, so only their terms are listed.
        asked = frozenset(self._sharers) if wanted is None else frozenset().union(*others)
        for place, each in enumerate(self._sets):
            for term in each & asked:
                self._places.setdefault(term, []).append(place)

    def nearest(self, text: str, most: int) -> list[Match]:
        """Those of `texts` that share a term with the wanted `text`, the nearest first and, of equals, the latest."""
        wanted = sorted(term_set(text))
        sums: dict[int, float] = {}
        for term in wanted:
            if len(places := self._places.get(term, ())) <= _MOST_SHARERS:
                weight = self._weights[self._sharers[term]]
                for place in places:
                    sums[place] = sums.get(place, 0) + weight
        length = self._length(wanted)
        scores = ((total / length / self._length_of(place), place) for place, total in sums.items())
        best = heapq.nlargest(most, scores)
        return [Match(score, place, len(self._sets[place].intersection(wanted))) for score, place in best]

    def _length(self, some: Iterable[str]) -> float:
        return math.sqrt(math.fsum(map(self._weights.__getitem__, map(self._sharers.__getitem__, some))))

    def _length_of(self, place: int) -> float:
        if place not in self._lengths:
            self._lengths[place] = self._length(self._sets[place])
        return self._lengths[place]
