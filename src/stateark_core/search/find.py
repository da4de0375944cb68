"""A search, from its query to its hits."""

import contextlib
import os
from collections.abc import Sequence

from attrs import frozen

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import InvalidInputError
from stateark_core.model import strict
from stateark_core.model.chats import CHATS
from stateark_core.model.results import SearchHit
from stateark_core.search import ranking
from stateark_core.search.by_meaning import with_meaning
from stateark_core.search.entries import CHAT
from stateark_core.search.hits import HitWriter, QueryTerms, Texts, looked_at_closely
from stateark_core.search.indexes import Indexed, current_indexes
from stateark_core.search.query import Query

# Without a limit, a long question would list nearly everything.
_MOST_PARTIAL = 50
# More than a closer look can move ahead, and enough to tell that there are further hits.
_SPARE_TURNS = 50


@frozen
class Found:
    hits: list[SearchHit]
    has_more: bool
    notice: str | None


def search(context: Context, folders: Sequence[ProjectFolder], query: Query, limit: int | None) -> Found:
    if limit is not None and strict.require(limit, int, "limit") < 1:
        raise InvalidInputError("limit must be 1 or more.")
    with contextlib.closing(Texts()) as texts:
        return _search(context, current_indexes(context, folders), query, limit, texts)


def _search(context: Context, saved: list[Indexed], query: Query, limit: int | None, texts: Texts) -> Found:
    try:
        projects, notice = saved + _chats_of(context, saved, query), None
    except OSError as error:
        projects, notice = saved, f"The recorded chats cannot be read ({error.strerror}), so they were not searched."
    wanted = QueryTerms({})
    if not query.text:
        ranked = ranking.newest_first(projects, query)
    elif len(query.phrase) == 1 or not (query.terms or query.serials):
        ranked = ranking.best_first(list(ranking.by_phrase(projects, query, texts.of)))
    else:
        candidates, rarities = ranking.by_words(projects, query, limit and limit + _SPARE_TURNS)
        wanted = QueryTerms(rarities)
        candidates, about_meaning = with_meaning(context, saved, query, candidates, texts)
        notice = "\n".join(filter(None, [notice, about_meaning])) or None
        ranked = looked_at_closely(ranking.best_first(candidates), query, wanted, texts)
    most = limit and limit + 1
    hits = HitWriter(query, wanted, texts).hits(ranked, most, most or _MOST_PARTIAL)
    return Found(hits[:limit], len(hits) == most, notice)


def _chats_of(context: Context, saved: Sequence[Indexed], query: Query) -> list[Indexed]:
    if query.fields and CHAT not in query.fields:
        return []
    with_chats = [each.folder for each in saved if fs.access(f"{each.folder.path}/{CHATS}", os.F_OK)]
    if not with_chats:
        return []
    from stateark_core.search.chat_indexes import chat_indexes

    return chat_indexes(context, with_chats)
