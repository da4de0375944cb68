"""The page on which the owner lets a client in."""

from urllib.parse import parse_qsl, urlsplit

import falcon
from falcon import Request, Response

from stateark_http.access.bounded import RateLimit
from stateark_http.guards import POLICY_WITHOUT_FORMS, require_admission
from stateark_http.oauth.endpoints import small_body
from stateark_http.oauth.provider import Application, Provider
from stateark_http.site import Site
from stateark_http.web.pages import Pages

_WRONG_KEYS_A_MINUTE = 5


class ConsentPage:
    """The request's ticket is the form's CSRF token too: random, expiring, and spent by each answer."""

    def __init__(self, site: Site, provider: Provider, pages: Pages) -> None:
        self._site = site
        self._provider = provider
        self._pages = pages
        self._wrong_keys = RateLimit(_WRONG_KEYS_A_MINUTE)

    def on_get(self, req: Request, resp: Response) -> None:
        ticket = req.get_param("request") or ""
        application = _required(self._provider.applications.peek(ticket))
        self._show(req, resp, application, ticket, may_write=application.wants_to_write)

    def on_post(self, req: Request, resp: Response) -> None:
        form = dict(parse_qsl(small_body(req).decode(errors="replace")))
        ticket, may_write = form.get("csrf", ""), form.get("access") == "write"
        applications = self._provider.applications
        _required(applications.peek(ticket))
        if form.get("decision") != "allow":
            raise falcon.HTTPSeeOther(self._provider.deny(_required(applications.redeem(ticket))))
        # Counted before the key is looked at, so that guesses made in parallel are limited too.
        require_admission(self._wrong_keys)
        application = _required(applications.redeem(ticket))
        if self._site.key.matches(form.get("key", "").strip()):
            self._wrong_keys.refund()
            raise falcon.HTTPSeeOther(self._provider.approve(application, may_write=may_write))
        resp.status = 403
        self._show(req, resp, application, applications.issue(application), may_write=may_write, refused=True)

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
            destination=redirect.netloc if is_web else f"the app that opens {redirect.scheme}: links",
            csrf=ticket,
            **{"refused": False, **form},
        )


def _required(application: Application | None) -> Application:
    if application is None:
        raise falcon.HTTPBadRequest(
            description="This request has expired or was already answered. Connect again from your chat."
        )
    return application
