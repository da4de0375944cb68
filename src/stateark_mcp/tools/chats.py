"""The tool that reads a recorded chat."""

from stateark_mcp.tools import structured
from stateark_mcp.tools.calls import ReadChatCall
from stateark_mcp.tools.choosing import name_given, project_to_read
from stateark_mcp.tools.replies import Output, paged
from stateark_mcp.tools.tool import ToolContext

_TURNS_AT_A_TIME = 11


def read_chat(context: ToolContext, call: ReadChatCall) -> Output:
    project = project_to_read(context, call.project_name)
    if (chat := name_given(call.chat)) is None:
        chats = project.chats.list()
        return Output(paged(context, chats.text, call.page, project), lambda: {"chats": structured.plain(chats)})
    turns = project.chats.read(chat, around=call.turn or None, limit=_TURNS_AT_A_TIME)
    return Output(paged(context, turns.text, call.page, project), lambda: {"turns": structured.plain(turns)})
