"""Whether a prompt names a statement. It only finds the occasion: what the prompt means is for a reader to judge.

A statement is named by what sets it apart from all that still holds. Of "Redis for the job queue", in a project
that has a job queue, that is "Redis".
"""

from collections.abc import Iterator, Sequence
from collections.abc import Set as AbstractSet
from typing import NamedTuple

from stateark_core.language.scripts import HAN, HIRAGANA, KATAKANA, regex
from stateark_core.language.terms import TERMS_VERSION, is_unspaced, terms, words

# Stored cues are good only for the rules that made them. Raise the number with any change to those.
CUES_VERSION = f"2 {TERMS_VERSION}"
# What a word weighs. With no table of frequencies, length stands for rarity: a usual word weighs 1.
_NAME, _LONGEST_WORD, _STILL_HOLDS = 1.5, 2.5, 0.2
_USUAL_LETTERS, _USUAL_KATAKANA, _USUAL_HAN = 6, 4.5, 2
# Initials such as API are in too many prompts to name anything by themselves.
_SHORTEST_TELLING_NAME = 4
_SIDE_BY_SIDE = 1.3
_ENOUGH = 0.5
# The rest of a long statement explains it, and the middle of a long prompt is pasted.
_STATEMENT_CHARS, _PROMPT_END_CHARS = 200, 1500
_END_OF_SENTENCE = r"[\n。!?\uff01\uff1f]|\.\s"


class Cue(NamedTuple):
    """One word of a statement. `share` is how much of the statement it stands for."""

    terms: Sequence[str]
    share: float
    # No statement that still holds has it.
    is_own: bool


def cues_of(statement: str, standing: AbstractSet[str]) -> list[Cue]:
    """`standing` has the terms of all that still holds."""
    spelled = [word for word in _words(statement[:_STATEMENT_CHARS]) if _terms_of(word)]
    names = _which_are_names(spelled, statement)
    own = [not standing >= set(_terms_of(word)) for word in spelled]
    weights = [
        (_NAME if is_name else _weight(word)) if is_own else _STILL_HOLDS
        for word, is_name, is_own in zip(spelled, names, own, strict=True)
    ]
    cues = {}
    for place, word in enumerate(spelled):
        # A name of one word is enough by itself. "Google" is not, for "Google Calendar".
        is_whole_name = names[place] and sum(names[max(place - 1, 0) : place + 2]) == 1
        least = _ENOUGH if own[place] and is_whole_name and len(word) >= _SHORTEST_TELLING_NAME else 0
        # In small letters, a name such as LINE or REST may be an everyday word, so it counts half.
        capitals = (word,) if least and word.isupper() else ()
        cues[_terms_of(word)] = Cue(_terms_of(word) + capitals, max(weights[place] / sum(weights), least), own[place])
    return list(cues.values())


def _words(text: str) -> Iterator[str]:
    """In Japanese, a word ends where the script changes, and hiragana is mostly grammar."""
    for word in words(text):
        if is_unspaced(word):
            yield from regex(f"[{KATAKANA}]+|[^{KATAKANA}{HIRAGANA}]+").findall(word)
        else:
            yield from word.split("-")


def _terms_of(word: str) -> tuple[str, ...]:
    """A compound is known by its join, and a word of a script without spaces by its pairs of characters."""
    found = terms(word)
    return tuple([term for term in found if len(term) > 1] or found) if is_unspaced(word) else tuple(found[-1:])


def _which_are_names(spelled: Sequence[str], statement: str) -> list[bool]:
    """Words with a capital that no start of a sentence explains, and Latin ones amid a script without spaces."""
    if any(map(is_unspaced, spelled)):
        return [word.isascii() and word[0].isalpha() for word in spelled]
    openings = {word for sentence in regex(_END_OF_SENTENCE).split(statement) for word in list(_words(sentence))[:1]}
    return [word[1:] != word[1:].lower() or (word[0].isupper() and word not in openings) for word in spelled]


def _weight(word: str) -> float:
    usual = _USUAL_HAN if regex(f"[{HAN}]").match(word) else _USUAL_KATAKANA if is_unspaced(word) else _USUAL_LETTERS
    return min(float((len(word) / usual) ** 1.5), _LONGEST_WORD)


class Prompt:
    def __init__(self, text: str) -> None:
        if len(text) > 2 * _PROMPT_END_CHARS:
            text = f"{text[:_PROMPT_END_CHARS]}\n{text[-_PROMPT_END_CHARS:]}"
        self._sentences = [
            {*terms(sentence), *filter(str.isupper, _words(sentence))}
            for sentence in regex(_END_OF_SENTENCE).split(text)
        ]
        self._terms = set().union(*self._sentences)

    def names(self, cues: Sequence[Cue]) -> float:
        """How surely one of its sentences names the statement with these `cues`, or 0."""
        if all(self._terms.isdisjoint(cue.terms) for cue in cues if cue.is_own):
            return 0
        best = max(_share_in(sentence, cues) for sentence in self._sentences)
        return best if best >= _ENOUGH else 0


def _share_in(sentence: set[str], cues: Sequence[Cue]) -> float:
    parts = [sum(term in sentence for term in cue.terms) / len(cue.terms) for cue in cues]
    parts = [part if part >= 0.5 else 0 for part in parts]
    if not any(part and cue.is_own for part, cue in zip(parts, cues, strict=True)):
        return 0
    share = sum(part * cue.share for part, cue in zip(parts, cues, strict=True))
    return share * (_SIDE_BY_SIDE if any(map(min, parts, parts[1:])) else 1)
