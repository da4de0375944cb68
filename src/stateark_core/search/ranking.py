"""Which entries answer a query, and how well.

A score is the share of the query that an entry has, by BM25, times what its kind and status are worth.
"""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from attrs import define

from stateark_core.language.scripts import HIRAGANA, regex
from stateark_core.language.terms import is_unspaced, plain, terms
from stateark_core.search.entries import CHAT, CODE, PROSE, Entry
from stateark_core.search.indexes import Indexed
from stateark_core.search.query import Query

_STATUS_WEIGHTS = {"current": 1.0, "unconfirmed": 0.8, "retired": 0.8, "past": 0.6}
_ORIGIN_WEIGHTS = {PROSE: 0.6, CODE: 0.3, CHAT: 0.5}
# BM25's constants, as FTS5 has them.
_K1, _B = 1.2, 0.75
_HAS_EVERY_TERM = 1.5
_PART_OF_A_WORD = 0.3
_NEARLY_A_STOP_WORD = 0.25
# Code has so many words that it has some of almost any question.
_CODE_WITH_SOME_TERMS = 0.3
# Each further hit in one file is worth this much of the one before, so that no file fills a page.
_NEXT_IN_FILE = 0.25
# What a term is worth to a turn, by how many turns later than the term it stands. A reply takes up the question.
_NEAR_A_TURN = {-2: 0.3, -1: 0.4, 1: 0.6, 2: 0.3}
# With fewer hits than this, parts of words are looked for too.
_FEW = 10
_MOST_LONGER_WORDS = 50
_PART_OF_SERIAL = re.compile(r"(?=.*\d)[0-9a-f]{4,}")

# For each project, its entries that have a term, with the weight of each.
_Matches = dict[Indexed, dict[int, float]]
# By a turn's id, its score and whether it has every term.
_TurnScores = dict[int, tuple[float, bool]]


@define(eq=False)
class Candidate:
    project: Indexed
    entry: Entry
    score: float = 0.0
    has_every_term: bool = False
    by_meaning_alone: bool = False


def by_words(
    projects: Sequence[Indexed], query: Query, most_turns: int | None
) -> tuple[list[Candidate], dict[str, float]]:
    """The entries that have some of the query, and the rarity of each term. Turns past `most_turns` may be left out."""
    matches = {term: _whole(projects, term) for term in query.terms}
    matches |= {serial: _in_serials(projects, serial, 1.0) for serial in query.serials}
    _add_parts_of_words(projects, query, matches)
    total = sum(project.index.size for project in projects)
    counts = {term: sum(map(len, found.values())) for term, found in matches.items()}
    rarities = {term: math.log(1 + (total - count + 0.5) / (count + 0.5)) for term, count in counts.items()}
    rarities |= {term: rarities[term] * _NEARLY_A_STOP_WORD for term in rarities if _says_little(term, query)}
    whole = sum(rarities.values())
    candidates: list[Candidate] = []
    turns: dict[Indexed, _TurnScores] = {}
    for project in projects:
        shares = [(rarities[term] / whole, found[project]) for term, found in matches.items() if project in found]
        if shares and project.has_turns:
            turns[project] = _scored_turns(shares)
        elif shares:
            candidates += _scored(project, query, shares)
    candidates += _best_turns(turns, query, most_turns)
    return candidates, rarities


def by_phrase(projects: Sequence[Indexed], query: Query, read: Callable[[Candidate], str]) -> Iterator[Candidate]:
    """For a query without terms, such as `->` or `the who`. This reads everything."""
    alone = re.compile(rf"(?<!\w){re.escape(query.phrase)}(?!\w)")
    for candidate in everything(projects, query):
        text = " ".join(plain(f"{read(candidate)} {'' if candidate.entry.start else candidate.entry.name}").split())
        if query.phrase in text:
            candidate.score = 1.0 if alone.search(text) else _PART_OF_A_WORD
            yield candidate


def everything(projects: Sequence[Indexed], query: Query) -> Iterator[Candidate]:
    for project in projects:
        entries = sorted(filter(query.admits, project.index.entries()), key=lambda entry: entry.file)
        yield from (Candidate(project, entry, has_every_term=True) for entry in entries)


def best_first(candidates: list[Candidate]) -> list[Candidate]:
    for candidate in candidates:
        candidate.score *= _STATUS_WEIGHTS[candidate.entry.status] * _ORIGIN_WEIGHTS.get(candidate.entry.origin, 1.0)
    candidates.sort(key=order)
    worth: dict[tuple[Indexed, str], float] = {}
    for candidate in candidates:
        if candidate.entry.name:
            file = candidate.project, candidate.entry.name
            worth[file] = worth[file] * _NEXT_IN_FILE if file in worth else 1.0
            candidate.score *= worth[file]
    return sorted(candidates, key=order)


def newest_first(projects: Sequence[Indexed], query: Query) -> list[Candidate]:
    """For a period without a query: statements, and then each chat and each file once."""
    found = sorted(
        everything(projects, query),
        key=lambda each: (
            bool(each.entry.name),
            bool(each.entry.chat),
            -(query.time_of(each.entry) or 0),
            each.entry.line,
            each.entry.field,
        ),
    )
    once: dict[tuple[str, str], Candidate] = {}
    for candidate in found:
        entry = candidate.entry
        once.setdefault((candidate.project.folder.slug, entry.name or entry.chat or entry.key), candidate)
    return list(once.values())


def order(candidate: Candidate) -> tuple[float, float, int, str]:
    """Of equals, the newer comes first. Nothing here depends on how the index came to be."""
    entry = candidate.entry
    return -round(candidate.score, 9), -(entry.said_at or 0), entry.line, entry.key


def _says_little(term: str, query: Query) -> bool:
    """What the query has in hiragana is mostly grammar, and "use" stands in a decision about anything."""
    if term.isascii():
        return term == "use"
    return regex(f"[{HIRAGANA}]").search(term) is not None and any(term in word for word in query.words)


def _whole(projects: Sequence[Indexed], term: str) -> _Matches:
    return {project: found for project in projects if (found := project.index.matches(term))}


def _in_serials(projects: Sequence[Indexed], part: str, weight: float) -> _Matches:
    return {project: dict.fromkeys(found, weight) for project in projects if (found := project.index.with_serial(part))}


def _add_parts_of_words(projects: Sequence[Indexed], query: Query, matches: dict[str, _Matches]) -> None:
    """Let `gres` find `Postgres`, when the word itself is nowhere or the whole query finds little."""
    counts = {term: sum(map(len, found.values())) for term, found in matches.items()}
    finds_little = sum(counts.values()) < _FEW
    for word in (*query.words, *query.serials):
        part, own_terms = plain(word), [word] if word in query.serials else terms(word)
        if is_unspaced(word) or not own_terms or len(part) < (2 if finds_little else 4):
            continue
        term = own_terms[-1]
        if finds_little or not counts[term]:
            found = _in_serials(projects, part, _PART_OF_A_WORD) if _PART_OF_SERIAL.fullmatch(part) else {}
            for project in projects:
                for longer in _terms_around(part, project.index.vocabulary) - {term}:
                    weights = {
                        entry: weight * _PART_OF_A_WORD for entry, weight in project.index.matches(longer).items()
                    }
                    found[project] = weights | found.get(project, {})
            for project, weights in found.items():
                matches[term][project] = weights | matches[term].get(project, {})


def _terms_around(part: str, vocabulary: str) -> set[str]:
    found: set[str] = set()
    end = 0
    while len(found) < _MOST_LONGER_WORDS and (place := vocabulary.find(part, end)) >= 0:
        end = vocabulary.find("\n", place) + 1 or len(vocabulary)
        found.update(terms(vocabulary[vocabulary.rfind("\n", 0, place) + 1 : end])[-1:])
    return found


def _scored(project: Indexed, query: Query, shares: list[tuple[float, dict[int, float]]]) -> Iterator[Candidate]:
    scores: dict[int, float] = defaultdict(float)
    covered: dict[int, float] = defaultdict(float)
    for share, weights in shares:
        for number, weight in weights.items():
            scores[number] += share * weight
            covered[number] += share
    entries = project.index.entries(scores)
    passages = [entry for entry in entries if entry.siblings > 1]
    files = _file_scores(passages, shares, project.index.facts["passages_per_file"])
    for entry in filter(query.admits, entries):
        score, has_every_term = scores[entry.id] * math.sqrt(covered[entry.id]), math.isclose(covered[entry.id], 1)
        if entry.siblings > 1:
            score = (score + files[entry.file]) / 2
        score *= _HAS_EVERY_TERM if has_every_term else _CODE_WITH_SOME_TERMS if entry.origin == CODE else 1
        yield Candidate(project, entry, score, has_every_term)


def _scored_turns(shares: list[tuple[float, dict[int, float]]]) -> _TurnScores:
    """A turn says little by itself, so a term that it lacks counts for it if a neighbour has it."""
    own = Counter(number for _, weights in shares for number in weights)
    scores, covered = dict.fromkeys(own, 0.0), dict.fromkeys(own, 0.0)
    for share, weights in shares:
        lent = dict(weights)
        for distance, worth in _NEAR_A_TURN.items():
            for number in own.keys() & map(distance.__add__, weights):
                lent[number] = max(lent.get(number, 0), weights[number - distance] * worth)
        for number, weight in lent.items():
            scores[number] += share * weight
            covered[number] += share
    found = {}
    for number, score in scores.items():
        has_every_term = math.isclose(covered[number], 1) and own[number] == len(shares)
        found[number] = score * math.sqrt(covered[number]) * (_HAS_EVERY_TERM if has_every_term else 1), has_every_term
    return found


def _best_turns(turns: dict[Indexed, _TurnScores], query: Query, most: int | None) -> Iterator[Candidate]:
    """A turn's place follows from its score alone, so those far down the list need not be loaded."""
    least = 0.0
    if most and query.period is None:
        scores = (score for found in turns.values() for score, _ in found.values())
        least = min(heapq.nlargest(most, scores), default=0) - 1e-8
    for project, found in turns.items():
        entries = project.index.entries([number for number, (score, _) in found.items() if score >= least])
        yield from (Candidate(project, entry, *found[entry.id]) for entry in filter(query.admits, entries))


def _file_scores(
    passages: list[Entry], shares: list[tuple[float, dict[int, float]]], usual_length: float
) -> dict[int, float]:
    """BM25 of whole files, with lengths in passages. The others of a file may have the rest of the query."""
    scores: dict[int, float] = defaultdict(float)
    file_of, lengths = {each.id: each.file for each in passages}, {each.file: each.siblings for each in passages}
    for share, weights in shares if passages else ():
        counts: dict[int, float] = defaultdict(float)
        for number in weights.keys() & file_of.keys():
            # The count that has this weight in a passage of the usual length.
            counts[file_of[number]] += _K1 * weights[number] / (_K1 + 1 - weights[number])
        for file, count in counts.items():
            scores[file] += share * count * (_K1 + 1) / (count + _K1 * (1 - _B + _B * lengths[file] / usual_length))
    return scores
