"""A search, from its query to its hits."""

from collections.abc import Sequence

from attrs import frozen

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import InvalidInputError
from stateark_core.model import strict
from stateark_core.model.results import SearchHit
from stateark_core.search import ranking
from stateark_core.search.by_meaning import with_meaning
from stateark_core.search.hits import HitWriter, QueryTerms, Texts, looked_at_closely
from stateark_core.search.indexes import current_indexes
from stateark_core.search.query import Query

# Without a limit, a long question would list nearly everything.
_MOST_PARTIAL = 50


@frozen
class Found:
    hits: list[SearchHit]
    has_more: bool
    notice: str | None


def search(context: Context, folders: Sequence[ProjectFolder], query: Query, limit: int | None) -> Found:
    if limit is not None and strict.require(limit, int, "limit") < 1:
        raise InvalidInputError("limit must be 1 or more.")
    projects, texts, notice = current_indexes(context, folders), Texts(), None
    wanted = QueryTerms({})
    if not query.text:
        ranked = ranking.newest_first(projects, query)
    elif len(query.phrase) == 1 or not (query.terms or query.serials):
        ranked = ranking.best_first(list(ranking.by_phrase(projects, query, texts.of)))
    else:
        candidates, rarities = ranking.by_words(projects, query)
        wanted = QueryTerms(rarities)
        candidates, notice = with_meaning(context, projects, query, candidates, texts)
        ranked = looked_at_closely(ranking.best_first(candidates), query, wanted, texts)
    most = limit and limit + 1
    hits = HitWriter(query, wanted, texts).hits(ranked, most, most or _MOST_PARTIAL)
    return Found(hits[:limit], len(hits) == most, notice)
