"""Made-up text whose words are as unevenly common as those of a real language."""

import itertools
import random

_VOCABULARY, _STOP_WORDS = 20_000, 30
_SHARES = [1 / rank for rank in range(1, _VOCABULARY + 1)]
_WEIGHTS = list(itertools.accumulate(_SHARES))
_CHANCE = random.Random(1)
WORDS = ["".join(_CHANCE.choices("etaoinshrdlucmfw", k=_CHANCE.randint(3, 9))) for _ in range(_VOCABULARY)]
_KANJI_WORDS = ["".join(chr(0x4E00 + _CHANCE.randrange(2000)) for _ in range(2)) for _ in range(_VOCABULARY)]


def english(chance: random.Random, words: int) -> str:
    return " ".join(chance.choices(WORDS, cum_weights=_WEIGHTS, k=words))


def question(chance: random.Random) -> str:
    """Three words as common as any in the text, but for those that stand for "the" and "of", which search ignores."""
    return " ".join(chance.choices(WORDS[_STOP_WORDS:], weights=_SHARES[_STOP_WORDS:], k=3))


def japanese(chance: random.Random, words: int) -> str:
    chosen = chance.choices(_KANJI_WORDS, cum_weights=_WEIGHTS, k=words)
    return "".join(word + chance.choice("のをはにでと") for word in chosen)
