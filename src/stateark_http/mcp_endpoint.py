"""MCP over Streamable HTTP: stateless, with JSON replies."""

import contextlib
import json
from collections.abc import Iterator

import falcon
from anyio.from_thread import BlockingPortal, start_blocking_portal
from falcon import Request, Response
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from stateark_core import Store
from stateark_http.access.bounded import RateLimit
from stateark_http.access.tokens import Token, Tokens
from stateark_http.bridge import relay
from stateark_http.guards import require_admission
from stateark_http.oauth.endpoints import RESOURCE_METADATA_PATH
from stateark_http.oauth.provider import SCOPES
from stateark_http.site import Site
from stateark_http.upload_link import with_notice, without_upload_key
from stateark_mcp.api import MAX_REQUEST_BYTES, Caller, RefusedRequestError, Toolbox, read_request
from stateark_mcp.server import build_server

# Of a request that is too large, this much is read to find its id.
_START_BYTES = 1024
_BAD_TOKENS_A_MINUTE = 60


class McpEndpoint:
    """One server of the SDK for each kind of caller."""

    def __init__(self, store: Store, site: Site, tokens: Tokens) -> None:
        self._site = site
        self._tokens = tokens
        self._bad_tokens = RateLimit(_BAD_TOKENS_A_MINUTE)
        self._writers_toolbox = Toolbox(store, Caller(remote=True))
        self._owner = _manager(Toolbox(store, Caller(upload_page=site.secret_url("upload"))))
        self._writer = _manager(self._writers_toolbox)
        self._reader = _manager(Toolbox(store, Caller(remote=True, read_only=True)))
        self._portal: BlockingPortal

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        with start_blocking_portal() as self._portal, contextlib.ExitStack() as managers:
            for manager in (self._owner, self._writer, self._reader):
                managers.enter_context(self._portal.wrap_async_context_manager(manager.run()))
            yield

    def on_post_with_key(self, req: Request, resp: Response) -> None:
        self._answer(self._owner, req, resp)

    def on_post_with_token(self, req: Request, resp: Response) -> None:
        token = self._authenticated(req)
        read_only = token.read_only or (token.grant is not None and token.grant.narrowed)
        request = self._answer(self._reader if read_only else self._writer, req, resp)
        # Only an OAuth client can ask for more rights. For any other, the tool's own refusal says more.
        if read_only and token.grant and resp.status_code == 200 and self._asks_to_write(request):
            resp.status = 403
            resp.set_header("WWW-Authenticate", self._challenge("insufficient_scope"))
        # The owner may have saved a config or a note that holds the key.
        if resp.data:
            resp.data = self._site.key.masked_in(resp.data.decode()).encode()

    def on_get_with_token(self, req: Request, resp: Response) -> None:
        """Some clients look for the sign-in challenge with a GET."""
        self._authenticated(req)
        raise falcon.HTTPMethodNotAllowed(["POST"])

    def _authenticated(self, req: Request) -> Token:
        site = self._site
        scheme, _, secret = (req.auth or "").partition(" ")
        error = None
        if scheme.lower() == "bearer":
            if token := self._tokens.accepted(secret.strip(), site.token_url if site.oauth else None):
                return token
            require_admission(self._bad_tokens)
            error = "invalid_token"
        raise falcon.HTTPUnauthorized(
            description="This needs a live bearer token. The owner makes one with `stateark token create NAME`.",
            challenges=[self._challenge(error)],
        )

    def _challenge(self, error: str | None) -> str:
        challenge = 'Bearer realm="stateark"'
        if self._site.oauth:
            challenge += f', resource_metadata="{self._site.url}{RESOURCE_METADATA_PATH}/mcp"'
            challenge += f', scope="{" ".join(SCOPES)}"'
        return f'{challenge}, error="{error}"' if error else challenge

    def _asks_to_write(self, request: bytes) -> bool:
        match json.loads(request):
            case {"method": "tools/call", "params": {"name": name}}:
                return any(tool.writes and tool.name == name for tool in self._writers_toolbox.tools)
        return False

    def _answer(self, manager: StreamableHTTPSessionManager, req: Request, resp: Response) -> bytes:
        """Returns the request as it was read."""
        is_too_large = (req.content_length or 0) > MAX_REQUEST_BYTES
        try:
            body = read_request(req.bounded_stream.read(_START_BYTES if is_too_large else None), req.content_length)
        except RefusedRequestError as refusal:
            resp.status, resp.media = 413 if is_too_large else 400, refusal.response
            return b""
        # With a token, the key is not masked: the notice of that would confirm a guess at it.
        masked = without_upload_key(body, self._site) if manager is self._owner else body
        self._portal.call(relay, manager.handle_request, req, masked, resp)
        if masked != body:
            resp.data = with_notice(resp.data or b"")
        return body


def _manager(toolbox: Toolbox) -> StreamableHTTPSessionManager:
    server = build_server(toolbox)
    # The limit has been applied by then, and repairs can make a body up to three times as long.
    return StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=3 * MAX_REQUEST_BYTES
    )
