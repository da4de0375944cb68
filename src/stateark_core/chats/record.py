"""Adding to a chat what it does not have yet. The turns reach the disk before the reader's place moves."""

import time
from collections.abc import Iterable, Sequence

from attrs import evolve

from stateark_core.chats import lines
from stateark_core.chats.bookmark import read_bookmark, write_bookmark
from stateark_core.chats.cleaning import Cleaner
from stateark_core.chats.files import ChatFile, chat_id_of
from stateark_core.chats.lines import About, Line, Said
from stateark_core.chats.locking import announce_chats, lock_chats
from stateark_core.chats.outline import Outline
from stateark_core.chats.removal import oldest_kept, remove_expired_daily
from stateark_core.chats.saved import savepoint_times
from stateark_core.context import Context
from stateark_core.disk.purge_marks import all_marks
from stateark_core.model.chats import Recorded, Rewind, Turn
from stateark_core.model.purged import Eraser
from stateark_core.model.text import seconds_of

Event = Turn | Rewind


def record(
    context: Context, name: str, about: About, events: Sequence[Event], *, place: str | None, imported: bool
) -> Recorded:
    with lock_chats(context, name) as folder:
        changed = remove_expired_daily(context, folder)
        chat = folder.chat(chat_id_of(about.host, about.session_id))
        bookmark = read_bookmark(chat)
        if chat.is_deleted:
            result = Recorded(chat_id=chat.id, refused="deleted")
        else:
            undated_at = _time_for_undated(chat, events, bookmark.read_at, imported=imported)
            addition = _Addition(chat, oldest_kept(context), undated_at)
            said = [Said(each, imported) if isinstance(each, Turn) else each for each in events]
            result = addition.write(about, said)
            changed += [chat.id] if addition.new_lines else []
        if place is not None or not imported:
            moved = evolve(bookmark, place=bookmark.place if place is None else place)
            write_bookmark(chat, moved if imported else evolve(moved, read_at=time.time()))
    announce_chats(context, folder, changed)
    return result


def take_in_copy(context: Context, chat: ChatFile, copy: Iterable[bytes]) -> None:
    """Add what another copy of the chat's file has beyond this one. Call with the lock held."""
    found = list(map(lines.decode, copy))
    about = next((line for line in reversed(found) if isinstance(line, About)), About("unknown", "", ""))
    if not chat.is_deleted:
        events = [line for line in found if isinstance(line, Said | Rewind)]
        _Addition(chat, oldest_kept(context), time.time()).write(about, events, rewrites=False)


def _time_for_undated(chat: ChatFile, events: Sequence[Event], last_read_at: float, *, imported: bool) -> float:
    times = [seconds_of(event.at or "") for event in events if isinstance(event, Turn)]
    if imported or all(times):
        return next(filter(None, times), time.time())
    # Such a turn was said at some time since the last reading. If a savepoint was too, this exchange asked for it.
    saved_at = max(savepoint_times(chat.folder.project), default=0)
    return last_read_at if 0 < last_read_at <= saved_at else time.time()


class _Addition:
    def __init__(self, chat: ChatFile, oldest_kept: float, undated_at: float) -> None:
        self._chat = chat
        self._oldest_kept = oldest_kept
        self._undated_at = undated_at
        self._cleaner = Cleaner(Eraser(purged=all_marks(chat.folder.project)))
        self._outline = Outline()
        self._result = Recorded(chat_id=chat.id)
        self.new_lines: list[bytes] = []

    def write(self, about: About, events: Sequence[Said | Rewind], *, rewrites: bool = True) -> Recorded:
        """Without `rewrites`, the turns that the chat has stay as they are."""
        with self._chat.opened() as opened:
            self._outline = outline = opened.outline
            line_break = [b"\n"] if opened.lacks_last_line_break else []
        outline.end += len(line_break)
        about = self._cleaner.about(about._replace(title=about.title or outline.about.title))
        if about != outline.about:
            self._add(about)
        # A message that grew while it was written needs only its last wording, in its first place.
        latest = {event.turn.id: event for event in events if isinstance(event, Said)}
        for event in events:
            if isinstance(event, Rewind):
                self._rewind(self._cleaner.rewind(event))
            elif said := latest.pop(event.turn.id, None):
                turn = self._cleaner.turn(said.turn)
                if (position := outline.position_of(turn.id)) is None:
                    self._new_turn(turn, imported=said.imported)
                elif rewrites:
                    self._known_turn(turn, position, imported=said.imported)
        if not len(outline):
            self.new_lines.clear()
        # Without an outline, the last writer may have been killed before its lines were flushed.
        elif self.new_lines or not opened.is_cached:
            self._chat.append(outline, line_break + self.new_lines)
        return self._result

    def _known_turn(self, turn: Turn, position: int, *, imported: bool) -> None:
        if (turn.text or turn.files) and not self._outline.has_as_it_is(position, turn):
            self._add(Said(evolve(turn, at=lines.time_text(self._outline.times[position])), imported))
            self._result = evolve(self._result, rewritten=self._result.rewritten + 1)

    def _new_turn(self, turn: Turn, *, imported: bool) -> None:
        if turn.role == "assistant" and not imported:
            # The reply ends the exchange, so any savepoint since the prompt lies before it.
            self._undated_at = time.time()
        # A time in the future would keep the turn unsaved through every savepoint until then.
        said_at = min(max(seconds_of(turn.at or ""), 0) or self._undated_at, time.time())
        if imported:
            self._undated_at = said_at
        if said_at < self._oldest_kept:
            self._result = evolve(self._result, refused="too_old")
        elif turn.text or turn.files:
            self._add(Said(evolve(turn, at=lines.time_text(said_at)), imported))
            self._result = evolve(self._result, added=self._result.added + 1)

    def _rewind(self, rewind: Rewind) -> None:
        position = self._outline.position_of(rewind.turn_id)
        if position is not None and not self._outline.is_rewound(position):
            self._add(rewind)

    def _add(self, line: Line) -> None:
        self.new_lines.append(data := lines.encode(line))
        self._outline.take(line, len(data))
