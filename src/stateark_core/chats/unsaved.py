"""What no savepoint has taken in, and when to ask for the next one."""

from attrs import evolve

from stateark_core.chats.bookmark import Bookmark, read_bookmark, write_bookmark
from stateark_core.chats.files import ChatFile, ChatFolder
from stateark_core.chats.lines import time_text
from stateark_core.chats.locking import lock_chats
from stateark_core.chats.saved import Saved
from stateark_core.context import Context
from stateark_core.model.chats import UnsavedChat
from stateark_core.model.text import seconds_of

# More turns than any reply has room for.
_MOST_TURNS = 200


def unsaved_chats(folder: ChatFolder) -> list[UnsavedChat]:
    """The latest first."""
    saved = Saved(folder)
    return _latest_first(saved, folder, saved.in_doubt(), _MOST_TURNS)


def tell_of_unsaved(folder: ChatFolder, *, quoted: int, but_not: str | None) -> list[UnsavedChat]:
    """For Resume: the next savepoint takes these in. Only the first `quoted` come with their turns."""
    saved = Saved(folder)
    found = _latest_first(saved, folder, saved.in_doubt(), 0)
    others = [each for each in found if each.chat.id != but_not]
    others[:quoted] = _latest_first(saved, folder, [each.chat.id for each in others[:quoted]], _MOST_TURNS)
    untold = {each.chat.id: 0.0 for each in found}
    saved.keep_told(untold | {each.chat.id: seconds_of(each.chat.last_at) for each in others})
    return others


def unsaved_in(chat: ChatFile) -> UnsavedChat | None:
    return _unsaved(Saved(chat.folder), chat, _MOST_TURNS)


def _latest_first(saved: Saved, folder: ChatFolder, chat_ids: list[str], most_turns: int) -> list[UnsavedChat]:
    found = filter(None, (_unsaved(saved, folder.chat(each), most_turns) for each in chat_ids))
    return sorted(found, key=lambda each: (each.chat.last_at, each.chat.id), reverse=True)


def _unsaved(saved: Saved, chat: ChatFile, most_turns: int) -> UnsavedChat | None:
    with chat.opened() as opened:
        if not (positions := opened.outline.begun_after(saved.until(chat.id, opened.outline))):
            return None
        prompts = opened.outline.by_user(positions)
        # However long the assistant has worked since, the person's last words are among them.
        last = sorted({*prompts[-1:], *positions[-most_turns:]}) if most_turns else []
        return UnsavedChat(chat=opened.summary(), exchanges=len(prompts), turns=tuple(opened.turns(last)))


def claim_request(context: Context, name: str, chat_id: str) -> int:
    """The number of unsaved exchanges if it is time to ask for a savepoint, and else 0. Only one caller gets it."""
    if not _if_due(context, ChatFolder(context.catalog.require(name)).chat(chat_id)):
        return 0
    with lock_chats(context, name) as folder:
        if bookmark := _if_due(context, chat := folder.chat(chat_id)):
            write_bookmark(chat, bookmark)
        return bookmark.asked_at_exchange if bookmark else 0


def _if_due(context: Context, chat: ChatFile) -> Bookmark | None:
    """The chat's bookmark as it is once the model has been asked."""
    if not (every := context.settings.chat_nudge_at):
        return None
    with chat.opened() as opened:
        saved_until = Saved(chat.folder).until(chat.id, opened.outline)
        exchanges = len(opened.outline.by_user(opened.outline.begun_after(saved_until)))
    bookmark, since = read_bookmark(chat), time_text(saved_until)
    asked_at = bookmark.asked_at_exchange if bookmark.asked_since == since else 0
    return evolve(bookmark, asked_since=since, asked_at_exchange=exchanges) if exchanges - asked_at >= every else None
