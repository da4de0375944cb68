"""Cut text in any language into tokens, each with its role."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from stateark_core.language.scripts import HAN, HANGUL, HIRAGANA, KATAKANA, THAI, UNSPACED, regex
from stateark_core.model.text import normalized

from . import spaced_words, unspaced_words
from .roles import WordClass
from .stems import stem, without_ending

Token = tuple[WordClass, str]

# Indic and Arabic vowel signs belong to their word, though `\w` leaves them out.
LETTER = rf"(?:[^\W\d_{UNSPACED}]|[\u0300-\u036f\u064b-\u065f\u0900-\u0963\u0981-\u0dff])"

_PIECE = (
    rf"{LETTER}++(?:\d|[._](?=[a-z\d_])|(?<=[\d._]){LETTER}++)*+(?:\+\+|#)?"
    r"|\d{4}-\d\d-\d\d"
    r"|(?:(?<![\w)%])-)?\d++(?:[.:/]\d++|,\d{3}(?!\d))*+\+?"
    rf"|[{HAN}{HIRAGANA}{KATAKANA}]++|[{HANGUL}]++|[{THAI}]++"
    r"|[<>!]=|->|(?<= )-(?= )|[.!?](?!\w)|[,;:()\n。、—–→<>≤≥%$€£¥\u2600-\u27bf\U0001f300-\U0001faff]"
)
_LABEL = (
    r"(?i)\A\s*(?:[-*•]\s+|\d{1,2}[.)]\s+)?"
    r"(?:(?:decision|constraint|requirement|assumption|finding|note|決定|制約|要件)\s*:)?"
)
_PUNCTUATION = {
    **dict.fromkeys(".!?;\n。", WordClass.STOP),
    **dict.fromkeys(":()—–-", WordClass.BREAK),
    **dict.fromkeys(",、", WordClass.AND),
    **dict.fromkeys(("→", "->"), WordClass.DIRECTION),
}
_LONGEST_PHRASE = 3


def tokens(text: str, language: str | None = None) -> tuple[str, Iterator[Token]]:
    """The language that `text` was read in, guessed unless given, and its tokens."""
    text = regex(_LABEL).sub("", normalized("NFKC", text), count=1)
    if "'" in text or "’" in text:
        text = regex(r"(?i)\b(?:can|won|shan)['’]t\b").sub("do not", text)
        text = regex(r"(?i)n['’]t\b").sub(" not", text)
    if " or " in text:
        text = regex(r"(?<=\d) or (?:later|newer|higher|above)\b").sub("+", text)
    pieces: list[str] = regex(_PIECE).findall(text)
    folded = [piece.casefold() for piece in pieces]
    language = language or language_of(folded)
    return language, _tokens(text, pieces, folded, language)


def _tokens(text: str, pieces: list[str], folded: list[str], language: str) -> Iterator[Token]:
    is_unspaced = not text.isascii() and bool(regex(f"[{UNSPACED}]").search(text))
    script = "ja" if is_unspaced and regex(f"[{HIRAGANA}{KATAKANA}]").search(text) else "zh"
    phrase_starts = _phrase_starts(language)
    skip_to = 0
    for at, piece in enumerate(pieces):
        if at < skip_to:
            continue
        if folded[at] in phrase_starts and (phrase := _phrase_at(folded, at, language)):
            skip_to = at + phrase.count("_") + 1
            yield _word(phrase, language, False)
        elif is_unspaced and regex(f"[{UNSPACED}]").match(piece):
            yield from _unspaced(piece, script)
        elif len(piece) == 1 and (letter := _single_letter(folded, at, piece, is_unspaced)):
            yield letter
        else:
            yield _word(piece, language, is_unspaced or (at > 0 and language != "de" and piece[0].isupper()))


def language_of(words: list[str]) -> str:
    """The language with the most function words here; English wins a tie."""
    present = set(words)
    spelling = " ".join(present)
    if regex("[а-я]").search(spelling):
        return "ru"
    votes = {language: 2 * len(present & word_roles(language).keys()) for language in spaced_words.LANGUAGES}
    for language, hint in spaced_words.SPELLING_HINTS.items():
        votes[language] += bool(regex(hint).search(spelling))
    return max(votes, key=votes.__getitem__)


@cache
def word_roles(language: str) -> dict[str, WordClass]:
    table = spaced_words.LANGUAGES[language]
    return {word.casefold(): role for role, words in table.items() for word in words.split()}


@cache
def _synonyms() -> dict[str, str]:
    groups = [line.split() for line in spaced_words.SYNONYMS.strip().splitlines()]
    return {stem(word, "en"): stem(group[0], "en") for group in groups for word in group}


@cache
def _phrases(language: str) -> frozenset[str]:
    words = [*word_roles(language), *spaced_words.SYNONYMS.split()]
    return frozenset(word for word in words if "_" in word)


@cache
def _phrase_starts(language: str) -> frozenset[str]:
    return frozenset(phrase.partition("_")[0] for phrase in _phrases(language))


def _phrase_at(words: list[str], at: int, language: str) -> str | None:
    for length in range(_LONGEST_PHRASE, 1, -1):
        if (phrase := "_".join(words[at : at + length])) in _phrases(language):
            return phrase
    return None


def _single_letter(words: list[str], at: int, piece: str, is_unspaced: bool) -> Token | None:
    """A letter that is a label ("Plan A") or a unit ("30 s"), though it is spelt like a function word."""
    if not (piece.isascii() and piece.isalpha()):
        return None
    previous = words[at - 1] if at else "."
    following = words[at + 1] if at + 1 < len(words) else "."
    if piece == "s" and previous[0].isdigit():
        return _word("second", "en", False)
    is_label = piece.isupper() and piece != "I" and previous not in _PUNCTUATION
    follows_no_noun = word_roles("en").get(following) not in (None, WordClass.NARRATE) and piece in "aA"
    if is_unspaced or is_label or follows_no_noun or following in _PUNCTUATION:
        return WordClass.NAME, words[at]
    return None


@lru_cache(maxsize=20_000)
def _word(piece: str, language: str, is_name: bool) -> Token:
    word = piece.casefold().replace("ё", "е")
    if word in _PUNCTUATION:
        return _PUNCTUATION[word], word
    if word.lstrip("-")[:1].isdigit():
        return WordClass.NAME, word.replace(",", "")
    if word in spaced_words.NUMBER_WORDS:
        return WordClass.NAME, spaced_words.NUMBER_WORDS[word]
    role = word_roles(language).get(word)
    is_acronym = len(piece) > 1 and piece.isupper()
    # "MUST NOT" is shouted grammar, but "US", "IT" and "MIT" are names.
    if role and not (is_acronym and (language != "en" or word in ("us", "it", "am", "can"))):
        return role, stem(word, language) if role in (WordClass.NARRATE, WordClass.REJECT, WordClass.SWITCH) else word
    key = stem(word, language) if word.isalpha() or word in spaced_words.SYNONYMS else word
    is_name = is_name or not piece[1:].islower() or not word.replace("_", "").isalpha()
    return WordClass.NAME if is_name else WordClass.CONTENT, _synonyms().get(key, key)


@cache
def _grammar(script: str) -> tuple[re.Pattern[str], list[WordClass]]:
    table, content = {
        "ja": (unspaced_words.JAPANESE, f"|([{KATAKANA}]+|[非未不無][{HAN}]|.)"),
        "zh": (unspaced_words.CHINESE, "|(.)"),
        "th": (unspaced_words.THAI, "|(.)"),
        "ko": (unspaced_words.KOREAN, "|(.+)"),
    }[script]
    pattern = "|".join(f"({'|'.join(entries.split())})" for _, entries in table) + content
    return re.compile(pattern), [*(role for role, _ in table), WordClass.CONTENT]


def _unspaced(run: str, script: str) -> Iterator[Token]:
    if regex(f"[{HANGUL}]").match(run):
        pattern, roles = _grammar("ko")
        found = pattern.fullmatch(run)
        role = roles[(found.lastindex or 0) - 1] if found else WordClass.CONTENT
        yield role, _korean_stem(run) if role is WordClass.CONTENT else run
    elif regex(f"[{THAI}]").match(run):
        yield from _thai(run)
    else:
        yield from _han_and_kana(run, script)


def _korean_stem(word: str) -> str:
    # Twice, as a noun may itself end like a particle: 높이, 높이는.
    return without_ending(without_ending(word, "ko"), "ko")


def _split(run: str, script: str) -> Iterator[Token]:
    pattern, roles = _grammar(script)
    for found in pattern.finditer(run):
        yield roles[(found.lastindex or 0) - 1], found[0]


def _thai(run: str) -> Iterator[Token]:
    """Without a dictionary, the text between function words is compared as pairs of letters."""
    previous = ""
    for role, text in _split(run, "th"):
        if role is not WordClass.CONTENT:
            yield role, text
        elif previous:
            yield role, previous + text
        previous = text if role is WordClass.CONTENT else ""


@cache
def _unspaced_synonyms() -> dict[str, str]:
    groups = [line.split() for line in unspaced_words.SYNONYMS.strip().splitlines()]
    return {word: group[0] for group in groups for word in group[1:]}


def _han_and_kana(run: str, script: str) -> Iterator[Token]:
    """Each kanji is a token, so that compounds match however they are divided."""
    synonyms = _unspaced_synonyms()
    run = regex("|".join(synonyms)).sub(lambda found: synonyms[found[0]], run)
    kana = ""
    is_inflection = False
    for role, text in _split(run, script):
        if role is WordClass.CONTENT and len(text) == 1 and "ぁ" <= text <= "ゟ":
            kana += text
            continue
        # Kana after a kanji or a verb inflect it; elsewhere they spell a word, such as うどん.
        if len(kana) > 1 and not is_inflection:
            yield WordClass.CONTENT, kana
        kana = ""
        is_inflection = role not in (WordClass.LINK, WordClass.WITH, WordClass.OR, WordClass.DIRECTION)
        if role is WordClass.CONTENT and "ァ" <= text[0] <= "ー":
            loan = unspaced_words.LOAN_WORDS.get(word := text.rstrip("ー") or text)
            yield _word(loan, "en", False) if loan else (WordClass.NAME, word)
        elif role is WordClass.NAME:
            yield from ((WordClass.CONTENT, character) for character in text)
        else:
            yield role, text
    if len(kana) > 1 and not is_inflection:
        yield WordClass.CONTENT, kana
