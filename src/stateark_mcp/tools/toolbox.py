"""The table of tools, and the one way in which any of them is called."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, Literal

from attrs import evolve, frozen

from stateark_core import InvalidInputError, StateArkError, Store, paginate, without_paths
from stateark_mcp.tools import calls, guidance, reading, syncing, writing
from stateark_mcp.tools.decoding import decode
from stateark_mcp.tools.replies import Caller, Reply, Session

# Hosts give up on a call after 60 seconds, and the model should hear "try again" before that.
_LOCK_WAIT_MS = 45_000


@frozen
class Tool:
    name: str
    description: str
    call: type[Any]
    run: Callable[..., Reply]
    writes: bool = False
    # The tool keeps what it cannot understand, in place of refusing the call.
    keeps_unclear_input: bool = False
    # Calling it again with the same arguments changes nothing more. None leaves the hint out, to save tokens.
    idempotent: Literal[True] | None = None
    reaches_out: bool = False


TOOLS = (
    Tool(
        "savepoint", guidance.SAVEPOINT, calls.SavepointCall, writing.savepoint, writes=True, keeps_unclear_input=True
    ),
    Tool("resume_project", guidance.RESUME, calls.ResumeCall, reading.resume_project),
    Tool("note_event", guidance.NOTE, calls.NoteCall, writing.note_event, writes=True, keeps_unclear_input=True),
    Tool("get_artifact", guidance.GET_ARTIFACT, calls.GetArtifactCall, reading.get_artifact),
    Tool("attach_artifact", guidance.ATTACH, calls.AttachCall, writing.attach_artifact, writes=True, idempotent=True),
    Tool("get_savepoint", guidance.GET_SAVEPOINT, calls.GetSavepointCall, reading.get_savepoint),
    Tool("history", guidance.HISTORY, calls.PagedCall, reading.history),
    Tool("diff_savepoints", guidance.DIFF, calls.DiffCall, reading.diff_savepoints),
    Tool("journal", guidance.JOURNAL, calls.PagedCall, reading.journal),
    Tool("list_projects", guidance.LIST, calls.ListCall, reading.list_projects),
    Tool("search", guidance.SEARCH, calls.SearchCall, reading.search),
    Tool("merge_branch", guidance.MERGE, calls.MergeCall, writing.merge_branch, writes=True),
    Tool("restore_savepoint", guidance.RESTORE, calls.VersionCall, writing.restore_savepoint, writes=True),
    Tool(
        "sync_savepoint",
        guidance.SYNC,
        calls.SyncCall,
        syncing.sync_savepoint,
        writes=True,
        idempotent=True,
        reaches_out=True,
    ),
)


class Toolbox:
    def __init__(self, store: Store, caller: Caller) -> None:
        if store.settings.get("STATEARK_LOCK_WAIT_MS") is None:
            store = store.with_settings(lock_wait_ms=min(store.settings.lock_wait_ms, _LOCK_WAIT_MS))
        self.session = Session(store, caller)
        self.tools = {tool.name: tool for tool in TOOLS}
        self.structured = store.settings.get_flag("STATEARK_STRUCTURED_OUTPUT")

    def call(self, tool: Tool, arguments: Mapping[str, Any]) -> tuple[Reply, Mapping[str, Any] | None]:
        """The reply, within the budget, and its structured content if that is on. Never raises."""
        try:
            reply = self._run(tool, arguments)
            content = _sendable(reply.fields()) if self.structured else None
        except StateArkError as error:
            reply, content = Reply([self.without_paths(str(error))], is_error=True), None
        except Exception as error:
            logging.getLogger(__name__).exception("%s failed", tool.name)
            message = f"StateArk hit a bug in {tool.name} ({type(error).__name__}). Saved versions are unharmed."
            reply, content = Reply([message], is_error=True), None
        return evolve(reply, texts=self._fitted(reply)), content

    def _run(self, tool: Tool, arguments: Mapping[str, Any]) -> Reply:
        if tool.writes and self.session.caller.read_only:
            raise InvalidInputError(f"This connection is read-only, so {tool.name} wrote nothing.")
        call, unclear = decode(tool.call, arguments)
        if tool.keeps_unclear_input:
            return tool.run(self.session, call, unclear)
        # Some hosts add arguments of their own. One that resembles ours is a mistake worth stopping for.
        if mistakes := [problem.message for problem in unclear if not problem.is_harmless]:
            raise InvalidInputError(" ".join([*mistakes, "Nothing was done."]))
        return tool.run(self.session, call)

    def without_paths(self, message: str) -> str:
        """An error as this caller may see it."""
        if not self.session.caller.remote:
            return message
        return without_paths(message.replace(str(self.session.store.root), "<store>"))

    def _fitted(self, reply: Reply) -> list[str]:
        """Tools page their own text. This is the guard for an error or a notice of any length."""
        texts, room = [], self.session.budget
        for text in map(_sendable, reply.texts):
            if room >= 4:
                texts.append(paginate(text, room)[0])
                room -= len(texts[-1].encode())
        return texts


def _sendable(value: Any) -> Any:
    """A lone surrogate, such as an undecodable file name makes, would end the SDK's writer."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode("utf-8", "replace").decode()
    if isinstance(value, Mapping):
        return {key: _sendable(item) for key, item in value.items()}
    return [_sendable(item) for item in value] if isinstance(value, list) else value
