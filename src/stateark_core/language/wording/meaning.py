"""Reduce a statement to its content words, each affirmed or denied in its clause."""

from functools import cache, cached_property
from itertools import pairwise
from typing import NamedTuple

from . import spaced_words
from .force import Force, force_of
from .roles import WordClass
from .stems import stem
from .tokens import tokens

Claim = tuple[str, bool]  # a word, and whether it is denied

_ENDS_CLAUSE = (
    WordClass.AND,
    WordClass.BREAK,
    WordClass.STOP,
    WordClass.BECAUSE,
    WordClass.THEREFORE,
    WordClass.RATHER,
)
_IS_TERM = (WordClass.CONTENT, WordClass.NAME, WordClass.NARRATE)
_LONGEST_BARE_NOUN = 3


class Term(NamedTuple):
    word: str
    denied: bool
    role: WordClass
    is_aside: bool  # part of a reason, or of the alternative that lost
    link: WordClass | None  # the kind of preposition, conjunction or light verb just before it
    link_word: str
    clause: int
    sentence: int

    @property
    def claim(self) -> Claim:
        return self.word, self.denied


class Meaning:
    """The terms of one text, with the views of them that comparisons need."""

    def __init__(self, text: str, language: str | None = None) -> None:
        reader = _Reader()
        self.language, found = tokens(text, language)
        for role, word in found:
            reader.read(role, word)
        reader.end_clause(WordClass.STOP, "")
        self.terms = reader.terms
        self._text = text
        self.deciding_clauses = reader.deciding_clauses
        self.rejecting_clauses = reader.rejecting_clauses

    @cached_property
    def positions(self) -> dict[Claim, int]:
        """Where each claim is first made."""
        positions: dict[Claim, int] = {}
        for at, term in enumerate(self.terms):
            positions.setdefault((term.word, term.denied), at)
        return positions

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(term.word for term in self.terms)

    @cached_property
    def force(self) -> Force:
        return force_of(self._text)

    @cached_property
    def hedges(self) -> frozenset[str]:
        return self.words & _stems(spaced_words.HEDGES)

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(word for word in self.words if word[-1].isdigit())

    @cached_property
    def alternatives(self) -> frozenset[str]:
        """The affirmed words on either side of an "or"."""
        return frozenset(
            term.word
            for left, right in pairwise(self.terms)
            if right.link is WordClass.OR and not right.denied
            for term in (left, right)
        )

    @cached_property
    def clauses(self) -> dict[int, set[Claim]]:
        clauses: dict[int, set[Claim]] = {}
        for term in self.terms:
            clauses.setdefault(term.clause, set()).add(term.claim)
        return clauses

    @cached_property
    def clauses_with(self) -> dict[Claim, set[int]]:
        found: dict[Claim, set[int]] = {}
        for term in self.terms:
            found.setdefault(term.claim, set()).add(term.clause)
        return found


@cache
def _stems(words: str) -> frozenset[str]:
    return frozenset(stem(word, "en") for word in words.split())


class _Reader:
    """Collects terms clause by clause, since a denial can reach back to the start of its clause."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.deciding_clauses: set[int] = set()
        self.rejecting_clauses: set[int] = set()
        self._clause = self._sentence = 0
        self._previous_start = self._reason_start = 0
        self._previous: tuple[WordClass, str] = (WordClass.STOP, "")
        self._link: tuple[WordClass | None, str] = (None, "")
        self._in_reason = self._follows_denial = False
        self._start_clause()

    def _start_clause(self) -> None:
        self._start = len(self.terms)
        self._clause += 1
        self._denies_all = self._denies_rest = self._rest_lost = self._awaits_object = False
        self._verb: WordClass | None = None
        self._has_grammar = False

    def read(self, role: WordClass, word: str) -> None:
        if role in _IS_TERM:
            self._add(role, word)
        elif role in (WordClass.WITH, WordClass.OR) or (
            role is WordClass.AND and word.isalpha() and self._is_bare_noun()
        ):
            self._link = role, word
        elif role is WordClass.SWITCHED:
            self._read_switched(word)
        elif role in _ENDS_CLAUSE:
            self.end_clause(role, word)
        elif role is WordClass.FILLER:
            return
        else:
            self._read_grammar(role, word)
        self._previous = role, word

    def _is_bare_noun(self) -> bool:
        """Whether the clause so far is only an item of a list, which shares its neighbours' polarity."""
        count = len(self.terms) - self._start
        if self._has_grammar or not 0 < count <= _LONGEST_BARE_NOUN:
            return False
        return count == 1 or all(term.role is WordClass.NAME for term in self.terms[self._start + 1 :])

    def _add(self, role: WordClass, word: str) -> None:
        is_aside = self._in_reason or self._rest_lost
        self.terms.append(Term(word, self._denies_rest, role, is_aside, *self._link, self._clause, self._sentence))
        self._link = None, ""
        self._awaits_object = False

    def _read_grammar(self, role: WordClass, word: str) -> None:
        self._has_grammar = True
        if role in (WordClass.LINK, WordClass.DIRECTION):
            self._read_link(role, word)
        elif role is not WordClass.AUXILIARY:
            self._read_verb(role, word)
            self._read_denial(role, word)
        elif word in ("was", "were") and self._previous[1] == "(":
            self._lose_rest()

    def _read_verb(self, role: WordClass, word: str) -> None:
        if role in (WordClass.DECIDE, WordClass.PREFER, WordClass.SWITCH, WordClass.REPLACE):
            self.deciding_clauses.add(self._clause)
        if role in (WordClass.USE, WordClass.DECIDE):
            self._verb = self._verb or role
            self._link = self._link if self._link[0] else (WordClass.USE, word)
        elif role in (WordClass.PREFER, WordClass.SWITCH, WordClass.REPLACE):
            self._verb = role
        if role is WordClass.SWITCH:
            self._add(WordClass.NARRATE, word)
        elif role is WordClass.REPLACE:
            self._lose_rest()
        elif role is WordClass.REJECT and not self._in_reason:
            self.rejecting_clauses.add(self._clause)
        if role is WordClass.REJECT and word in _stems(spaced_words.DISTINCT_REJECTIONS):
            self._add(WordClass.REJECT, word)

    def _read_denial(self, role: WordClass, word: str) -> None:
        is_verbal = self._previous[0] in (WordClass.AUXILIARY, WordClass.USE)
        if role is WordClass.INSTEAD_OF or (self._previous[1] == "," and word in ("not", "nicht", "pas", "no", "не")):
            self._lose_rest()
        elif role is WordClass.NOT and self._denies_all and word != "not":
            return  # ne ... pas is one denial
        elif role is WordClass.DENY and word in ("nor", "ni"):
            self._denies_all = True
        elif role is WordClass.DENY or (role in (WordClass.NOT, WordClass.REJECT) and is_verbal):
            self._denies_all = not self._denies_all
        elif role in (WordClass.NOT, WordClass.REJECT, WordClass.WITHOUT):
            self._denies_rest = not self._denies_rest
            self._awaits_object = True

    def _read_link(self, role: WordClass, word: str) -> None:
        self._link = role, word
        if self._verb is WordClass.REPLACE and word in ("with", "by"):
            if self._awaits_object:
                self._lose(self._start)
            self._start_clause()
            self.deciding_clauses.add(self._clause)
        elif (self._verb is WordClass.SWITCH and word == "from") or (
            self._verb in (WordClass.PREFER, WordClass.DECIDE) and word == "over"
        ):
            self._lose_rest()
        elif self._verb is WordClass.SWITCH and word == "to" and self._rest_lost:
            self._denies_rest = self._rest_lost = False
        elif self._awaits_object and self._previous[0] is WordClass.REJECT and len(self.terms) > self._start:
            # "Redis rejected for caching": a passive without its auxiliary.
            self._denies_all, self._denies_rest, self._awaits_object = True, False, False

    def _read_switched(self, word: str) -> None:
        """In 認証をJWTからOAuthに変更, what stands just before から lost."""
        terms = self.terms
        winner = next((at for at in range(self._start + 1, len(terms)) if terms[at].link_word == "から"), None)
        if winner:
            loser = next((at for at in range(winner - 1, self._start, -1) if terms[at].link), self._start)
            terms[loser:winner] = [term._replace(denied=True, is_aside=True) for term in terms[loser:winner]]
            self.rejecting_clauses.add(self._clause)
        self.deciding_clauses.add(self._clause)
        self.end_clause(WordClass.BREAK, word)

    def _lose_rest(self) -> None:
        self._denies_rest = self._rest_lost = self._awaits_object = True
        if self._previous[1] != "," and not self._in_reason:
            self.rejecting_clauses.add(self._clause)

    def _lose(self, start: int) -> None:
        self.terms[start:] = [term._replace(denied=True, is_aside=True) for term in self.terms[start:]]
        self.rejecting_clauses.add(self._clause)

    def _deny(self, start: int) -> None:
        self.terms[start:] = [
            term if term.role is WordClass.REJECT else term._replace(denied=not term.denied)
            for term in self.terms[start:]
        ]

    def end_clause(self, role: WordClass, word: str) -> None:
        is_empty = len(self.terms) == self._start
        denies = self._denies_all or (self._awaits_object and self._denies_rest)
        if is_empty and denies and word in (":", "that"):
            return  # "Rejected: protobuf"
        continues_denial = self._follows_denial and self._is_bare_noun() and word != "instead"
        if role is WordClass.RATHER:
            self._lose(self._topic_end())
        elif denies or continues_denial:
            # A denial without content of its own is about the clause before: "protobuf: rejected".
            self._deny(self._previous_start if is_empty else self._start)
        if continues_denial and self._clause - 1 in self.rejecting_clauses:
            self.rejecting_clauses.add(self._clause)
        if denies or not is_empty:
            self._previous_start = self._start
            ends_denied = not is_empty and self.terms[-1].denied
            self._follows_denial = role is WordClass.AND and ends_denied and (word != "," or self._is_list_head())
        self._mark_reasons(role, word)
        self._sentence += role is WordClass.STOP
        self._link = role, word
        self._start_clause()

    def _is_list_head(self) -> bool:
        """ "No Redis, Kafka or NATS" is a list; "not wood, gas" is not."""
        return self.terms[-1].role is WordClass.NAME and not self._rest_lost

    def _mark_reasons(self, role: WordClass, word: str) -> None:
        if role is WordClass.THEREFORE:
            reason = self.terms[self._reason_start :]
            self.terms[self._reason_start :] = [term._replace(is_aside=True) for term in reason]
        if role in (WordClass.STOP, WordClass.THEREFORE):
            self._reason_start = len(self.terms)
        # "Use Postgres: SQLite locks up" has made its choice before the colon.
        has_chosen = self._verb and len(self.terms) > self._start and self.terms[-1].role is WordClass.NAME
        if role is WordClass.BECAUSE or (has_chosen and role is WordClass.BREAK and not word.isalpha()):
            self._in_reason = True
        elif role is WordClass.STOP or word in (",", ")"):
            self._in_reason = False

    def _topic_end(self) -> int:
        """In 燃料は薪ではなくガス only the wood lost, not the topic before は."""
        for at in range(len(self.terms) - 1, self._start, -1):
            if self.terms[at].link_word in ("は", "には", "では"):
                return at
        return self._start
