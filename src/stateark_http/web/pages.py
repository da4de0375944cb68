"""Rendering a template, and the files that every page loads."""

from datetime import datetime
from importlib import resources
from typing import Any
from urllib.parse import quote, urlencode

import falcon
import jinja2
from attrs import frozen
from falcon import Request, Response

from stateark_http.site import Site
from stateark_http.web.markup import StateMarkup

_ASSET_TYPES = {
    "style.css": "text/css; charset=utf-8",
    "script.js": "text/javascript; charset=utf-8",
    "icon.svg": "image/svg+xml",
}
_FIELD_TITLES = {
    "executive_summary": "Summary",
    "validated_findings": "Findings",
    "resume_instructions": "How to resume",
}


@frozen
class RelativeUrls:
    """Relative addresses, which hold behind any proxy and under any path. `key` is None for a stranger."""

    root: str
    key: str | None

    def asset(self, name: str) -> str:
        return f"{self.root}assets/{name}"

    def ui(self, *parts: str, **query: object) -> str:
        return f"{self.root}ui/{self.key}/{quote(as_utf8('/'.join(parts)))}{_query(query)}"

    def upload(self, **query: object) -> str:
        return f"{self.root}upload/{self.key}{_query(query)}"


def _query(values: dict[str, object]) -> str:
    given = {name: as_utf8(str(value)) for name, value in values.items() if value}
    return f"?{urlencode(given)}" if given else ""


class Pages:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        markup = StateMarkup()
        self._templates.filters.update(
            prose=markup.prose, line=markup.line, size=size, counted=_counted, moment=_moment, field=_field_title
        )

    def links(self, req: Request) -> RelativeUrls:
        key = self._site.key.in_url if req.context.get("has_key") else None
        return RelativeUrls("../" * (req.path.count("/") - 1) or "./", key)

    def render(self, req: Request, resp: Response, template: str, /, **values: Any) -> None:
        page = self._templates.get_template(template).render(links=self.links(req), **values)
        resp.content_type = falcon.MEDIA_HTML
        resp.data = as_utf8(page)


def as_utf8(body: str) -> bytes:
    """For a page, an address or an error as it leaves. The name of an undecodable folder holds lone surrogates."""
    return body.encode(errors="replace")


class Assets:
    def on_get(self, req: Request, resp: Response, name: str) -> None:
        if name not in _ASSET_TYPES:
            raise falcon.HTTPRouteNotFound
        resp.content_type = _ASSET_TYPES[name]
        resp.cache_control = ["max-age=300"]
        resp.data = (resources.files(__package__) / "assets" / name).read_bytes()


def size(count: float) -> str:
    for unit, scale in (("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)):
        if count >= scale:
            return f"{count / scale:.1f}".removesuffix(".0") + f" {unit}"
    return f"{count} B"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _moment(timestamp: str) -> str:
    """In the server's time zone. The script restates it in the reader's."""
    try:
        return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")
    except (ValueError, OverflowError, OSError):
        return timestamp


def _field_title(field: str) -> str:
    return _FIELD_TITLES.get(field) or field.replace("_", " ").capitalize()
