"""The pages that show where a project stands, or stood."""

from collections.abc import Sequence
from typing import Any

import falcon
from falcon import Request, Response

from stateark_core import DatedItem, Resume, Store, Unconfirmed
from stateark_http.language import gettext as _
from stateark_http.web.attention import attention_in, likeliest_rivals, unreviewed
from stateark_http.web.labels import LIST_FIELDS, TEXT_FIELDS
from stateark_http.web.pages import Pages
from stateark_http.web.paging import rows_shown
from stateark_http.web.place import Place, ProjectPages
from stateark_http.web.timeline import StateSizes, branch_graph, size_plot
from stateark_http.web.tree import file_tree

_TIMELINE_ROWS = 25


class Viewer(ProjectPages):
    def __init__(self, store: Store, pages: Pages) -> None:
        super().__init__(store, pages)
        self._sizes = StateSizes(store)

    def on_get_project(self, req: Request, resp: Response, slug: str) -> None:
        latest = self._place(req, slug).project.resume()
        # That may have pulled, so the versions are read after it.
        place = self._place(req, slug)
        newest_first = place.versions.newest_first
        page = rows_shown(req, len(newest_first), _TIMELINE_ROWS)
        on_main = [info for info in newest_first[page.rows.start :] if info.branch == latest.savepoint.branch]
        self._show(
            req,
            resp,
            place,
            "project.html",
            **_standing(place, latest, is_open=True),
            former_names=place.project.former_names,
            page=page,
            shown=page.of(newest_first),
            graph=branch_graph(newest_first, page.rows),
            plot=size_plot(self._sizes.of(place.slug, on_main[::-1]), self._store.settings.reply_max_bytes),
        )

    def on_get_savepoint(self, req: Request, resp: Response, slug: str, version: str) -> None:
        resume = self._place(req, slug).project.resume(version)
        place = self._place(req, slug)
        is_open = place.versions.is_open(resume.savepoint.version)
        self._show(req, resp, place, "savepoint.html", **_standing(place, resume, is_open=is_open))

    def on_get_text(self, req: Request, resp: Response, slug: str, version: str, field: str) -> None:
        place = self._place(req, slug)
        if field not in TEXT_FIELDS:
            raise falcon.HTTPNotFound(description=_("A state has no such text."))
        self._show(req, resp, place, "text.html", savepoint=place.project.get(version), field=field)

    def on_get_review(self, req: Request, resp: Response, slug: str, version: str) -> None:
        place = self._place(req, slug)
        review = place.project.review(branch=place.project.get(version).branch)
        items = [each for each in place.project.items(review.version) if each.item.field not in TEXT_FIELDS]
        fresh = unreviewed(review.related)
        grouped = {each.item.id for group in fresh for each in group}
        others = [each for each in items if each.item.id not in grouped]
        self._show(
            req,
            resp,
            place,
            "review.html",
            version=review.version,
            groups=fresh,
            unconfirmed=[each for each in others if isinstance(each.item, Unconfirmed)],
            lists=_by_field(others),
        )

    def on_get_handoff(self, req: Request, resp: Response, slug: str, version: str) -> None:
        resp.data = self._place(req, slug).project.handoff(version).encode()
        resp.content_type = falcon.MEDIA_TEXT

    def on_get_paste(self, req: Request, resp: Response, slug: str, version: str) -> None:
        place = self._place(req, slug)
        self._show(req, resp, place, "paste.html", version=place.project.get(version).version)

    def on_get_settings(self, req: Request, resp: Response, slug: str) -> None:
        place = self._place(req, slug)
        project = place.project
        linked, recording = project.links(), project.links(autosave=True)
        self._show(req, resp, place, "settings.html", folder=project.path, linked=linked, recording=recording)


def _standing(place: Place, resume: Resume, *, is_open: bool) -> dict[str, Any]:
    """What the project's page and a version's page both show."""
    savepoint = resume.savepoint
    items = place.project.items(savepoint.version)
    current = [each for each in items if not isinstance(each.item, Unconfirmed)]
    return {
        "resume": resume,
        "savepoint": savepoint,
        "version": savepoint.version,
        "is_open": is_open,
        "texts": {each.item.field: each for each in current if each.item.field in TEXT_FIELDS},
        "lists": _by_field(items),
        "attention": attention_in(place.project, resume, is_open=is_open),
        "related": likeliest_rivals(place.project.review(branch=savepoint.branch).related) if is_open else [],
        "tree": file_tree(savepoint.files),
    }


def _by_field(items: Sequence[DatedItem]) -> dict[str, list[DatedItem]]:
    """The current items of each list that has any."""
    current = [each for each in items if not isinstance(each.item, Unconfirmed)]
    lists = {field: [each for each in current if each.item.field == field] for field in LIST_FIELDS}
    return {field: listed for field, listed in lists.items() if listed}
