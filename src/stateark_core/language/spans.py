"""Where a query's words stand in a text, by the rules that search itself follows."""

from collections.abc import Iterator

from stateark_core.language.scripts import UNSPACED, regex
from stateark_core.language.terms import is_unspaced, plain, terms, words

_PIECE = rf"[{UNSPACED}]+|(?:[^\W_{UNSPACED}]|[\u0300-\u036f])+"
_SHORTEST_PART = 3


def find_words(query: str, text: str) -> list[tuple[int, int]]:
    """The start and end of each stretch of `text` that has a word of `query`, in order, for marking a hit.

    As in a search, case, width, accents, inflection and the kind of kana make no difference.
    """
    wanted = set(terms(query))
    parts = [plain(word) for word in words(query) if len(word) >= _SHORTEST_PART and terms(word)]
    singles = {plain(word) for word in words(query) if len(word) == 1}
    spans: list[tuple[int, int]] = []
    for piece in regex(_PIECE).finditer(text):
        word = piece[0]
        if is_unspaced(word):
            found = list(_within_run(word, wanted, singles)) or _single_characters(word, wanted)
        else:
            fits = not wanted.isdisjoint(terms(word)) or any(map(plain(word).__contains__, parts))
            found = [(0, len(word))] if fits else []
        for start, end in ((piece.start() + a, piece.start() + b) for a, b in found):
            spans.append((spans.pop()[0] if spans and start <= spans[-1][1] else start, end))
    return spans


def _within_run(run: str, wanted: set[str], singles: set[str]) -> Iterator[tuple[int, int]]:
    for start in range(len(run)):
        if len(pair := plain(run[start : start + 2])) == 2 and pair in wanted:
            yield start, start + 2
        elif plain(run[start]) in singles:
            yield start, start + 1


def _single_characters(run: str, wanted: set[str]) -> list[tuple[int, int]]:
    """A Chinese character is a term by itself too, and may be all that a hit has."""
    return [(start, start + 1) for start, character in enumerate(run) if character in wanted]
