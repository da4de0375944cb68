"""Whether a statement that makes every claim of an older one still says the same."""

from collections.abc import Iterable
from itertools import islice, pairwise

from .force import is_weakened
from .meaning import Claim, Meaning, Term
from .roles import WordClass

_MOST_CLAUSES = 50
_JOINS_A_LIST = (WordClass.AND, WordClass.WITH, WordClass.OR)


def says_the_same(old: Meaning, new: Meaning) -> bool:
    """`new` must hold all of `old`'s claims; this checks how it arranges them."""
    if is_weakened(old.force, new.force):
        return False
    if not new.hedges <= old.hedges or old.alternatives != new.alternatives & old.words:
        return False
    return not (is_scattered(old.clauses.values(), new) or has_swapped_roles(old.terms, new))


def is_scattered(clauses: Iterable[set[Claim]], new: Meaning) -> bool:
    """Whether a clause's words only occur apart.

    "SQLite for orders" is not in "Postgres for orders and SQLite for tests", though its words are.
    """
    if len(new.clauses) == 1:
        return False
    for claims in clauses:
        shared = [claim for claim in claims if claim in new.positions]
        homes = sorted((new.clauses_with[claim] for claim in shared), key=len)
        if not homes or any(all(clause in home for home in homes) for clause in islice(homes[0], _MOST_CLAUSES)):
            continue
        spanned = {new.terms[new.positions[claim]].clause for claim in shared}
        if sum(not new.clauses[clause] <= claims for clause in spanned) > 1:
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
    moved_first = new.terms[phrases[0]]
    if len(phrases) == 2:
        return last.link is WordClass.DIRECTION and moved_first.link_word == last.link_word
    is_list = shared[phrases[1]].link in _JOINS_A_LIST and last.link in _JOINS_A_LIST
    # A rewording that moves a phrase gives it another preposition: "is called by the client".
    return moved_first.link is last.link and not is_list
