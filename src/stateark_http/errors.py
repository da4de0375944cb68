"""Every failure as a page for a browser, or as JSON for a program."""

import json
from http import HTTPStatus
from typing import Any

import falcon
from falcon import Request, Response

from stateark_core import StateArkError
from stateark_http.language import gettext as _
from stateark_http.logs import logger
from stateark_http.web.failures import explained
from stateark_http.web.pages import Pages, as_utf8


class ErrorPages:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages

    def handle(self, req: Request, resp: Response, error: Exception, params: dict[str, Any]) -> None:
        """Stands in for falcon's own handler, which would log the address and so the key."""
        if isinstance(error, falcon.HTTPError):
            status, message = explained(error)
            resp.set_headers(error.headers or {})
        elif isinstance(error, StateArkError) and req.context.get("has_key"):
            status, message = explained(error)
        else:
            # The cause may name a local path, which is for the owner alone.
            trace = None if isinstance(error, StateArkError) else error
            logger.error("%s %s failed: %s", req.method, req.uri_template, error, exc_info=trace)
            status, message = 500, _("StateArk could not do that. Its terminal says why; saved versions are unharmed.")
        resp.status = status
        if "text/html" in req.accept:
            typed = req.context.get("typed") or []
            self._pages.render(req, resp, "error.html", status=status, message=message, typed=typed)
        else:
            resp.content_type = falcon.MEDIA_JSON
            code = HTTPStatus(status).name.lower()
            resp.data = as_utf8(json.dumps({"error": code, "error_description": message}, ensure_ascii=False))
