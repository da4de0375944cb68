"""Rendering a template, and the files that every page loads."""

import re
from datetime import datetime
from importlib import resources
from typing import Any
from urllib.parse import quote, urlencode

import falcon
import jinja2
from attrs import frozen
from falcon import Request, Response
from markupsafe import Markup, escape

from stateark_core import Unconfirmed
from stateark_http.access import csrf
from stateark_http.access.bounded import Tickets
from stateark_http.language import current_language, gettext, ngettext
from stateark_http.site import Site
from stateark_http.web import labels
from stateark_http.web.marks import Marks, marked
from stateark_http.web.outcome import Outcome
from stateark_http.web.prose import prose

_ASSET_TYPES = {
    "style.css": "text/css; charset=utf-8",
    "script.js": "text/javascript; charset=utf-8",
    "icon.svg": "image/svg+xml",
}


@frozen
class RelativeUrls:
    """Relative addresses, which hold behind any proxy and under any path. `key` is None for a stranger."""

    root: str
    key: str | None

    def asset(self, name: str) -> str:
        return f"{self.root}assets/{name}"

    def ui(self, *parts: str, anchor: str = "", **query: object) -> str:
        fragment = anchor and f"#{quote(anchor)}"
        return f"{self.root}ui/{self.key}/{quote(as_utf8('/'.join(parts)))}{_query(query)}{fragment}"

    def upload(self, **query: object) -> str:
        return f"{self.root}upload/{self.key}{_query(query)}"


def _query(values: dict[str, object]) -> str:
    given = {name: as_utf8(str(value)) for name, value in values.items() if value}
    return f"?{urlencode(given)}" if given else ""


class Pages:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._outcomes: Tickets[Outcome] = Tickets(seconds=3600, most=256)
        self._templates = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__),
            extensions=["jinja2.ext.i18n"],
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.install_gettext_callables(gettext, ngettext, newstyle=True)  # type: ignore[attr-defined]
        self._templates.filters.update(prose=prose, commands=_with_commands, marked=marked, size=size, moment=_moment)
        self._templates.tests.update(unconfirmed=lambda item: isinstance(item, Unconfirmed))
        # Not as filters: Jinja would work those out once, in the language of the first request.
        self._templates.globals.update(labels=labels, language=current_language)

    def links(self, req: Request) -> RelativeUrls:
        key = self._site.key.in_url if req.context.get("has_key") else None
        return RelativeUrls("../" * (req.path.count("/") - 1) or "./", key)

    def address_of(self, req: Request, outcome: Outcome) -> str:
        """The address holds a ticket and not the message, so that no link can put words on a page."""
        return self.links(req).ui(*outcome.page, done=self._outcomes.issue(outcome), anchor=outcome.anchor)

    def outcome(self, req: Request) -> Outcome | None:
        return self._outcomes.peek(req.get_param("done") or "")

    def render(self, req: Request, resp: Response, template: str, /, **values: Any) -> None:
        has_key = req.context.get("has_key")
        page = self._templates.get_template(template).render(
            links=self.links(req),
            marks=Marks(req.get_param("mark") or "", req.get_param("at") or ""),
            token=csrf.new_token(self._site.key) if has_key else None,
            outcome=self.outcome(req) if has_key else None,
            **values,
        )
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


def _with_commands(message: str) -> Markup:
    """One of StateArk's own messages, which put a command between backticks."""
    return Markup(re.sub(r"`(stateark [^`]+)`", r"<code>\1</code>", str(escape(message))))


def _moment(timestamp: str) -> str:
    """In the server's time zone. The script restates it in the reader's."""
    try:
        return datetime.fromisoformat(timestamp).astimezone().strftime("%Y-%m-%d %H:%M")
    except (ValueError, OverflowError, OSError):
        return timestamp
