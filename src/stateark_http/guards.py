"""What every request must pass, and what every response carries."""

from typing import Any

import falcon
from falcon import Request, Response

from stateark_http.access.bounded import RateLimit
from stateark_http.site import Site

POLICY_WITHOUT_FORMS = (
    "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": f"{POLICY_WITHOUT_FORMS}; form-action 'self'",
    "X-Content-Type-Options": "nosniff",
    # Addresses hold the key. With no-referrer, browsers would post our own forms with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
    "X-Robots-Tag": "noindex",
    "Vary": "Origin",
}
_CORS_HEADERS = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": (
        "Authorization, Content-Type, Last-Event-ID, Mcp-Method, Mcp-Name, Mcp-Protocol-Version, Mcp-Session-Id"
    ),
    "Access-Control-Expose-Headers": "WWW-Authenticate",
}


class Guards:
    """Falcon middleware. A route with `{key}` is closed to all who lack the key, whatever the method."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def process_request(self, req: Request, resp: Response) -> None:
        resp.set_headers(_HEADERS)
        host, origin = req.get_header("Host") or "", req.get_header("Origin")
        if not self._site.allows_host(host):
            raise falcon.HTTPForbidden(
                description="This host name is not allowed. If it is yours, add it to STATEARK_ALLOWED_HOSTS."
            )
        if origin is None:
            return
        if not self._site.allows_origin(origin, host):
            raise falcon.HTTPForbidden(
                description="This origin is not allowed. If it is yours, add it to STATEARK_ALLOWED_ORIGINS."
            )
        resp.set_headers({"Access-Control-Allow-Origin": origin, **_CORS_HEADERS})

    def process_resource(self, req: Request, resp: Response, resource: object, params: dict[str, Any]) -> None:
        if "key" in params:
            if not self._site.key.matches(params.pop("key")):
                raise falcon.HTTPRouteNotFound
            req.context.has_key = True


def require_size(req: Request, most: int, message: str) -> None:
    """Waitress spools a large body to disk, and gives even a chunked one a length."""
    if (req.content_length or 0) > most:
        raise falcon.HTTPContentTooLarge(description=message)


def require_admission(limit: RateLimit) -> None:
    if not limit.admit():
        raise falcon.HTTPTooManyRequests(
            description="There have been too many attempts. Wait a minute, then try again.", retry_after=limit.SECONDS
        )
