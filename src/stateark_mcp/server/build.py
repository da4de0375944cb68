"""One server for every transport."""

import base64
from typing import Any

import anyio
import anyio.to_thread
from mcp import MCPError, types
from mcp.server import Server

from stateark_core import Store, __version__
from stateark_mcp.server.prompts import PromptHandlers
from stateark_mcp.server.resources import ResourceHandlers
from stateark_mcp.tools.guidance import INSTRUCTIONS
from stateark_mcp.tools.replies import Caller
from stateark_mcp.tools.shapes import schema_of
from stateark_mcp.tools.toolbox import Tool, Toolbox
from stateark_mcp.tools.wire import with_lone_surrogates

_READER_THREADS, _WRITER_THREADS = 16, 256


class ToolHandlers:
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        # Separate pools, so that writers who wait for a lock never hold up a read.
        self._readers = anyio.CapacityLimiter(_READER_THREADS)
        self._writers = anyio.CapacityLimiter(_WRITER_THREADS)
        self.in_flight = 0

    async def list_tools(self, _context: Any, _params: Any) -> types.ListToolsResult:
        read_only = self._toolbox.session.caller.read_only
        tools = [tool for tool in self._toolbox.tools.values() if not (read_only and tool.writes)]
        return types.ListToolsResult(tools=list(map(_described, tools)))

    async def call_tool(self, _context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        tool = self._toolbox.tools.get(params.name)
        if tool is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool. The tools are {', '.join(self._toolbox.tools)}.")
        self.in_flight += 1
        try:
            reply, structured = await anyio.to_thread.run_sync(
                lambda: self._toolbox.call(tool, with_lone_surrogates(params.arguments or {})),
                limiter=self._writers if tool.writes else self._readers,
            )
        finally:
            self.in_flight -= 1
        content: list[types.ContentBlock] = [types.TextContent(text=text) for text in reply.texts]
        if reply.image:
            data, media_type = reply.image
            content.append(types.ImageContent(data=base64.b64encode(data).decode(), mime_type=media_type))
        if structured is None:
            return types.CallToolResult(content=content, is_error=reply.is_error)
        return types.CallToolResult(content=content, structured_content=dict(structured))


def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=schema_of(tool.call),
        annotations=types.ToolAnnotations(
            read_only_hint=not tool.writes,
            destructive_hint=False,
            idempotent_hint=tool.idempotent,
            open_world_hint=tool.reaches_out,
        ),
    )


def build_server(store: Store, caller: Caller) -> tuple[Server[Any], ToolHandlers]:
    """Touches no file, so the handshake never waits for the store."""
    toolbox = Toolbox(store, caller)
    tools, prompts, resources = ToolHandlers(toolbox), PromptHandlers(caller), ResourceHandlers(toolbox)
    server: Server[Any] = Server(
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
    return server, tools
