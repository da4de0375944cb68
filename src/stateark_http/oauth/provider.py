"""The decisions that the SDK's handlers leave to us.

Each request runs on an event loop of its own, so these methods may block.
"""

import itertools
import re
import time
from urllib.parse import urlsplit

from attrs import define
from mcp.server.auth.provider import (
    AccessToken,
    AuthorizationCode,
    AuthorizationParams,
    AuthorizeError,
    OAuthAuthorizationServerProvider,
    RefreshToken,
    RegistrationError,
    TokenError,
    construct_redirect_uri,
)
from mcp.shared.auth import OAuthClientInformationFull as Client
from mcp.shared.auth import OAuthToken
from pydantic import AnyUrl

from stateark_http.access.bounded import Tickets
from stateark_http.access.tokens import MAX_NAME_CHARS, Grant, Token, Tokens, TokenTable, hashed, new_secret
from stateark_http.site import Site, is_loopback

READ, WRITE = SCOPES = ["read", "write"]
_CONSENT_SECONDS, _CODE_SECONDS, _ACCESS_SECONDS, _REFRESH_SECONDS = 600, 120, 3600, 90 * 86400
# A client that retries, or refreshes twice at once, is refused but keeps its grant.
_RETRY_SECONDS = 60
_MOST_WAITING, _MOST_UNAPPROVED_CLIENTS, _MOST_SPENT = 500, 100, 20
_REFUSED_SCHEMES = ("about", "blob", "data", "file", "filesystem", "ftp", "javascript", "vbscript", "ws", "wss")
_KEPT_OF_A_CLIENT = {"client_id", "client_name", "grant_types", "redirect_uris", "scope", "token_endpoint_auth_method"}


class _KnownClient(Client):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Hosts ask for scopes of their own invention. Those are accepted, and mean nothing."""
        return (requested_scope or "").split() or None

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """An app on the owner's machine listens on whichever port is free (RFC 8252, section 7.3)."""
        if redirect_uri and _without_loopback_port(redirect_uri) in map(
            _without_loopback_port, self.redirect_uris or ()
        ):
            return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


@define
class Application:
    """A client's request. `answer` is the owner's decision once it is made, and where that sent the browser."""

    client: Client
    params: AuthorizationParams
    answer: tuple[bool, str] | None = None

    @property
    def client_name(self) -> str:
        """Anyone may register under any name, so it is made short and plain."""
        visible = "".join(each if each.isprintable() else " " for each in self.client.client_name or "")
        return " ".join(visible.split())[: MAX_NAME_CHARS - 8].strip() or "Unnamed client"

    @property
    def wants_to_write(self) -> bool:
        return _allows_writing(self.params.scopes or [])


class _Code(AuthorizationCode):
    client_name: str


class Provider(OAuthAuthorizationServerProvider[_Code, RefreshToken, AccessToken]):
    def __init__(self, site: Site, tokens: Tokens) -> None:
        self._site = site
        self._tokens = tokens
        self._codes: Tickets[_Code] = Tickets(seconds=_CODE_SECONDS, most=_MOST_WAITING)
        self.applications: Tickets[Application] = Tickets(seconds=_CONSENT_SECONDS, most=_MOST_WAITING)

    def is_our_resource(self, resource: str | None) -> bool:
        return not resource or resource.rstrip("/") in (self._site.token_url, self._site.url)

    async def register_client(self, client_info: Client) -> None:
        uris = client_info.redirect_uris
        if not (uris and all(_is_safe_redirect(str(uri)) for uri in uris)):
            raise RegistrationError(
                "invalid_redirect_uri",
                "A redirect address is https, http on loopback, or an app's own scheme, with no user or fragment.",
            )
        client_info.scope = " ".join(dict.fromkeys([*SCOPES, *(client_info.scope or "").split()]))
        self._give_secret(client_info)
        with self._tokens.changing() as table:
            table.clients[client_info.client_id] = client_info.model_dump(mode="json", include=_KEPT_OF_A_CLIENT)
            approved = {token.grant.client_id for token in table.tokens if token.grant}
            for client_id in [each for each in table.clients if each not in approved][:-_MOST_UNAPPROVED_CLIENTS]:
                del table.clients[client_id]

    async def get_client(self, client_id: str) -> Client | None:
        registration = self._tokens.read().clients.get(client_id)
        return self._give_secret(_KnownClient.model_validate(registration)) if registration else None

    def _give_secret(self, client: Client) -> Client:
        """The SDK compares the secret itself, so it is derived anew each time and never stored."""
        if client.token_endpoint_auth_method != "none":
            client.client_secret = self._site.key.derive(f"OAuth client {client.client_id}")
        return client

    async def authorize(self, client: Client, params: AuthorizationParams) -> str:
        if not self.is_our_resource(params.resource):
            raise AuthorizeError("invalid_target", f"The only resource here is {self._site.token_url}.")
        if not re.fullmatch(r"[A-Za-z0-9_-]{43}", params.code_challenge):
            raise AuthorizeError("invalid_request", "code_challenge must be an S256 challenge.")
        return f"{self._site.url}/consent?request={self.applications.issue(Application(client, params))}"

    def approve(self, application: Application, *, may_write: bool) -> str:
        """Where to send the owner's browser, with a code."""
        params = application.params
        rights = SCOPES if may_write and application.wants_to_write else [READ]
        code = _Code(
            code="",
            client_id=application.client.client_id,
            client_name=application.client_name,
            scopes=[*rights, *(scope for scope in params.scopes or () if scope not in SCOPES)],
            expires_at=time.time() + _CODE_SECONDS,
            code_challenge=params.code_challenge,
            redirect_uri=params.redirect_uri,
            redirect_uri_provided_explicitly=params.redirect_uri_provided_explicitly,
        )
        return self._back_to_client(params, code=self._codes.issue(code))

    def deny(self, application: Application) -> str:
        return self._back_to_client(application.params, error="access_denied")

    def _back_to_client(self, params: AuthorizationParams, **answer: str) -> str:
        return construct_redirect_uri(str(params.redirect_uri), **answer, state=params.state, iss=self._site.url)

    async def load_authorization_code(self, client: Client, authorization_code: str) -> _Code | None:
        """Even a failed exchange uses the code up."""
        return self._codes.redeem(authorization_code)

    async def exchange_authorization_code(self, client: Client, authorization_code: _Code) -> OAuthToken:
        code = authorization_code
        grant = Grant(
            client_id=client.client_id,
            redirect_uri=str(code.redirect_uri),
            resource=self._site.token_url,
            scopes=code.scopes,
        )
        with self._tokens.changing() as table:
            now = time.time()
            table.tokens = [t for t in table.tokens if not t.grant or now < t.grant.refresh_expires_at]
            name = _free_name(table, code.client_name)
            token = Token(name=name, read_only=WRITE not in code.scopes, grant=grant)
            table.tokens.append(token)
            return _renewed(token, grant, code.scopes)

    async def load_refresh_token(self, client: Client, refresh_token: str) -> RefreshToken | None:
        sha256 = hashed(refresh_token)
        found = _holder_of(self._tokens.read(), sha256)
        if found is None or found[1].resource != self._site.token_url:
            return None
        grant = found[1]
        # A used token is returned too, so that the exchange can notice the replay.
        return RefreshToken(
            token=refresh_token, client_id=grant.client_id, scopes=grant.scopes, expires_at=grant.refresh_expires_at
        )

    async def exchange_refresh_token(
        self, client: Client, refresh_token: RefreshToken, scopes: list[str]
    ) -> OAuthToken:
        sha256, now = hashed(refresh_token.token), int(time.time())
        with self._tokens.changing() as table:
            if found := _holder_of(table, sha256):
                token, grant = found
                if sha256 == grant.refresh_sha256:
                    grant.spent = dict([*grant.spent.items(), (sha256, now)][-_MOST_SPENT:])
                    return _renewed(token, grant, scopes)
                # Two parties hold this grant, and there is no telling which is the thief.
                if now - grant.spent[sha256] > _RETRY_SECONDS:
                    table.tokens.remove(token)
        raise TokenError("invalid_grant", "This refresh token has been used or revoked.")

    async def load_access_token(self, token: str) -> AccessToken | None:
        found = self._tokens.accepted(token, self._site.token_url)
        if found is None or found.grant is None:
            return None
        return AccessToken(token=token, client_id=found.grant.client_id, scopes=found.grant.scopes)

    async def revoke_token(self, token: AccessToken | RefreshToken) -> None:
        sha256 = hashed(token.token)
        with self._tokens.changing() as table:
            refreshed, _ = _holder_of(table, sha256) or (None, None)
            table.tokens = [each for each in table.tokens if each is not refreshed and each.sha256 != sha256]


def _allows_writing(scopes: list[str]) -> bool:
    """Only a client that asks for `read` and not for `write` has asked for less than everything."""
    return WRITE in scopes or READ not in scopes


def _is_safe_redirect(uri: str) -> bool:
    parts = urlsplit(uri)
    if "#" in uri or "@" in parts.netloc or parts.scheme in _REFUSED_SCHEMES:
        return False
    return parts.scheme != "http" or is_loopback(parts.hostname or "")


def _without_loopback_port(uri: AnyUrl) -> str:
    is_local = uri.scheme == "http" and is_loopback(uri.host or "")
    return re.sub(r"^(http://[^/@]+):\d+/", r"\1/", str(uri)) if is_local else str(uri)


def _free_name(table: TokenTable, wanted: str) -> str:
    names = itertools.chain([wanted], (f"{wanted}-{number}" for number in itertools.count(2)))
    return next(name for name in names if not table.named(name))


def _holder_of(table: TokenTable, refresh_sha256: str) -> tuple[Token, Grant] | None:
    for token in table.tokens:
        if token.grant and refresh_sha256 in (token.grant.refresh_sha256, *token.grant.spent):
            return token, token.grant
    return None


def _renewed(token: Token, grant: Grant, scopes: list[str]) -> OAuthToken:
    access, token.sha256 = new_secret()
    refresh, grant.refresh_sha256 = new_secret()
    now = int(time.time())
    grant.expires_at, grant.refresh_expires_at = now + _ACCESS_SECONDS, now + _REFRESH_SECONDS
    grant.narrowed = not _allows_writing(scopes)
    return OAuthToken(access_token=access, refresh_token=refresh, expires_in=_ACCESS_SECONDS, scope=" ".join(scopes))
