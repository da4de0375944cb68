"""What each event does in a folder that records chats."""

from stateark_core import Project, Store
from stateark_import.transcripts import HOOK_MARK, without_tags
from stateark_mcp.lifecycle.briefing import briefing
from stateark_mcp.lifecycle.call import Call
from stateark_mcp.lifecycle.dialects import CURSOR, Reply
from stateark_mcp.lifecycle.marks import Marks, Session
from stateark_mcp.lifecycle.output import reporting_failure
from stateark_mcp.lifecycle.recording import Recorder, record_handed

_RECAP_BYTES = 3_500


class Autosave:
    """`folder` is the session's, and linked to `project` with autosave."""

    def __init__(self, store: Store, project: Project, folder: str, call: Call) -> None:
        self._store, self._project, self._call = store, project, call
        self._marks = Marks(store.root)
        self._session = Session(call.host, call.session, folder, call.transcript_path)
        self._recorder = Recorder(project, self._session, self._marks)

    def reply(self) -> Reply | None:
        handlers = {"start": self._at_start, "prompt": self._at_prompt, "stop": self._at_stop}
        return handlers.get(self._call.event, self._only_record)()

    def _at_start(self) -> Reply:
        with reporting_failure():
            self._read_unread_sessions()
            self._recorder.read_on()
        return self._call.dialect.at_start(self._briefing(with_recap=self._call.text("source") == "compact"))

    def _at_prompt(self) -> Reply | None:
        call, texts = self._call, []
        # A turn that the person interrupted had no stop event.
        with reporting_failure():
            self._record()
        # Gemini CLI puts what start hooks say before the first prompt.
        prompt = without_tags(call.text("prompt"), "hook_context").strip()
        if call.dialect.at_prompt is None or prompt.startswith(HOOK_MARK):
            return None
        if call.dialect.briefs_with_prompt and self._marks.take_briefing(call.host, call.session):
            with reporting_failure():
                self._read_unread_sessions()
            texts.append(self._briefing(with_recap=True))
        if reminder := self._project.chats.reminder(call.host, call.session, prompt):
            texts.append(reminder)
        return call.dialect.at_prompt("\n\n".join(texts)) if texts else None

    def _at_stop(self) -> Reply | None:
        call = self._call
        if self._record(up_to=call.text("last_assistant_message")):
            self._marks.clear_unread(self._session)
        request = call.may_go_on and self._project.chats.savepoint_request(call.host, call.session)
        return call.dialect.at_stop(f"{HOOK_MARK} {request}") if request else None

    def _only_record(self) -> Reply | None:
        self._record()
        self._marks.clear_unread(self._session)
        return None

    def _record(self, up_to: str = "") -> bool:
        """Whether all is recorded, as far as can be told."""
        if self._call.host == CURSOR:
            record_handed(self._project, self._call)
        elif self._session.transcript_path:
            self._marks.set_unread(self._session)
            return self._recorder.read_up_to(up_to)
        return True

    def _read_unread_sessions(self) -> None:
        """A host that is killed calls no hook."""
        for session in self._marks.unread():
            with reporting_failure():
                project = self._store.linked_project(session.folder, autosave=True)
                if project and project.path == self._project.path:
                    Recorder(project, session, self._marks).read_on()
                    self._marks.clear_unread_if_abandoned(session)

    def _briefing(self, *, with_recap: bool) -> str:
        call, chats = self._call, self._project.chats
        own = chats.find(call.host, call.session)
        recap = chats.recap(call.host, call.session, max_bytes=_RECAP_BYTES) if own and with_recap else None
        return briefing(self._project, call.dialect.limit, own_chat=own.id if own else None, end=recap or "")
