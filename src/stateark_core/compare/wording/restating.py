"""Whether a statement that makes every claim of an older one still says the same."""

from itertools import pairwise

from . import spaced_words
from .meaning import Meaning, Term
from .roles import Role


def says_the_same(old: Meaning, new: Meaning) -> bool:
    """`new` must hold all of `old`'s claims; this checks how it arranges them."""
    is_hedged = any(word in new.words and word not in old.words for word in spaced_words.HEDGES.split())
    return not (is_hedged or is_scattered(old, new) or has_swapped_roles(old.terms, new))


def is_scattered(old: Meaning, new: Meaning) -> bool:
    """ "SQLite for orders" is not in "Postgres for orders and SQLite for tests", though its words are."""
    if len(new.clauses) == 1:
        return False
    for claims in old.clauses.values():
        homes = sorted((new.clauses_with[claim] for claim in claims if claim in new.positions), key=len)
        if not homes or any(all(clause in home for home in homes) for clause in list(homes[0])[:50]):
            continue
        spanned = {new.terms[new.positions[claim]].clause for claim in claims if claim in new.positions}
        if sum(not new.clauses[clause] <= old.positions.keys() for clause in spanned) > 1:
            return True
    return False


def has_swapped_roles(old: list[Term], new: Meaning) -> bool:
    """Whether two phrases have taken each other's places: "A calls B", "from A to B"."""
    shared: dict[int, Term] = {}
    for term in old:
        if term.claim in new.positions:
            shared.setdefault(new.positions[term.claim], term)
    old_order, new_order = list(shared), sorted(shared)
    moved = [at for at, position in enumerate(old_order) if position != new_order[at]]
    if not moved:
        return False
    rank = {position: at for at, position in enumerate(new_order)}
    span = old_order[moved[0] : moved[-1] + 1]
    phrases = [span[0], *(right for left, right in pairwise(span) if rank[right] != rank[left] + 1)]
    if len(phrases) > 3 or phrases != sorted(phrases, reverse=True):
        return False
    first, last = shared[phrases[0]], shared[phrases[-1]]
    if first.denied != last.denied:
        return False
    if (new.terms[phrases[0]].link, new.terms[phrases[-1]].link) != (last.link, first.link):
        return False
    if len(phrases) == 2:
        return last.link is not None and last.link[0] is Role.DIRECTION
    is_list = all(term.link and term.link[0] is Role.AND for term in (shared[phrases[1]], last))
    return not is_list
