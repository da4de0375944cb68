"""The built-in tools, and the terms on which a plugin's tools join them."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

import attrs
from attrs import field, frozen

from stateark_core import Store
from stateark_mcp.registry import gather
from stateark_mcp.tools import calls, chats, guidance, reading, syncing, writing
from stateark_mcp.tools.shapes import arguments_of
from stateark_mcp.tools.tool import PAGE, Tool


@frozen
class BuiltinTool(Tool):
    """Its `run` returns an `Output`, paged in the way that suits its content."""

    name: str
    description: str
    arguments: type[Any]
    run: Callable[..., Any]
    writes: bool = field(default=False, kw_only=True)
    # `run` is also given what could not be understood, to keep it in place of refusing the call.
    keeps_unclear_input: bool = field(default=False, kw_only=True)


BUILTIN_TOOLS = (
    BuiltinTool(
        "savepoint", guidance.SAVEPOINT, calls.SavepointCall, writing.savepoint, writes=True, keeps_unclear_input=True
    ),
    BuiltinTool("resume_project", guidance.RESUME, calls.ResumeCall, reading.resume_project),
    BuiltinTool("note_event", guidance.NOTE, calls.NoteCall, writing.note_event, writes=True, keeps_unclear_input=True),
    BuiltinTool("review_project", guidance.REVIEW, calls.ReviewCall, reading.review_project),
    BuiltinTool("get_artifact", guidance.GET_ARTIFACT, calls.GetArtifactCall, reading.get_artifact),
    BuiltinTool(
        "attach_artifact", guidance.ATTACH, calls.AttachCall, writing.attach_artifact, writes=True, idempotent=True
    ),
    BuiltinTool("get_savepoint", guidance.GET_SAVEPOINT, calls.GetSavepointCall, reading.get_savepoint),
    BuiltinTool("history", guidance.HISTORY, calls.PagedCall, reading.history),
    BuiltinTool("diff_savepoints", guidance.DIFF, calls.DiffCall, reading.diff_savepoints),
    BuiltinTool("journal", guidance.JOURNAL, calls.PagedCall, reading.journal),
    BuiltinTool("list_projects", guidance.LIST, calls.PageArgument, reading.list_projects),
    BuiltinTool("search", guidance.SEARCH, calls.SearchCall, reading.search),
    BuiltinTool("read_chat", guidance.READ_CHAT, calls.ReadChatCall, chats.read_chat),
    BuiltinTool("merge_branch", guidance.MERGE, calls.MergeCall, writing.merge_branch, writes=True),
    BuiltinTool("restore_savepoint", guidance.RESTORE, calls.VersionCall, writing.restore_savepoint, writes=True),
    BuiltinTool(
        "sync_savepoint",
        guidance.SYNC,
        calls.SyncCall,
        syncing.sync_savepoint,
        writes=True,
        idempotent=True,
        reaches_out=True,
    ),
)


def load_tools(store: Store) -> tuple[list[Tool], list[str]]:
    """Every usable tool, and a sentence for each that is not."""
    return gather(store, "stateark_tools", Tool, BUILTIN_TOOLS, _require_usable)


def _require_usable(tool: Tool, earlier: Sequence[Tool]) -> None:
    """Hosts drop a whole server over one tool that they cannot list."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", tool.name):
        raise ValueError("a name is a letter and up to 63 more letters, digits, _ or -")
    if any(tool.name.lower() == each.name.lower() for each in earlier):
        raise ValueError("another tool has that name")
    if not (isinstance(tool.description, str) and callable(tool.run)):
        raise TypeError("description must be text, and run a function")
    if not (isinstance(tool.arguments, type) and attrs.has(tool.arguments)):
        raise TypeError("arguments must be an attrs class")
    if not tool.writes and PAGE in arguments_of(tool.arguments):
        raise ValueError(f"StateArk adds the argument {PAGE} itself, so that field needs another name")
    json.dumps([tool.description, tool.schema], ensure_ascii=False).encode()
