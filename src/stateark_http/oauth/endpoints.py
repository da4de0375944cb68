"""The SDK's OAuth handlers as falcon resources.

The SDK's own routes are not used, because they answer every origin with `*`.
"""

from collections.abc import Awaitable, Callable
from urllib.parse import parse_qs

import anyio
import falcon
import starlette.formparsers
import starlette.requests
import starlette.responses
from falcon import Request, Response
from mcp.server.auth.handlers.authorize import AuthorizationHandler
from mcp.server.auth.handlers.register import RegistrationHandler
from mcp.server.auth.handlers.revoke import RevocationHandler
from mcp.server.auth.handlers.token import TokenHandler
from mcp.server.auth.middleware.client_auth import ClientAuthenticator
from mcp.server.auth.provider import construct_redirect_uri
from mcp.server.auth.routes import build_metadata
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions, RevocationOptions
from starlette.routing import request_response

from stateark_http.access.bounded import RateLimit
from stateark_http.bridge import relay
from stateark_http.guards import require_admission, require_size
from stateark_http.oauth.provider import SCOPES, Provider
from stateark_http.site import Site

RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource"
_MAX_BYTES = 8 * 1024
_REGISTRATIONS_A_MINUTE, _AUTHORIZATIONS_A_MINUTE, _FAILURES_A_MINUTE = 10, 40, 30

Handler = Callable[[starlette.requests.Request], Awaitable[starlette.responses.Response]]


class OAuthEndpoints:
    def __init__(self, site: Site, provider: Provider) -> None:
        self._site = site
        self._provider = provider
        self._authenticator = ClientAuthenticator(provider)
        self._registrations = RateLimit(_REGISTRATIONS_A_MINUTE)
        self._authorizations = RateLimit(_AUTHORIZATIONS_A_MINUTE)
        self._failures = RateLimit(_FAILURES_A_MINUTE)

    def on_get_resource_metadata(self, req: Request, resp: Response) -> None:
        resp.media = {
            "resource": self._site.token_url,
            "resource_name": "StateArk",
            "authorization_servers": [self._site.url],
            "scopes_supported": SCOPES,
            "bearer_methods_supported": ["header"],
        }

    def on_get_server_metadata(self, req: Request, resp: Response) -> None:
        # Through AuthSettings, the issuer gains no final slash. Clients compare it letter by letter.
        settings = AuthSettings.model_validate({"issuer_url": self._site.url, "resource_server_url": None})
        registration = ClientRegistrationOptions(enabled=True, valid_scopes=SCOPES)
        metadata = build_metadata(settings.issuer_url, None, registration, RevocationOptions(enabled=True))
        metadata.authorization_response_iss_parameter_supported = True
        resp.media = metadata.model_dump(mode="json", exclude_none=True)

    def on_post_register(self, req: Request, resp: Response) -> None:
        require_admission(self._registrations)
        handler = RegistrationHandler(self._provider, ClientRegistrationOptions(enabled=True))
        _handle(handler.handle, req, small_body(req), resp)

    def on_get_authorize(self, req: Request, resp: Response) -> None:
        require_admission(self._authorizations)
        if len(req.query_string) > _MAX_BYTES:
            raise falcon.HTTPUriTooLong(description="An authorization request holds at most 8 KiB.")
        _handle(AuthorizationHandler(self._provider).handle, req, small_body(req), resp)
        # The metadata promises `iss` on every answer, and the SDK leaves it off its errors.
        if resp.location and not resp.location.startswith(f"{self._site.url}/consent?"):
            resp.set_header("Location", construct_redirect_uri(resp.location, iss=self._site.url))

    on_post_authorize = on_get_authorize

    def on_post_token(self, req: Request, resp: Response) -> None:
        body = small_body(req)
        if all(map(self._provider.is_our_resource, parse_qs(body.decode(errors="replace")).get("resource", []))):
            _handle(TokenHandler(self._provider, self._authenticator).handle, req, body, resp)
        else:
            resp.status, resp.media = 400, {"error": "invalid_target"}
        self._count_failure(resp)

    def on_post_revoke(self, req: Request, resp: Response) -> None:
        _handle(RevocationHandler(self._provider, self._authenticator).handle, req, small_body(req), resp)
        self._count_failure(resp)

    def _count_failure(self, resp: Response) -> None:
        """A good request always passes, or a stranger's noise could cut off a connected chat."""
        if resp.status_code >= 400:
            require_admission(self._failures)


def small_body(req: Request) -> bytes:
    require_size(req, _MAX_BYTES, "A sign-in request holds at most 8 KiB.")
    return req.bounded_stream.read()


def _handle(handler: Handler, req: Request, body: bytes, resp: Response) -> None:
    if (req.content_type or "").lower().startswith("multipart/"):
        raise falcon.HTTPUnsupportedMediaType(description="OAuth requests are not multipart.")
    try:
        anyio.run(relay, request_response(handler), req, body, resp)
    except starlette.formparsers.MultiPartException as error:
        raise falcon.HTTPBadRequest(description=error.message) from error
