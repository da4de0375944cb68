"""The pages about projects and versions. None of them writes."""

import math

import falcon
from attrs import frozen
from falcon import Request, Response

from stateark_core import Finding, ProjectSummary, StateArkError, Store
from stateark_http.web.pages import Pages
from stateark_http.web.patches import tabulated
from stateark_http.web.timeline import StateSizes, branch_graph, size_plot
from stateark_http.web.tree import file_tree

_ROWS_A_PAGE = 50
_DIFF_ROWS, _ONE_FILE_DIFF_ROWS = 4_000, 20_000


@frozen
class RowsShown:
    number: int
    last: int
    rows: range


def _rows_shown(req: Request, total: int) -> RowsShown:
    last = max(math.ceil(total / _ROWS_A_PAGE), 1)
    number = min(req.get_param_as_int("page", min_value=1, default=1), last)
    return RowsShown(number, last, range(total)[(number - 1) * _ROWS_A_PAGE : number * _ROWS_A_PAGE])


class Viewer:
    def __init__(self, store: Store, pages: Pages) -> None:
        self._store = store
        self._pages = pages
        self._sizes = StateSizes(store)

    def on_get_projects(self, req: Request, resp: Response) -> None:
        if query := (req.get_param("q") or "").strip():
            self._search(req, resp, query)
            return
        projects = self._store.projects()
        page = _rows_shown(req, len(projects))
        rows = [(projects[row], self._open_warnings(projects[row])) for row in page.rows]
        self._pages.render(req, resp, "projects.html", rows=rows, page=page, root=self._store.root)

    def _open_warnings(self, summary: ProjectSummary) -> tuple[Finding, ...]:
        try:
            return self._store.project(summary.slug).resume().warnings
        except StateArkError as error:
            return (Finding("artifact_damaged", str(error)),)

    def _search(self, req: Request, resp: Response, query: str) -> None:
        within = req.get_param("project") or None
        hits = self._store.search(query, within)
        page = _rows_shown(req, len(hits))
        shown = [hits[row] for row in page.rows]
        self._pages.render(req, resp, "search.html", query=query, within=within, hits=shown, total=len(hits), page=page)

    def on_get_project(self, req: Request, resp: Response, slug: str) -> None:
        project = self._store.project(slug)
        history, latest = project.history(), project.resume()
        newest_first = history.versions[::-1]
        page = _rows_shown(req, len(newest_first))
        on_main = [info for info in newest_first[page.rows.start :] if info.branch == latest.savepoint.branch]
        self._pages.render(
            req,
            resp,
            "project.html",
            slug=slug,
            name=history.project,
            history=history,
            latest=latest,
            page=page,
            shown=[newest_first[row] for row in page.rows],
            graph=branch_graph(newest_first, page.rows),
            plot=size_plot(self._sizes.of(slug, on_main[::-1]), self._store.settings.reply_max_bytes),
        )

    def on_get_savepoint(self, req: Request, resp: Response, slug: str, version: str) -> None:
        project = self._store.project(slug)
        resume, history = project.resume(version), project.history()
        savepoint = resume.savepoint
        self._pages.render(
            req,
            resp,
            "savepoint.html",
            slug=slug,
            name=history.project,
            resume=resume,
            savepoint=savepoint,
            newer=[info.version for info in history.versions if savepoint.version in info.parent_versions],
            tree=file_tree(savepoint.files),
        )

    def on_get_diff(self, req: Request, resp: Response, slug: str) -> None:
        project, file = self._store.project(slug), req.get_param("file") or None
        diff = project.diff(req.get_param("from") or None, req.get_param("to") or "latest", file=file)
        self._pages.render(
            req,
            resp,
            "diff.html",
            slug=slug,
            name=diff.project,
            diff=diff,
            file=file,
            history=project.history(),
            patches=tabulated(diff.patches, _ONE_FILE_DIFF_ROWS if file else _DIFF_ROWS),
        )

    def on_get_handoff(self, req: Request, resp: Response, slug: str, version: str) -> None:
        resp.data = self._store.project(slug).handoff(version).encode()
        resp.content_type = falcon.MEDIA_TEXT
