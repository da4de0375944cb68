"""How much two short texts have in common. It finds candidates; whether they agree is for a reader to judge."""

import functools
import heapq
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
    """The cosine of two texts' terms, each weighted by its rarity among `texts` and `others`."""

    def __init__(self, texts: Sequence[str], others: Iterable[str] = ()) -> None:
        sets = list(map(term_set, texts))
        everything = [*sets, *map(term_set, others)]
        self._count = len(everything)
        self._sharers = Counter(term for each in everything for term in each)
        self._weights: dict[str, float] = {}
        self._sets = sets
        self._lengths: dict[int, float] = {}
        self._places: dict[str, list[int]] = {}
        for place, each in enumerate(sets):
            for term in each:
                self._places.setdefault(term, []).append(place)

    def nearest(self, text: str, most: int) -> list[Match]:
        """Those of `texts` that share a term with `text`, the nearest first and, among equals, the latest."""
        wanted = sorted(term_set(text))
        sums: dict[int, float] = {}
        for term in wanted:
            if len(places := self._places.get(term, ())) <= _MOST_SHARERS:
                for place in places:
                    sums[place] = sums.get(place, 0) + self._weight(term)
        length = self._length(wanted)
        scores = ((total / length / self._length_of(place), place) for place, total in sums.items())
        best = heapq.nlargest(most, scores)
        return [Match(score, place, len(self._sets[place].intersection(wanted))) for score, place in best]

    def _weight(self, term: str) -> float:
        if term not in self._weights:
            self._weights[term] = math.log(1 + (self._count + 1) / (self._sharers[term] + 0.5)) ** 2
        return self._weights[term]

    def _length(self, some: Iterable[str]) -> float:
        return math.sqrt(math.fsum(map(self._weight, some)))

    def _length_of(self, place: int) -> float:
        if place not in self._lengths:
            self._lengths[place] = self._length(self._sets[place])
        return self._lengths[place]
