"""The terms of a text: what two texts must share for search and similarity to take them as related."""

import functools
import operator
import sys

from stateark_core.language.scripts import CYRILLIC, HAN, UNSPACED, regex
from stateark_core.language.stemming import STEMMER_VERSION, stem_of
from stateark_core.model.text import normalized

# Stored terms are good only for the rules that made them. Raise the number with any change to those.
TERMS_VERSION = f"1 {STEMMER_VERSION}"
# English only: in other languages, the weight that rare terms get does this work. Negations are kept.
_STOP_WORDS = frozenset(
    """a about also am an and any are as at be because been being but by can could did do does doing for from had
    has have having he her hers him his how i if in into is it its just me my of on or our ours shall she should
    so some such than that the their theirs them then there these they this those to too very was we were what
    when where which while who whom whose why will with would you your yours""".split()  # noqa: SIM905
)
# Accents, and the vowel signs of Arabic and of India's scripts, which `\w` leaves out.
_MARKS = "\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_ASCII_LETTER = "[A-Za-z0-9]"
_LETTER = rf"(?:[^\W_{UNSPACED}]|[{_MARKS}])"
_CONTRACTION = r"(?i)(?<=[a-z])'(?:s|re|ve|ll|d|m)$"
_INNER_BOUNDARY = r"[-_']+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)"
# Such as CPUs and pdfs, which the stemmer does not take for plurals.
_PLURAL_OF_INITIALS = r"[A-Z]{2,}s|(?i:[b-df-hj-np-tv-xz]{3}s)"
# Anything longer is a hash or an encoded blob, whose parts mean nothing.
_LONGEST_WORD = 64
_TO_HIRAGANA = {code: code - 0x60 for code in range(ord("ァ"), ord("ヶ") + 1)}


def terms(text: str) -> list[str]:
    """The terms of `text`, with repeats. Case, width, accents, inflection and the kind of kana make no difference.

    A compound such as `rate-limit` or `userId` gives its parts and their join. Chinese, Japanese, Korean and Thai
    give each pair of neighbouring characters, and each Chinese character alone. No term holds a space or a quote.
    """
    return terms_of_words(words(text))


def words(text: str) -> list[str]:
    """The words of `text` as they are spelled. A compound is one word, and so is a run of a script without spaces."""
    if text.isascii():
        return regex(_word(_ASCII_LETTER)).findall(text)
    return regex(f"[{UNSPACED}]+|{_word(_LETTER)}").findall(normalized("NFKC", text).replace("’", "'"))


def terms_of_words(spelled: list[str]) -> list[str]:
    return [term for word in spelled for term in (_of_word(word) if len(word) <= _LONGEST_WORD else _of_long(word))]


def is_unspaced(word: str) -> bool:
    return not word.isascii() and regex(f"[{UNSPACED}]").match(word) is not None


def plain(text: str) -> str:
    """`text` without case, width or accents, and with one kind of kana: the form in which to look for a part of it."""
    if text.isascii():
        return text.lower()
    unaccented = regex("[\u0300-\u036f]+").sub("", normalized("NFD", normalized("NFKC", text).casefold()))
    return normalized("NFC", unaccented).translate(_TO_HIRAGANA)


def _word(letter: str) -> str:
    """Letters, joined by hyphens, underscores and apostrophes, or by the point or comma within a number."""
    return rf"{letter}+(?:(?:[-']|_+|(?<=\d)[.,](?=\d)){letter}+)*"


def _of_unspaced(run: str) -> list[str]:
    run = run.translate(_TO_HIRAGANA)
    return [run] if len(run) == 1 else [*map(operator.add, run, run[1:]), *regex(f"[{HAN}]").findall(run)]


def _of_long(word: str) -> list[str]:
    if is_unspaced(word):
        return _of_unspaced(word)
    return [term for part in regex("[-_',]+").split(word) for term in _of_word(part[:_LONGEST_WORD])]


@functools.lru_cache(maxsize=1 << 14)
def _of_word(word: str) -> tuple[str, ...]:
    if is_unspaced(word):
        # Their pairs take much memory, so they share the strings.
        return tuple(map(sys.intern, _of_unspaced(word)))
    if word.lower().endswith("n't"):
        return ("not",)
    parts = [word]
    if not (word.isalpha() and word[1:].islower()):
        parts = regex(_INNER_BOUNDARY).split(regex(_CONTRACTION).sub("", regex(r",(?=\d{3}(?!\d))").sub("", word)))
        parts = [piece for part in parts for piece in part.split(",") if piece]
    if len(parts) > 1 and not all(part[0].isdigit() for part in parts):
        parts.append("".join(parts))
    return tuple(stem for part in parts if part.lower() not in _STOP_WORDS and (stem := _stem(part)))


def _stem(word: str) -> str:
    if word[-1] in "sS" and regex(_PLURAL_OF_INITIALS).fullmatch(word):
        word = word[:-1]
    if not word.isascii() and regex(f"[{CYRILLIC}]").match(word):
        return plain(stem_of(word.casefold(), "russian"))
    return stem_of(plain(word), "english")
