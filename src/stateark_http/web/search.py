"""The search page, and where each hit leads."""

import functools
from collections.abc import Iterator, Sequence

from falcon import Request, Response

from stateark_core import InvalidInputError, JournalEntry, Savepoint, SearchHit, StateArkError, Store, find_words
from stateark_http.logs import suppress_and_log
from stateark_http.web.labels import TEXT_FIELDS
from stateark_http.web.marks import HIT
from stateark_http.web.pages import Pages, RelativeUrls
from stateark_http.web.paging import rows_shown
from stateark_http.web.stories import listed_items, retired_items

_FILTERS = ("q", "project", "kind", "since", "until")
# A text, the page below the project's that shows it, and its place on that page.
_Spot = tuple[str, tuple[str, ...], str]


class SearchPage:
    def __init__(self, store: Store, pages: Pages) -> None:
        self._store = store
        self._pages = pages

    def on_get(self, req: Request, resp: Response) -> None:
        filters = {name: (req.get_param(name) or "").strip() for name in _FILTERS}
        query, project, kind, since, until = (filters[name] or None for name in _FILTERS)
        hits: Sequence[SearchHit] = ()
        problem = None
        if was_asked := bool(query or since or until):
            try:
                hits = self._store.search(query, project, since=since, until=until, kind=kind)
            except InvalidInputError as error:
                resp.status, problem = 400, str(error)
        page = rows_shown(req, len(hits))
        finder = _Finder(self._store, self._pages.links(req), filters["q"])
        self._pages.render(
            req,
            resp,
            "search.html",
            query=filters["q"],
            filters=filters,
            was_asked=was_asked,
            problem=problem,
            projects=self._store.projects(),
            hits=[(hit, finder.address(hit)) for hit in page.of(hits)],
            total=len(hits),
            page=page,
        )


class _Finder:
    def __init__(self, store: Store, links: RelativeUrls, query: str) -> None:
        self._links = links
        self._query = query
        self._savepoint = functools.cache(lambda slug, version: store.project(slug).get(version))
        self._waiting_notes = functools.cache(lambda slug: store.project(slug).journal())

    def address(self, hit: SearchHit) -> str:
        # A current hit is main's. Its last version may be a branch's, where the same line stands elsewhere.
        version = "latest" if hit.status in ("current", "unconfirmed") else hit.last_version or "latest"
        page: tuple[str, ...]
        options: dict[str, object] = {}
        if hit.chat:
            page, place, options = ("-", "chats", hit.chat), f"turn-{hit.turn}", {"start": max((hit.turn or 1) - 2, 1)}
        elif hit.name:
            options = {"source": hit.line and 1}
            page, place = (version, "files", hit.name), f"L{hit.line}" if hit.line else "name"
        elif hit.where == "project":
            page, place = (), "about"
        elif hit.where == "title":
            page, place = (hit.last_version,), "title"
        else:
            page, place = self._statement(hit, version) or ((version,), hit.where)
        anchor = HIT if find_words(self._query, hit.snippet) or place == "name" else place
        return self._links.ui(hit.slug, *page, anchor=anchor, mark=self._query, at=place, **options)

    def _statement(self, hit: SearchHit, version: str) -> tuple[tuple[str, ...], str] | None:
        """A hit quotes its statement, perhaps in part, and then its reasons."""
        snippet = _squeezed(hit.snippet)
        quoted = snippet.partition("—")[0].strip("…")
        for label in dict.fromkeys([version, hit.last_version, hit.first_version]):
            with suppress_and_log(StateArkError):
                notes = self._waiting_notes(hit.slug) if label == "latest" else ()
                found = _spots(hit, self._savepoint(hit.slug, label), notes)
                spots = [(_squeezed(text), page, place) for text, page, place in found]
                whole = [spot for spot in spots if spot[0] and f"{snippet}—".startswith(f"{spot[0]}—")]
                if fitting := sorted(whole, key=lambda spot: -len(spot[0])) or [s for s in spots if quoted in s[0]]:
                    return fitting[0][1], fitting[0][2]
        return None


def _spots(hit: SearchHit, savepoint: Savepoint, waiting_notes: Sequence[JournalEntry]) -> Iterator[_Spot]:
    label, is_note = savepoint.version, hit.where == "journal"
    if hit.where in TEXT_FIELDS:
        yield getattr(savepoint.state, hit.where), (label,), hit.where
    items = [*savepoint.unconfirmed, *retired_items(savepoint), *(() if is_note else listed_items(savepoint))]
    for item in items:
        if is_note or item.field == hit.where:
            yield item.text, (label, "items", item.id), "item"
    for note in (*waiting_notes, *savepoint.journal):
        yield note.summary, (label,), f"note-{note.id}"


def _squeezed(text: str) -> str:
    return "".join(text.split()).casefold()
