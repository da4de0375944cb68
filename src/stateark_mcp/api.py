"""For authors of tools, hosts and transports. Importing this does not import the MCP SDK."""

from stateark_mcp.hosts.host import Host
from stateark_mcp.hosts.machine import Machine
from stateark_mcp.tools.replies import Reply
from stateark_mcp.tools.tool import Caller, Tool, ToolContext
from stateark_mcp.tools.toolbox import Toolbox
from stateark_mcp.tools.wire import MAX_REQUEST_BYTES, RefusedRequestError, read_request

__all__ = [
    "MAX_REQUEST_BYTES",
    "Caller",
    "Host",
    "Machine",
    "RefusedRequestError",
    "Reply",
    "Tool",
    "ToolContext",
    "Toolbox",
    "read_request",
]
