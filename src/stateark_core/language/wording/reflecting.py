"""Whether a statement takes account of a journal note, narration and reasons aside."""

from itertools import groupby

from .force import is_weakened
from .meaning import Meaning, Term
from .restating import has_swapped_roles, is_scattered
from .roles import WordClass

_ENOUGH_SHARED = 0.6


def points_of(note: Meaning, *, rejected: bool) -> list[list[Term]]:
    """What the state has to hold for the note to be reflected: each point in one statement."""
    terms = [term for term in note.terms if term.role not in (WordClass.NARRATE, WordClass.REJECT)] or note.terms
    if rejected and (lost := [term for term in terms if term.denied and term.clause in note.rejecting_clauses]):
        return [lost]
    terms = [term for term in terms if not term.is_aside] or terms
    clauses = [list(clause) for _, clause in groupby(terms, key=lambda term: term.clause)]
    if rejected:
        # The approach comes first; the rest says what was wrong with it.
        return clauses[:1]
    deciding = [at for at, clause in enumerate(clauses) if clause[0].clause in note.deciding_clauses]
    if deciding:
        # What leads up to the first decision is its story.
        terms = [term for clause in clauses[deciding[0] :] for term in clause]
    sentences = [list(sentence) for _, sentence in groupby(terms, key=lambda term: term.sentence)]
    if deciding:
        return [
            sentence
            for sentence in sentences
            if any(term.clause in note.deciding_clauses or term.word[0].isdigit() for term in sentence)
        ]
    return sentences


def parts_of(point: list[Term]) -> list[list[Term]]:
    """The clauses and list items of a point."""
    parts: list[list[Term]] = []
    for term in point:
        if not parts or term.link in (WordClass.AND, WordClass.WITH) or term.clause != parts[-1][-1].clause:
            parts.append([])
        parts[-1].append(term)
    return parts


def holds_point(statement: Meaning, point: list[Term], note: Meaning, *, rejected: bool) -> bool:
    if rejected:
        approach = {word for word, _ in statement.clauses[statement.terms[0].clause]}
        if approach.isdisjoint(term.word for term in point):
            return False  # only named in the reason for rejecting something else
        if approach <= note.words and _is_subject(approach, point):
            return True
    elif _contradicts(statement, point, note):
        return False
    missing = [term for term in point if term.word not in statement.words]
    if any(term.role is WordClass.NAME for term in missing):
        return False
    if not missing:
        return len(point) > 1 or _is_telling(point[0], statement)
    if not rejected and any(
        all(term in missing for term in part) for part in parts_of(point) if part[0].link is WordClass.AND
    ):
        return False  # "backups and logs" is two demands
    shared = [term for term in point if term.word in statement.words]
    has_name = any(term.role is WordClass.NAME and not term.word[0].isdigit() for term in shared)
    if statement.words <= note.words:
        return len(shared) >= len(point) * (1 / 3 if has_name else _ENOUGH_SHARED)
    return len(shared) > 1 and len(shared) >= len(point) * _ENOUGH_SHARED and not _substitutes(statement, point, note)


def _is_subject(approach: set[str], point: list[Term]) -> bool:
    """Whether the note starts with the approach, and only goes on to say what was wrong with it."""
    rest = [term for term in point if term.word not in approach]
    return point[0].word in approach and not any(
        term.role is WordClass.NAME or term.link is WordClass.WITH for term in rest
    )


def _is_telling(term: Term, statement: Meaning) -> bool:
    """One shared word is enough only if it is a name, or much of what the statement is about."""
    return term.role is WordClass.NAME or len(statement.clauses[statement.terms[0].clause]) <= 3


def _contradicts(statement: Meaning, point: list[Term], note: Meaning) -> bool:
    return (
        any(term.word in statement.words and term.claim not in statement.positions for term in point)
        or not (note.numbers <= statement.numbers or statement.numbers <= note.numbers)
        or is_weakened(note.force, statement.force)
        or has_swapped_roles(point, statement)
        or is_scattered(({term.claim for term in part} for part in parts_of(point)), statement)
    )


def _substitutes(statement: Meaning, point: list[Term], note: Meaning) -> bool:
    """Whether the statement has a word of its own beside the same neighbour as a word that it lacks."""
    for at, term in enumerate(point):
        if term.word in statement.words:
            continue
        for step in (-1, 1):
            if not 0 <= at + step < len(point):
                continue
            word = point[at + step].word
            neighbour = statement.positions.get((word, False), statement.positions.get((word, True)))
            if neighbour is None:
                continue
            for rival in statement.terms[max(0, neighbour - 1) : neighbour + 2]:
                if rival.word not in note.words:
                    return True
    return False
