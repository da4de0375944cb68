"""Taking a session's new turns into the project's chats."""

import time
from datetime import UTC, datetime

from stateark_core import Project, Turn
from stateark_import.transcripts import HOOK_MARK, derived_id, recognise
from stateark_mcp.lifecycle.call import Call
from stateark_mcp.lifecycle.dialects import DIALECTS
from stateark_mcp.lifecycle.marks import Marks, Session

_PAUSES_FOR_LAGGING_TRANSCRIPT = (0.05, 0.15, 0.3)


class Recorder:
    """Reads one session's transcript. The store makes it safe to do so twice, at once, or halfway."""

    def __init__(self, project: Project, session: Session, marks: Marks) -> None:
        self._chats = project.chats
        self._session = session
        self._marks = marks
        self._last_reply = ""

    def read_on(self) -> None:
        host, session_id = self._session.host, self._session.id
        transcript = recognise(self._session.transcript_path)
        if transcript is None:
            return
        place = self._chats.place(host, session_id)
        for batch in transcript.read_on(place):
            # No start event follows compaction in such a host.
            if batch.has_compaction and DIALECTS[host].briefs_with_prompt:
                self._marks.put_off_briefing(host, session_id)
            if batch.events or batch.place != place:
                self._chats.record(host, session_id, batch.events, place=batch.place)
            if turns := [each for each in batch.events if isinstance(each, Turn)]:
                self._last_reply = turns[-1].text if turns[-1].role == "assistant" else ""

    def read_up_to(self, last_reply: str) -> bool:
        """Whether the transcript has reached that reply. A host may write it just after it calls the hook."""
        self.read_on()
        for pause in _PAUSES_FOR_LAGGING_TRANSCRIPT:
            if self._has_reached(last_reply):
                return True
            time.sleep(pause)
            self.read_on()
        return self._has_reached(last_reply)

    def _has_reached(self, reply: str) -> bool:
        if not reply.strip():
            return True
        if not self._last_reply and (chat := self._chats.find(self._session.host, self._session.id)):
            # Another run may have recorded it.
            self._last_reply = "".join(each.text for each in self._chats.read(chat.id, limit=1))
        return bool(self._last_reply) and "".join(reply.split()).endswith("".join(self._last_reply.split()))


def record_handed(project: Project, call: Call) -> None:
    """For Cursor, which documents no transcript but hands each prompt, reply and edit to a hook."""
    role = "user" if call.event == "prompt" else "assistant"
    text = {"prompt": call.text("prompt"), "reply": call.text("text")}.get(call.event, "").strip()
    files = [name] if call.event == "edit" and (name := call.text("file_path")) else []
    if files or (text and not text.startswith(HOOK_MARK)):
        identity = derived_id(text, call.text("generation_id"), role, files)
        turn = Turn(identity, role, text, datetime.now(UTC).isoformat(), tuple(files))
        project.chats.record(call.host, call.session, [turn])
