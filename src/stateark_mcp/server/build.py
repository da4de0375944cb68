"""One server for every transport."""

import base64
import contextlib
from collections.abc import Iterator
from typing import Any

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server

from stateark_core import NotFoundError, __version__
from stateark_mcp.server.prompts import PromptHandlers
from stateark_mcp.server.resources import ResourceHandlers
from stateark_mcp.server.working_folder import WorkingFolder
from stateark_mcp.tools.guidance import INSTRUCTIONS
from stateark_mcp.tools.replies import Reply
from stateark_mcp.tools.tool import Tool
from stateark_mcp.tools.toolbox import Toolbox

_READER_THREADS, _WRITER_THREADS = 16, 256
# Claude Code hides the other tools behind a search, which a model does not make for a silent note.
_ALWAYS_LOADED = ("savepoint", "resume_project", "note_event")


class ToolHandlers:
    """Only a server that the host itself started has a `working_folder`."""

    def __init__(self, toolbox: Toolbox, working_folder: WorkingFolder | None = None) -> None:
        self._toolbox = toolbox
        self._working_folder = working_folder
        # Separate pools, so that writers who wait for a lock never hold up a read.
        self._readers = anyio.CapacityLimiter(_READER_THREADS)
        self._writers = anyio.CapacityLimiter(_WRITER_THREADS)
        self._tools: tuple[Tool, ...] | None = None
        self.in_flight = 0
        self.were_listed = anyio.Event()

    async def list_tools(self, _context: Any, _params: Any) -> types.ListToolsResult:
        with self._counted():
            result = types.ListToolsResult(tools=list(map(_described, await self._offered())))
        self.were_listed.set()
        return result

    async def call_tool(self, context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        with self._counted():
            writes = any(tool.writes and tool.name == params.name for tool in await self._offered())
            folder = await self._working_folder.find(context.session) if self._working_folder else None
            try:
                reply = await anyio.to_thread.run_sync(
                    lambda: self._toolbox.call(params.name, params.arguments or {}, folder=folder),
                    limiter=self._writers if writes else self._readers,
                )
            except NotFoundError as error:
                raise MCPError(types.INVALID_PARAMS, str(error)) from error
        return _result(reply)

    async def _offered(self) -> tuple[Tool, ...]:
        if self._tools is None:
            # Loading runs the plugins' code, which must not stall other requests.
            self._tools = await anyio.to_thread.run_sync(lambda: self._toolbox.tools)
        return self._tools

    @contextlib.contextmanager
    def _counted(self) -> Iterator[None]:
        self.in_flight += 1
        try:
            yield
        finally:
            self.in_flight -= 1


def _result(reply: Reply) -> types.CallToolResult:
    content: list[types.ContentBlock] = [types.TextContent(text=text) for text in reply.texts]
    if reply.image:
        data, media_type = reply.image
        content.append(types.ImageContent(data=base64.b64encode(data).decode(), mime_type=media_type))
    if reply.structured is None:
        return types.CallToolResult(content=content, is_error=reply.is_error)
    return types.CallToolResult(content=content, structured_content=dict(reply.structured))


def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema,
        _meta={"anthropic/alwaysLoad": True} if tool.name in _ALWAYS_LOADED else None,
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes,
            destructive_hint=tool.destructive,
            # None leaves the hint out, to save tokens.
            idempotent_hint=tool.idempotent or None,
            open_world_hint=tool.reaches_out,
        ),
    )


def build_server(toolbox: Toolbox) -> Server[Any]:
    """A server of the MCP SDK with the tools, prompts and resources that the caller of `toolbox` may use.

    It touches no file, so the handshake never waits for the store. Pass each request through `read_request` first.
    """
    return server_around(toolbox, ToolHandlers(toolbox))


def server_around(toolbox: Toolbox, tools: ToolHandlers) -> Server[Any]:
    prompts, resources = PromptHandlers(toolbox.context.caller), ResourceHandlers(toolbox.context)
    return Server(
        "stateark",
        version=__version__,
        instructions=INSTRUCTIONS,
        on_list_tools=tools.list_tools,
        on_call_tool=tools.call_tool,
        on_list_prompts=prompts.list_prompts,
        on_get_prompt=prompts.get_prompt,
        on_list_resources=resources.list_resources,
        on_list_resource_templates=resources.list_templates,
        on_read_resource=resources.read_resource,
    )
