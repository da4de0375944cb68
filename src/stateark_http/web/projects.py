"""The pages about the whole store: its projects, its trash and its clients."""

import unicodedata

from falcon import Request, Response

from stateark_core import ProjectSummary, Store
from stateark_http.access.tokens import Tokens
from stateark_http.web.attention import Attention, Cards
from stateark_http.web.pages import Pages
from stateark_http.web.paging import rows_shown
from stateark_http.web.search import SearchPage


class StorePages:
    def __init__(self, store: Store, pages: Pages, tokens: Tokens) -> None:
        self._store = store
        self._pages = pages
        self._tokens = tokens
        self._search = SearchPage(store, pages)
        self._cards = Cards()

    def on_get(self, req: Request, resp: Response) -> None:
        if any(map(req.has_param, ("q", "since", "until"))):
            self._search.on_get(req, resp)
            return
        everything, words = self._store.projects(), (req.get_param("name") or "").strip()
        projects = [each for each in everything if _fits(each, words)]
        known: dict[str, Attention] = {}
        if only_waiting := bool(req.get_param("attention")):
            known = {each.slug: self._attention(each) for each in projects}
            projects = [each for each in projects if known[each.slug]]
        page = rows_shown(req, len(projects))
        self._pages.render(
            req,
            resp,
            "projects.html",
            rows=[(each, known.get(each.slug) or self._attention(each)) for each in page.of(projects)],
            page=page,
            words=words,
            only_waiting=only_waiting,
            is_empty=not everything,
            trashed=len(self._store.trashed()),
            root=self._store.root,
        )

    def _attention(self, summary: ProjectSummary) -> Attention:
        return self._cards.attention_in(self._store.project(summary.slug))

    def on_get_trash(self, req: Request, resp: Response) -> None:
        self._pages.render(req, resp, "trash.html", names=self._store.trashed())

    def on_get_clients(self, req: Request, resp: Response) -> None:
        self._pages.render(req, resp, "clients.html", tokens=self._tokens.read().tokens)


def _fits(summary: ProjectSummary, words: str) -> bool:
    about = _folded(f"{summary.name} {summary.description or ''} {summary.headline}")
    return all(word in about for word in _folded(words).split())


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
