"""An inverted index over statements, so that a query is compared with few of them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from stateark_core.model.text import normalized

from .meaning import Claim, Meaning, Term
from .reflecting import holds_point, parts_of, points_of
from .restating import says_the_same
from .roles import WordClass

# Giving up after this many look-alikes can only raise a false alarm.
_MOST_COMPARED = 40
_MOST_SCANNED = 300
_LONGEST_NOTE = 1000  # terms; a whole document is only reflected word for word
_NOWHERE: frozenset[int] = frozenset()


def _plain(text: str) -> str:
    return " ".join(normalized("NFKC", text).casefold().split()).rstrip(".。")


class Statements:
    """The state's current statements. Nothing is analysed until a query needs it."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(dict.fromkeys(texts))

    def restates(self, text: str) -> bool:
        """Whether this old item is still there, perhaps reworded or elaborated."""
        if _plain(text) in self._verbatim:
            return True
        old = Meaning(text)
        readings = [old]
        if old.language == "en":
            # English is also the guess for a terse item in any language: "Daten lokal ablegen".
            readings += [Meaning(text, language) for language in self._index.languages - {"en"}]
        return any(next(self._index.restating(reading), None) is not None for reading in readings)

    def reflects(self, note: str, *, rejected: bool = False) -> bool:
        """Whether the statements take account of a note.

        With `rejected`, the statements are rejected approaches, and polarity is ignored.
        """
        if _plain(note) in self._verbatim:
            return True
        meaning = Meaning(note)
        if len(meaning.terms) > _LONGEST_NOTE:
            return False
        points = points_of(meaning, rejected=rejected)
        return bool(points) and all(self._holds(point, meaning, rejected) for point in points)

    def rule_out(self, note: str) -> bool:
        """Whether a statement denies what a note rejects, however the note puts it: "Redis", "No Redis"."""
        return self._denials.reflects(note, rejected=True)

    @cached_property
    def _denials(self) -> "Statements":
        denied = ([term.word for term in Meaning(text).terms if term.denied] for text in self._texts)
        return Statements(" ".join(words) for words in denied if words)

    def _holds(self, point: list[Term], note: Meaning, rejected: bool) -> bool:
        def is_held(terms: list[Term]) -> bool:
            candidates = self._index.sharing_most(terms)
            return any(holds_point(statement, terms, note, rejected=rejected) for statement in candidates)

        if is_held(point):
            return True
        # One sentence of a note may have become several items.
        parts = parts_of(point)
        return len(parts) > 1 and all(map(is_held, parts))

    @cached_property
    def _verbatim(self) -> frozenset[str]:
        return frozenset(map(_plain, self._texts))

    @cached_property
    def _index(self) -> "_Index":
        return _Index(self._texts)


def near_duplicates(texts: Sequence[str], limit: int) -> list[tuple[int, int]]:
    """Up to `limit` index pairs (older, newer) of which one restates the other."""
    if limit <= 0:
        return []
    pairs: set[tuple[int, int]] = set()
    for pair in _duplicate_pairs(texts):
        pairs.add(pair)
        if len(pairs) == limit:
            break
    return sorted(pairs)


def _duplicate_pairs(texts: Sequence[str]) -> Iterator[tuple[int, int]]:
    first_seen: dict[str, int] = {}
    for at, text in enumerate(texts):
        if (first := first_seen.setdefault(_plain(text), at)) != at:
            yield first, at
    distinct = list(first_seen.values())
    index = _Index(texts[at] for at in distinct)
    for own, meaning in enumerate(index.meanings):
        for other in index.restating(meaning, most_scanned=_MOST_SCANNED):
            if other != own:
                yield distinct[min(own, other)], distinct[max(own, other)]


class _Index:
    def __init__(self, texts: Iterable[str]) -> None:
        self.meanings = [Meaning(text) for text in texts]
        self.languages = {meaning.language for meaning in self.meanings}
        self._by_claim: dict[Claim, set[int]] = {}
        for at, meaning in enumerate(self.meanings):
            for claim in meaning.positions:
                self._by_claim.setdefault(claim, set()).add(at)

    @cached_property
    def _by_word(self) -> dict[str, set[int]]:
        by_word: dict[str, set[int]] = {}
        for (word, _), statements in self._by_claim.items():
            by_word[word] = by_word[word] | statements if word in by_word else statements
        return by_word

    def restating(self, old: Meaning, most_scanned: int | None = None) -> Iterator[int]:
        postings = sorted((self._by_claim.get(claim, _NOWHERE) for claim in old.positions), key=len)
        if not postings:
            return
        candidates = set(islice(postings[0], most_scanned)).intersection(*postings[1:])
        for at in islice(candidates, _MOST_COMPARED):
            if (new := self.meanings[at]) is old or says_the_same(old, new):
                yield at

    def sharing_most(self, terms: list[Term]) -> Iterator[Meaning]:
        """The statements that have all the names among `terms`, and the most of its rarer words."""
        names = {term.word for term in terms if term.role is WordClass.NAME}
        required = sorted((self._by_word.get(word, _NOWHERE) for word in names), key=len)
        words = dict.fromkeys(term.word for term in terms)
        postings = sorted((self._by_word[word] for word in words if word in self._by_word), key=len)
        if not postings:
            return
        complete = postings[0].intersection(*postings[1:], *required)
        yield from (self.meanings[at] for at in islice(complete, _MOST_COMPARED))
        pool = {at for posting in required[:1] or postings[:4] for at in islice(posting, _MOST_SCANNED)}
        shared = Counter(at for posting in postings for at in pool & posting)
        yield from (self.meanings[at] for at, _ in shared.most_common(_MOST_COMPARED // 4))
