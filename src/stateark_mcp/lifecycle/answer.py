"""From a host's call to the text that answers it. Recording is imported only where a folder asks for it."""

import json

from stateark_core import Project, Store
from stateark_mcp.lifecycle.briefing import briefing
from stateark_mcp.lifecycle.call import Call
from stateark_mcp.lifecycle.dialects import CURSOR, Reply
from stateark_mcp.lifecycle.marks import Marks
from stateark_mcp.logs import suppress_and_log

# What a hook cannot record now, a later one reads from the transcript. Cursor gives no second chance.
_LOCK_WAIT_MS = 5_000


def plain_answer(store: Store, call: Call) -> str:
    """For a hook that was registered without flags: the briefing as plain text."""
    linked = _linked(store, call.folders)
    return briefing(linked[0], call.dialect.limit) if linked else ""


def answer(store: Store, call: Call) -> str:
    """In ASCII, which no shell between the hook and its host can garble."""
    if call.host != CURSOR:
        store = store.with_settings(lock_wait_ms=min(store.settings.lock_wait_ms, _LOCK_WAIT_MS))
    reply = None if call.is_from_subagent else _reply(store, call)
    return json.dumps(reply) if reply else ""


def _reply(store: Store, call: Call) -> Reply | None:
    is_start = call.event == "start"
    linked = _linked(store, [call.launch_folder] if call.launch_folder else call.folders)
    if linked is None or (is_start and not _briefs_at_start(store, call)):
        return None
    project, folder = linked
    if is_start and call.launch_folder and (moved := _linked(store, call.folders)) and moved[0].path == project.path:
        # For the drift of the worktree in which the session now is.
        project = moved[0]
    if not (call.session and store.linked_project(folder, autosave=True)):
        return _reply_without_autosave(store, project, call)

    from stateark_mcp.lifecycle.autosave import Autosave

    return Autosave(store, project, folder, call).reply()


def _reply_without_autosave(store: Store, project: Project, call: Call) -> Reply | None:
    dialect = call.dialect
    if call.event == "start":
        return dialect.at_start(briefing(project, dialect.limit))
    may_be_due = call.event == "prompt" and dialect.briefs_with_prompt
    if may_be_due and dialect.at_prompt and Marks(store.root).take_briefing(call.host, call.session):
        return dialect.at_prompt(briefing(project, dialect.limit))
    return None


def _linked(store: Store, folders: list[str]) -> tuple[Project, str] | None:
    return next(((project, folder) for folder in folders if (project := store.linked_project(folder))), None)


def _briefs_at_start(store: Store, call: Call) -> bool:
    marks = Marks(store.root)
    # A store that cannot be written to still briefs.
    with suppress_and_log(OSError):
        if call.session and call.dialect.briefs_with_prompt:
            # A resumed session still has its briefing.
            if call.text("source") != "resume":
                marks.put_off_briefing(call.host, call.session)
            return False
        return not call.session or marks.claim_briefing(call.host, call.session)
    return True
