"""Reduce a statement to its content words, each affirmed or denied in its clause."""

from functools import cache, cached_property
from typing import NamedTuple

from . import spaced_words
from .roles import Role
from .stems import stem
from .tokens import tokens

Claim = tuple[str, bool]  # a word, and whether it is denied

_ENDS_CLAUSE = (Role.AND, Role.BREAK, Role.STOP, Role.BECAUSE, Role.THEREFORE, Role.RATHER)
_IS_TERM = (Role.CONTENT, Role.NAME, Role.NARRATE)


class Term(NamedTuple):
    word: str
    denied: bool
    role: Role
    is_aside: bool  # part of a reason, or of the alternative that lost
    link: tuple[Role, str] | None  # the preposition or conjunction just before it
    clause: int
    sentence: int

    @property
    def claim(self) -> Claim:
        return self.word, self.denied


class Meaning:
    """The terms of one text, with the views of them that comparisons need."""

    def __init__(self, text: str) -> None:
        reader = _Reader()
        for role, word in tokens(text):
            reader.read(role, word)
        reader.end_clause(Role.STOP, "")
        self.terms = reader.terms
        self.deciding_clauses = reader.deciding_clauses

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
def _distinct_rejections() -> frozenset[str]:
    return frozenset(stem(word, "en") for word in spaced_words.DISTINCT_REJECTIONS.split())


class _Reader:
    """Collects terms clause by clause, since a denial can reach back to the start of its clause."""

    def __init__(self) -> None:
        self.terms: list[Term] = []
        self.deciding_clauses: set[int] = set()
        self._clause = self._sentence = 0
        self._previous_start = self._reason_start = 0
        self._previous: tuple[Role, str] = (Role.STOP, "")
        self._link: tuple[Role, str] | None = None
        self._in_reason = False
        self._start_clause()

    def _start_clause(self) -> None:
        self._start = len(self.terms)
        self._clause += 1
        self._denies_all = self._denies_rest = self._rest_lost = self._awaits_object = False
        self._verb: Role | None = None

    def read(self, role: Role, word: str) -> None:
        if role in _IS_TERM:
            self._add(role, word)
        elif role in _ENDS_CLAUSE:
            self.end_clause(role, word)
        elif role is Role.LINK or role is Role.DIRECTION:
            self._read_link(role, word)
        elif role is Role.AUXILIARY:
            if word in ("was", "were") and self._previous[1] == "(":
                self._denies_rest = self._rest_lost = True
        elif role is not Role.FILLER:
            self._read_verb(role, word)
            self._read_denial(role, word)
        if role is not Role.FILLER or word.startswith("use"):
            self._previous = role, word

    def _add(self, role: Role, word: str) -> None:
        is_aside = self._in_reason or self._rest_lost
        self.terms.append(
            Term(word, self._denies_rest, role, is_aside, self._link, self._clause, self._sentence)
        )
        self._link = None
        self._awaits_object = False

    def _read_verb(self, role: Role, word: str) -> None:
        if role in (Role.DECIDE, Role.PREFER, Role.SWITCH, Role.REPLACE):
            self.deciding_clauses.add(self._clause)
            if role is not Role.DECIDE or self._verb is None:
                self._verb = role
        if role is Role.SWITCH or (role is Role.REJECT and word in _distinct_rejections()):
            self._add(Role.NARRATE, word)
        if role is Role.REPLACE:
            self._denies_rest = self._rest_lost = self._awaits_object = True

    def _read_denial(self, role: Role, word: str) -> None:
        is_verbal = self._previous[0] is Role.AUXILIARY or self._previous[1].startswith("use")
        follows_comma = self._previous[1] == "," and role in (Role.NOT, Role.DENY)
        if role is Role.INSTEAD_OF or (follows_comma and word in ("not", "nicht", "pas", "no", "не")):
            self._denies_rest = self._rest_lost = self._awaits_object = True
        elif role is Role.NOT and self._denies_all and word != "not":
            return  # ne ... pas is one denial
        elif role is Role.DENY and word in ("nor", "ni"):
            self._denies_all = True
        elif role is Role.DENY or (role in (Role.NOT, Role.REJECT) and is_verbal):
            self._denies_all = not self._denies_all
        elif role in (Role.NOT, Role.REJECT, Role.WITHOUT):
            self._denies_rest = not self._denies_rest
            self._awaits_object = True

    def _read_link(self, role: Role, word: str) -> None:
        self._link = role, word
        if self._verb is Role.REPLACE and word in ("with", "by"):
            if self._awaits_object:
                self._lose(self._start)
            self._denies_rest = self._rest_lost = self._awaits_object = False
            self._verb = None
        elif (self._verb is Role.SWITCH and word == "from") or (self._verb and word == "over"):
            self._denies_rest = self._rest_lost = True
        elif self._verb is Role.SWITCH and word == "to" and self._rest_lost:
            self._denies_rest = self._rest_lost = False
        elif self._awaits_object and self._previous[0] is Role.REJECT and len(self.terms) > self._start:
            # "Redis rejected for caching": a passive without its auxiliary.
            self._denies_all, self._denies_rest, self._awaits_object = True, False, False

    def _lose(self, start: int) -> None:
        self.terms[start:] = [term._replace(denied=True, is_aside=True) for term in self.terms[start:]]

    def _deny(self, start: int) -> None:
        self.terms[start:] = [term._replace(denied=not term.denied) for term in self.terms[start:]]

    def end_clause(self, role: Role, word: str) -> None:
        is_empty = len(self.terms) == self._start
        denies = self._denies_all or (self._awaits_object and self._denies_rest)
        if role is Role.RATHER:
            self._lose(self._topic_end())
        elif is_empty and denies and word in (":", "that"):
            return  # "Rejected: protobuf"
        elif denies:
            # A denial without content of its own is about the clause before: "protobuf: rejected".
            self._deny(self._previous_start if is_empty else self._start)
        if role is Role.THEREFORE:
            reason = self.terms[self._reason_start :]
            self.terms[self._reason_start :] = [term._replace(is_aside=True) for term in reason]
        if role in (Role.STOP, Role.THEREFORE):
            self._reason_start = len(self.terms)
        self._in_reason = role is Role.BECAUSE or (self._in_reason and role is not Role.STOP and word != ",")
        self._sentence += role is Role.STOP
        self._previous_start = len(self.terms) if is_empty and denies else self._previous_start
        if not is_empty:
            self._previous_start = self._start
        self._link = role, word
        self._start_clause()

    def _topic_end(self) -> int:
        """In 燃料は薪ではなくガス only the wood lost, not the topic before は."""
        for at in range(len(self.terms) - 1, self._start, -1):
            link = self.terms[at].link
            if link and link[1] in ("は", "には", "では"):
                return at
        return self._start
