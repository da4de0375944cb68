"""The project that an address names."""

import unicodedata
from typing import Any

import falcon
from attrs import frozen
from falcon import Request, Response

from stateark_core import NotFoundError, Project, Store
from stateark_http.logs import suppress_and_log
from stateark_http.web.pages import Pages
from stateark_http.web.versions import Versions


@frozen
class Place:
    project: Project
    slug: str
    versions: Versions

    @classmethod
    def of(cls, project: Project) -> "Place":
        return cls(project, project.path.name, Versions(project))


class ProjectPages:
    """The base of every group of pages about one project."""

    def __init__(self, store: Store, pages: Pages) -> None:
        self._store = store
        self._pages = pages

    def _place(self, req: Request, slug: str) -> Place:
        project = self._store.project(slug)
        if not project.exists:
            self._follow_if_moved(req, slug)
        return Place.of(project)

    def _follow_if_moved(self, req: Request, slug: str) -> None:
        links = self._pages.links(req)
        if _letters(slug) in map(_letters, self._store.trashed()):
            raise falcon.HTTPSeeOther(links.ui("-", "trash"))
        with suppress_and_log(NotFoundError):
            found = self._store.find(slug)
            # `find` also forgives a typo, but an address should not lead to a project that it never named.
            if any(_letters(name).startswith(_letters(slug)) for name in found.former_names):
                address = links.ui(found.path.name, *req.path.split("/")[4:])
                raise falcon.HTTPSeeOther(f"{address}?{req.query_string}".removesuffix("?"))

    def _show(self, req: Request, resp: Response, place: Place, template: str, /, **values: Any) -> None:
        known = {"slug": place.slug, "name": place.project.name, "versions": place.versions}
        self._pages.render(req, resp, template, **known, **values)


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).lower()))
