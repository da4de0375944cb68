"""A project's chats. Methods import what they use, so that a project without chats pays nothing for them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from stateark_core.context import Context
from stateark_core.disk.files import explaining_os_errors
from stateark_core.errors import InvalidInputError
from stateark_core.model import strict
from stateark_core.model.chats import Chat, Recorded, Rewind, Turn, UnsavedChat
from stateark_core.model.limits import MIN_REPLY_BYTES
from stateark_core.model.results import Listing

if TYPE_CHECKING:
    from stateark_core.chats.files import ChatFile, ChatFolder

_LONGEST_NAME = 500


class Chats:
    """Get it from `Project.chats`. The project must exist.

    Whoever records knows a chat by its `host`, such as `codex`, and the host's `session_id`. Whoever reads knows it
    by `Chat.id`, or by a start of that which fits no other.
    """

    def __init__(self, context: Context, project: str) -> None:
        self._context = context
        self._project = project

    @explaining_os_errors()
    def record(
        self,
        host: str,
        session_id: str,
        turns: Iterable[Turn | Rewind] = (),
        *,
        title: str | None = None,
        place: str | None = None,
        imported: bool = False,
    ) -> Recorded:
        """Add `turns` to the chat `session_id` of `host`, durably, without keys, private text and purged text.

        A turn that the chat has is passed over, and one with a known id and other words replaces the earlier one.
        So any part of a transcript can be given again. Give a long one in batches, which are held in memory.
        `title` names the chat. `place` says how far the transcript is read, in any form that holds none of its words;
        it is kept once the turns are safe. `imported` turns are history, and never count as unsaved.

        If a host's turns have no times, also call this with none when the person sends a prompt. That tells an
        exchange which asked for a savepoint from one which followed it.
        """
        from stateark_core.chats.lines import About
        from stateark_core.chats.record import record

        about = About(*_session(host, session_id), strict.optional_text(title, "title") or "")
        events = strict.require_each(turns, object, "turns")
        checked = [each if isinstance(each, Rewind) else strict.require(each, Turn, "Each turn") for each in events]
        place = None if place is None else strict.require_text(place, "place")
        imported = strict.require(imported, bool, "imported")
        return record(self._context, self._project, about, checked, place=place, imported=imported)

    @explaining_os_errors()
    def place(self, host: str, session_id: str) -> str | None:
        """The `place` last recorded for the chat `session_id` of `host`. None means: read from the start."""
        from stateark_core.chats.bookmark import read_bookmark

        return read_bookmark(self._file(host, session_id)).place

    @explaining_os_errors()
    def find(self, host: str, session_id: str) -> Chat | None:
        """The chat `session_id` of `host`, if any of it is recorded."""
        with self._file(host, session_id).opened() as opened:
            return opened.summary() if len(opened.outline) else None

    @explaining_os_errors()
    def list(self) -> Listing[Chat]:
        """Every chat, the latest first."""
        from stateark_core.chats.reading import list_chats
        from stateark_core.render.chats import chats_text

        folder = self._folder()
        chats = list_chats(self._context, folder)
        return Listing(chats, chats_text(folder.project.name() or self._project, chats))

    @explaining_os_errors()
    def get(self, chat: str) -> Chat:
        """The chat with the id `chat`."""
        from stateark_core.chats.reading import find_id

        folder = self._folder()
        with folder.chat(find_id(folder, strict.require_text(chat, "chat"))).opened() as opened:
            return opened.summary()

    @explaining_os_errors()
    def read(
        self,
        chat: str,
        *,
        start: int | None = None,
        around: int | None = None,
        limit: int | None = None,
        rewound: bool = False,
    ) -> Listing[Turn]:
        """The turns of the chat with the id `chat`, oldest first: all, or `limit` of them.

        They begin at the turn numbered `start`, or lie on both sides of the turn `around`, or else are the last.
        `rewound` includes the turns that were taken back.
        """
        from stateark_core.chats.reading import find_id, read_turns
        from stateark_core.render.chats import turns_text

        for name, number in [("start", start), ("around", around), ("limit", limit)]:
            if number is not None and strict.require(number, int, name) < 1:
                raise InvalidInputError(f"{name} must be 1 or more.")
        if start and around:
            raise InvalidInputError("Give either start or around.")
        folder = self._folder()
        chat_id = find_id(folder, strict.require_text(chat, "chat"))
        summary, turns, last = read_turns(folder, chat_id, start=start, around=around, limit=limit, rewound=rewound)
        return Listing(turns, turns_text(summary, turns, last))

    @explaining_os_errors()
    def delete(self, *chats: str) -> None:
        """Delete the chats with the ids `chats`, for good. Nothing of their sessions is recorded or imported again."""
        from stateark_core.chats.removal import delete

        delete(self._context, self._project, [strict.require_text(chat, "chat") for chat in chats])

    @explaining_os_errors()
    def expire(self) -> tuple[str, ...]:
        """Delete the chats that ended over `Settings.chat_keep_days` ago, and give their ids.

        Recording does this by itself once a day.
        """
        from stateark_core.chats.removal import expire

        return tuple(expire(self._context, self._project))

    @explaining_os_errors()
    def unsaved(self) -> tuple[UnsavedChat, ...]:
        """The chats with turns that no savepoint took in, the latest first, each with about its last 200 turns."""
        from stateark_core.chats.unsaved import unsaved_chats

        return tuple(unsaved_chats(self._folder()))

    @explaining_os_errors()
    def recap(self, host: str, session_id: str, *, max_bytes: int = 4000) -> str | None:
        """For a model whose context was compacted: the unsaved turns of its own chat, `session_id` of `host`.

        The text quotes as many of the last as fit `max_bytes`. None if all are saved.
        """
        from stateark_core.chats.unsaved import unsaved_in
        from stateark_core.render.chats import recap_text

        if strict.require(max_bytes, int, "max_bytes") < MIN_REPLY_BYTES:
            raise InvalidInputError(f"max_bytes must be {MIN_REPLY_BYTES} or more.")
        unsaved = unsaved_in(self._file(host, session_id))
        return recap_text(unsaved, max_bytes) if unsaved else None

    @explaining_os_errors()
    def savepoint_request(self, host: str, session_id: str) -> str | None:
        """Words that ask the model for a savepoint, if the chat `session_id` of `host` is due for one.

        It is due after `Settings.chat_nudge_at` unsaved exchanges. Having given the words, this gives None until
        there have been as many more.
        """
        from stateark_core.chats.unsaved import claim_request
        from stateark_core.render.chats import savepoint_request

        chat = self._file(host, session_id)
        exchanges = claim_request(self._context, self._project, chat.id)
        return savepoint_request(chat.folder.project.name() or self._project, exchanges) if exchanges else None

    @explaining_os_errors()
    def reminder(self, host: str, session_id: str, prompt: str) -> str | None:
        """If `prompt` names a rejected approach or a retired decision: that item, its date and its reason.

        The text has 500 bytes at most. The chat `session_id` of `host` gets each item once. The prompt is not kept.
        """
        from stateark_core.search.reminders import claim_reminder

        chat = self._file(host, session_id)
        return claim_reminder(self._context, self._project, chat.id, strict.require_text(prompt, "prompt"))

    def _folder(self) -> "ChatFolder":
        from stateark_core.chats.files import ChatFolder

        return ChatFolder(self._context.catalog.require(self._project))

    def _file(self, host: str, session_id: str) -> "ChatFile":
        from stateark_core.chats.files import chat_id_of

        return self._folder().chat(chat_id_of(*_session(host, session_id)))


def _session(host: str, session_id: str) -> tuple[str, str]:
    host_name = strict.optional_line(host, "host", _LONGEST_NAME)
    session = strict.optional_line(session_id, "session_id", _LONGEST_NAME)
    if not (host_name and session):
        raise InvalidInputError("A chat needs its host's name and a session_id.")
    return host_name, session
