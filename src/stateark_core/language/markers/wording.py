"""Reads a comment: which roles its words play, and how much it says besides."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from stateark_core.language.markers.vocabulary import LANGUAGES, Language, Role
from stateark_core.language.scripts import CYRILLIC, HAN, HANGUL, KANA, UNSPACED, regex
from stateark_core.model.text import normalized

# Scripts without reliable spaces are matched a character at a time, the others a word at a time.
_TOKEN = rf"[{UNSPACED}]|\d+|[^\W\d{UNSPACED}]+"
_FUNCTION_NAME = r"(?a)(?<![\w.])[\w.]++\(\)"
_SCRIPTS = ((f"[{KANA}]", ("ja",)), (f"[{HANGUL}]", ("ko",)), (f"[{HAN}]", ("zh", "ja")), (f"[{CYRILLIC}]", ("ru",)))
_LATIN_LANGUAGES = ("en", "de", "fr", "es")

_POINTERS = frozenset({Role.REST, Role.OTHER})
_STATEMENTS = frozenset({Role.SAME, Role.OMITTED, Role.EARLIER, Role.BREVITY, Role.ETCETERA})
_GRAMMAR = frozenset({Role.FILLER, Role.LIKE, Role.VERB})
_NOUNS = frozenset({Role.TEXT, Role.PART, Role.DATA, Role.HERE})


Tokens = tuple[str, ...]


class Wording(NamedTuple):
    """What a comment's words amount to."""

    roles: frozenset[Role]
    unknown: float
    """About how many words the vocabulary lacks. Descriptions have many, placeholders few."""
    opens_with_unknown: bool
    """Its first word of substance is unknown, as the verb of "Copy the rest of the code" is."""
    unknown_after_statement: float
    """How many follow "unchanged" or the like, and so qualify it instead of naming its subject."""


class _Lexicon(NamedTuple):
    roles: dict[Tokens, frozenset[Role]]
    longest_from: dict[str, int]
    tokens: set[str]


@lru_cache(maxsize=256)
def read_wording(text: str) -> Wording:
    """Read `text` in whichever language accounts for most of it."""
    tokens = _tokens(regex(_FUNCTION_NAME).sub(" function ", text) if "()" in text else text)
    for script, codes in () if text.isascii() else _SCRIPTS:
        if regex(script).search(text):
            return min((_read(tokens, _lexicon(code)) for code in codes), key=lambda wording: wording.unknown)
    lexicons = map(_lexicon, _LATIN_LANGUAGES)
    return _read(tokens, max(lexicons, key=lambda lexicon: len(lexicon.tokens.intersection(tokens))))


def _read(tokens: Tokens, lexicon: _Lexicon) -> Wording:
    roles: set[Role] = set()
    unknown = unknown_after_statement = 0.0
    opens_with_unknown = False
    position = 0
    while position < len(tokens):
        token = tokens[position]
        for length in range(lexicon.longest_from.get(token, 0), 0, -1):
            if found := lexicon.roles.get(tokens[position : position + length]):
                roles |= found
                position += length
                break
        else:
            position += 1
            if token.isdigit():
                roles.add(Role.NUMBER)
            else:
                unknown += _share_of_word(token)
                opens_with_unknown |= roles <= _GRAMMAR
                if roles & _STATEMENTS:
                    unknown_after_statement += _share_of_word(token)
    if {Role.LIKE, Role.EARLIER} <= roles:
        roles.add(Role.SAME)
    return Wording(frozenset(roles), unknown, opens_with_unknown, unknown_after_statement)


def _share_of_word(token: str) -> float:
    if token.isascii():
        return 1
    return 0.25 if regex(f"[{KANA}]").match(token) else 0.5 if regex(f"[{UNSPACED}]").match(token) else 1


def _tokens(text: str) -> Tokens:
    return tuple(regex(_TOKEN).findall(normalized("NFKC", text).lower()))


def _terms(language: Language) -> Iterator[tuple[Tokens, Role]]:
    for role, terms in language.terms.items():
        for term in terms.split(","):
            for words in product(*(word.split("/") for word in term.split())):
                phrase = " ".join(words)
                for ending in ("", *language.endings.split()) if "+" in phrase else ("",):
                    yield _tokens(phrase.replace("+", ending)), role


@cache
def _lexicon(code: str) -> _Lexicon:
    terms = list(_terms(LANGUAGES[code]))
    if code != "en":  # programmers everywhere borrow English nouns
        terms += [(tokens, role) for tokens, role in _terms(LANGUAGES["en"]) if role in (Role.PART, Role.DATA)]
    lexicon = _Lexicon({}, {}, set())
    for tokens, role in terms:
        lexicon.roles[tokens] = lexicon.roles.get(tokens, frozenset()) | {role}
        lexicon.longest_from[tokens[0]] = max(len(tokens), lexicon.longest_from.get(tokens[0], 0))
        lexicon.tokens.update(tokens)
    return lexicon


def _terms_in(roles: frozenset[Role], codes: tuple[str, ...]) -> list[Tokens]:
    return [term for code in codes for term, found in _lexicon(code).roles.items() if found & roles]


def _ascii_terms_by_cue(roles: frozenset[Role]) -> dict[bytes, list[set[bytes]]]:
    """Index each term under its longest word, as likely the rarest."""
    index: dict[bytes, list[set[bytes]]] = {}
    for term in _terms_in(roles, _LATIN_LANGUAGES):
        words = [word.encode("utf-8") for word in term]
        index.setdefault(max(words, key=len), []).append(set(words))
    return index


@cache
def cue_test() -> Callable[[str], bool]:
    """Return a quick test that rules out most comments, so that few need to be read in full."""
    statements, pointers, nouns = map(_ascii_terms_by_cue, (_STATEMENTS, _POINTERS, _NOUNS))
    cues = frozenset(statements | pointers)
    # Bytes, because one table lookup then both lowers the case and drops the punctuation.
    lower_letters = bytes(byte | 0x20 if bytes([byte]).isalpha() else 0x20 for byte in range(256))

    def has_term(index: dict[bytes, list[set[bytes]]], words: set[bytes]) -> bool:
        return any(term <= words for cue in index.keys() & words for term in index[cue])

    def has_cue(comment: str) -> bool:
        if "..." in comment or ". . ." in comment:
            return True
        if not comment.isascii():
            return _has_cue_beyond_ascii(comment)
        sequence = comment.encode("ascii").translate(lower_letters).split()
        if cues.isdisjoint(sequence):
            return False
        words = set(sequence)
        return has_term(statements, words) or (has_term(pointers, words) and has_term(nouns, words))

    return has_cue


def _has_cue_beyond_ascii(comment: str) -> bool:
    words, unspaced = _cues_beyond_ascii()
    return bool(unspaced.search(comment)) or not words.isdisjoint(_tokens(comment))


@cache
def _cues_beyond_ascii() -> tuple[frozenset[str], re.Pattern[str]]:
    roles = _STATEMENTS | _POINTERS
    words = frozenset(max(term, key=len) for term in _terms_in(roles, (*_LATIN_LANGUAGES, "ru")))
    unspaced = [" ?".join(term) for term in _terms_in(roles, ("ja", "zh", "ko"))]
    return words, re.compile("|".join(["…", "⋯", "⋮", "・・・", "。。。", "···", *unspaced]))
