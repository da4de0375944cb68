"""Light stemming: enough for inflected forms of one word to meet."""

import re
from functools import cache

from stateark_core.model.text import normalized

from . import spaced_words, unspaced_words

_SHORTEST_STEM = 3
_GERMAN_PARTICIPLE = r"^(ab|an|auf|aus|ein|vor|zu|um|frei|fest|)ge(?=\w{3,}(?:t|en)$)"


def english_stem(word: str) -> str:
    """A prefix of `word` that its regular inflections share."""
    if len(word) <= _SHORTEST_STEM or word in ("https", "news", "windows", "rails", "redis"):
        return word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3]
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    for ending in ("ing", "ed", "ly", "y", "e"):
        stem = word.removesuffix(ending)
        if stem != word and len(stem) >= (4 if ending == "ly" else _SHORTEST_STEM):
            is_doubled = ending in ("ing", "ed") and stem[-1] == stem[-2] and stem[-1] in "bgmnprt"
            return stem[:-1] if is_doubled else stem
    return word


def stem(word: str, language: str) -> str:
    """The form under which a casefolded word is compared."""
    if language == "en":
        base = english_stem(word)
        # "deploy" loses its y, so "deployed" must too.
        return base[:-1] if base.endswith("y") and len(base) > _SHORTEST_STEM else base
    if language != "ru":
        word = english_stem(normalized("NFD", word).encode("ascii", "ignore").decode() or word)
    if language == "de":
        # Participles take ge- after any separable prefix, and endings pile up: ab-ge-speich-er-t.
        word = without_ending(re.sub(_GERMAN_PARTICIPLE, r"\1", word), language)
    return without_ending(word, language)


def without_ending(word: str, language: str) -> str:
    shortest = 1 if language == "ko" else _SHORTEST_STEM
    for ending in _endings(language):
        if word.endswith(ending) and len(word) - len(ending) >= shortest:
            return word[: -len(ending)]
    return word


@cache
def _endings(language: str) -> list[str]:
    return (unspaced_words.KOREAN_ENDINGS if language == "ko" else spaced_words.ENDINGS[language]).split()
