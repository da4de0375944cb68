"""Turn a search query into the substrings worth looking for."""

from collections.abc import Iterator

from stateark_core.language.scripts import HAN, HANGUL, HIRAGANA, KATAKANA, THAI, UNSPACED, regex
from stateark_core.model.text import normalized

from . import spaced_words, unspaced_words
from .roles import WordClass
from .stems import english_stem, without_ending
from .tokens import language_of, word_roles

_PIECE = rf"[{HAN}{HIRAGANA}{KATAKANA}]+|[{HANGUL}]+|[{THAI}]+|[^\s,;?!\"“”„«»¿¡`()「」『』、。・{UNSPACED}]+"
_SEARCHABLE = (None, WordClass.NARRATE, WordClass.REJECT, WordClass.SWITCH, WordClass.REPLACE, WordClass.PREFER)
_SHORTEST_STEM = 4


def search_terms(query: str) -> list[str]:
    """NFKC-casefolded substrings to look for; question and stop words only if there is nothing else."""
    folded = normalized("NFKC", query).casefold()
    pieces = regex(_PIECE).findall(regex(r"(?:n['’]t|['’](?:s|re|ve|ll|d))\b|\b(?:qu|[ldn])['’]").sub(" ", folded))
    words = [word for piece in pieces if (word := piece.strip("'‘’:*[]{}<>").rstrip("."))]
    language = language_of(words)
    is_japanese = bool(regex(f"[{HIRAGANA}{KATAKANA}]").search(folded))
    terms = [term for word in words for term in _terms(word, language, is_japanese)]
    return list(dict.fromkeys(terms or words or folded.split()))


def _terms(word: str, language: str, is_japanese: bool) -> Iterator[str]:
    if regex(f"[{HANGUL}]").match(word):
        is_particle = word in unspaced_words.KOREAN_ENDINGS.split()
        if not is_particle and not regex(_any_of(unspaced_words.KOREAN_QUESTION_WORDS)).fullmatch(word):
            stem = without_ending(word, "ko")
            yield stem if len(stem) > 1 else word
    elif regex(f"[{UNSPACED}]").match(word):
        yield from _unspaced_terms(word, is_japanese)
    elif word not in spaced_words.QUESTION_WORDS.split() and word_roles(language).get(word) in _SEARCHABLE:
        if word.isalpha():
            stem = english_stem(word) if language == "en" else without_ending(word, language)
            yield stem if len(stem) >= _SHORTEST_STEM else word
        elif any(map(str.isalnum, word)):
            yield word


def _unspaced_terms(run: str, is_japanese: bool) -> Iterator[str]:
    run = regex(_any_of(unspaced_words.QUESTION_WORDS)).sub(" ", run)
    for found in regex(rf"([{HAN}]+)([{HIRAGANA}]?)|[{KATAKANA}]{{2,}}|[{THAI}]+").finditer(run):
        han, kana = found[1], found[2]
        if not han:
            yield found[0].rstrip("ー") if len(found[0]) > 3 else found[0]
        elif not is_japanese and len(han) > 4:
            # A Chinese clause is rarely found whole, but its words are, and most have two characters.
            yield from (han[at : at + 2] for at in range(len(han) - 1))
        elif len(han) > 1 or not kana or kana in "はがをにでのともへや":
            yield han  # a lone kanji before other kana is a verb


def _any_of(entries: str) -> str:
    return "|".join(entries.split())
