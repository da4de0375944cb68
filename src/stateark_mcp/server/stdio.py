"""Serving on stdin and stdout."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator
from typing import IO, Any

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage

from stateark_core import Store
from stateark_mcp.server.build import ToolHandlers, server_around
from stateark_mcp.server.working_folder import WorkingFolder
from stateark_mcp.tools import wire
from stateark_mcp.tools.toolbox import Toolbox

_PIECE_BYTES = 1 << 20
_SETTLE_SECONDS = 0.05
_GREETING_SECONDS = 2


class _Requests:
    """Stdin for the SDK: within the limits, and open until the last call has been answered."""

    def __init__(self, stream: IO[bytes], tools: ToolHandlers) -> None:
        self._stream = stream
        self._tools = tools
        self.replies: Any = None

    async def __aiter__(self) -> AsyncIterator[str]:
        while request := await anyio.to_thread.run_sync(self._read, abandon_on_cancel=True):
            if isinstance(request, str):
                yield request
            else:
                await self.replies.send(SessionMessage(request))
        await anyio.sleep(_SETTLE_SECONDS)
        while self._tools.in_flight:
            await anyio.sleep(_SETTLE_SECONDS)
        await anyio.sleep(_SETTLE_SECONDS)

    def _read(self) -> str | types.JSONRPCError:
        line = bytearray(piece := self._stream.readline(_PIECE_BYTES))
        while piece and not piece.endswith(b"\n"):
            piece = self._stream.readline(_PIECE_BYTES)
            line += piece
            # Of a request past the limit, the middle is dropped. Its id is at one of the ends.
            del line[wire.MAX_REQUEST_BYTES : -wire.ID_WITHIN_BYTES]
        try:
            return wire.read_request(bytes(line)).decode()
        except wire.RefusedRequestError as refusal:
            return types.JSONRPCError.model_validate(refusal.response)


async def _serve(store: Store) -> None:
    toolbox = Toolbox(store)
    working_folder = WorkingFolder(store)
    tools = ToolHandlers(toolbox, working_folder)
    server = server_around(toolbox, tools)
    server.add_notification_handler(
        "notifications/roots/list_changed", types.NotificationParams, working_folder.forget_roots
    )
    # A private descriptor: at exit, Python must not wait for a thread that is still reading sys.stdin.
    requests: Any = _Requests(os.fdopen(os.dup(sys.stdin.fileno()), "rb", closefd=False), tools)
    async with stdio_server(stdin=requests) as (reading, writing), anyio.create_task_group() as tasks:
        requests.replies = writing
        tasks.start_soon(_push_unsent, store, tools)
        await server.run(reading, writing, server.create_initialization_options())
        tasks.cancel_scope.cancel()


async def _push_unsent(store: Store, tools: ToolHandlers) -> None:
    """Its imports would share the interpreter with the first answers, which the host is timing."""
    with anyio.move_on_after(_GREETING_SECONDS):
        await tools.were_listed.wait()
        await anyio.sleep(_SETTLE_SECONDS)
    store.mirror.push_unsent()


def serve_stdio(store: Store) -> None:
    with contextlib.suppress(KeyboardInterrupt):
        anyio.run(_serve, store)
