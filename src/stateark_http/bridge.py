"""The SDK speaks ASGI and waitress WSGI. This carries one whole request over, and its whole answer back."""

import anyio
from falcon import Request, Response
from starlette.types import ASGIApp, Message

_SET_BY_THE_SERVER = ("content-length", "connection", "transfer-encoding")


async def relay(app: ASGIApp, req: Request, body: bytes, resp: Response) -> None:
    headers = {**req.headers_lower, "content-length": str(len(body))}
    scope = {
        "type": "http",
        "method": req.method,
        # The path holds the key. The SDK does no routing, so it is not given the real path.
        "path": "/",
        "query_string": req.query_string.encode("latin-1"),
        "headers": [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers.items()],
    }
    unread: list[Message] = [{"type": "http.request", "body": body}]
    pieces: list[bytes] = []

    async def receive() -> Message:
        if not unread:
            await anyio.sleep_forever()
        return unread.pop()

    async def send(message: Message) -> None:
        pieces.append(message.get("body", b""))
        if message["type"] == "http.response.start":
            resp.status = message["status"]
            for name, value in message.get("headers", ()):
                if name.decode().lower() not in _SET_BY_THE_SERVER:
                    resp.set_header(name.decode(), value.decode("latin-1"))

    await app(scope, receive, send)
    resp.data = b"".join(pieces)
