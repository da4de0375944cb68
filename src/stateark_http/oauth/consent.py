"""The page on which the owner lets a client in."""

import threading
from urllib.parse import parse_qsl, urlsplit

import falcon
from falcon import Request, Response

from stateark_http.access.bounded import RateLimit
from stateark_http.guards import POLICY_WITHOUT_FORMS, require_admission
from stateark_http.language import gettext as _
from stateark_http.oauth.endpoints import small_body
from stateark_http.oauth.provider import Application, Provider
from stateark_http.site import Site
from stateark_http.web.pages import Pages

_WRONG_KEYS_A_MINUTE = 5


class ConsentPage:
    """The request's ticket is the form's CSRF token too: random, expiring, and good for one decision."""

    def __init__(self, site: Site, provider: Provider, pages: Pages) -> None:
        self._site = site
        self._provider = provider
        self._pages = pages
        self._wrong_keys = RateLimit(_WRONG_KEYS_A_MINUTE)
        self._answering = threading.Lock()

    def on_get(self, req: Request, resp: Response) -> None:
        ticket = req.get_param("request") or ""
        application = _required(self._provider.applications.peek(ticket))
        if application.answer:
            raise _too_late()
        self._show(req, resp, application, ticket, may_write=application.wants_to_write)

    def on_post(self, req: Request, resp: Response) -> None:
        form = dict(parse_qsl(small_body(req).decode(errors="replace")))
        ticket, may_write = form.get("csrf", ""), form.get("access") == "write"
        application = _required(self._provider.applications.peek(ticket))
        allows = form.get("decision") == "allow"
        if allows:
            # Counted before the key is looked at, so that guesses made in parallel are limited too.
            require_admission(self._wrong_keys)
            if not self._site.key.matches(form.get("key", "").strip()):
                resp.status = 403
                self._show(req, resp, application, ticket, may_write=may_write, refused=True)
                return
            self._wrong_keys.refund()
        raise falcon.HTTPSeeOther(self._answer(application, allows=allows, may_write=may_write))

    def _answer(self, application: Application, *, allows: bool, may_write: bool) -> str:
        """After a double click, the browser follows only the second reply. So that repeats the first."""
        with self._answering:
            if application.answer is None:
                provider = self._provider
                address = provider.approve(application, may_write=may_write) if allows else provider.deny(application)
                application.answer = allows, address
        if application.answer[0] != allows:
            raise _too_late()
        return application.answer[1]

    def _show(self, req: Request, resp: Response, application: Application, ticket: str, **form: bool) -> None:
        redirect = urlsplit(str(application.params.redirect_uri))
        is_web = redirect.scheme in ("http", "https")
        # Browsers apply form-action to every redirect that follows the form, and those are the client's.
        resp.set_header("Content-Security-Policy", POLICY_WITHOUT_FORMS)
        self._pages.render(
            req,
            resp,
            "consent.html",
            application=application,
            destination=redirect.netloc
            if is_web
            else _("the app that opens %(scheme)s: links") % {"scheme": redirect.scheme},
            csrf=ticket,
            **{"refused": False, **form},
        )


def _required(application: Application | None) -> Application:
    if application is None:
        raise _too_late()
    return application


def _too_late() -> falcon.HTTPError:
    return falcon.HTTPBadRequest(
        description=_("This request has expired or was already answered. Connect again from your chat.")
    )
