"""What was said after the last savepoint, and when to ask for the next one."""

from attrs import evolve

from stateark_core.chats.bookmark import read_bookmark, write_bookmark
from stateark_core.chats.files import ChatFile, ChatFolder
from stateark_core.chats.locking import lock_chats
from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.model.chats import UnsavedChat
from stateark_core.model.importing import PLATFORM
from stateark_core.model.savepoint import VersionInfo
from stateark_core.model.sources import OWNER
from stateark_core.model.text import seconds_of

# More turns than any reply has room for.
_MOST_TURNS = 200
# FAT rounds a file's time by this many seconds.
_FILE_TIME_ERROR = 2


def last_savepoint(project: ProjectFolder) -> VersionInfo:
    """On any branch, since a chat does not say which it is about. A correction or an import saves no chat."""
    newest_first = reversed(project.index().versions.values())
    return next(
        (info for info in newest_first if info.source_platform not in (OWNER, PLATFORM)), VersionInfo(version="")
    )


def unsaved_chats(folder: ChatFolder, *, quoted: int | None = None, but_not: str | None = None) -> list[UnsavedChat]:
    """The latest first, without the chat `but_not`. Only the first `quoted` come with their turns."""
    saved_at = _saved_at(folder)
    written_since = (each for each, (_, at) in folder.stamps().items() if at / 1e9 > saved_at - _FILE_TIME_ERROR)
    found = filter(None, (_after(saved_at, folder.chat(each), 0) for each in written_since if each != but_not))
    latest = sorted(found, key=lambda each: (each.chat.last_at, each.chat.id), reverse=True)
    latest[:quoted] = filter(
        None, (_after(saved_at, folder.chat(each.chat.id), _MOST_TURNS) for each in latest[:quoted])
    )
    return latest


def unsaved_in(chat: ChatFile, most_turns: int = _MOST_TURNS) -> UnsavedChat | None:
    return _after(_saved_at(chat.folder), chat, most_turns)


def _saved_at(folder: ChatFolder) -> float:
    return seconds_of(last_savepoint(folder.project).created_at)


def _after(saved_at: float, chat: ChatFile, most_turns: int) -> UnsavedChat | None:
    with chat.opened() as opened:
        if not (positions := opened.outline.begun_after(saved_at)):
            return None
        prompts = opened.outline.by_user(positions)
        # However long the assistant has worked since, the person's last words are among them.
        last = sorted({*prompts[-1:], *positions[-most_turns:]}) if most_turns else []
        return UnsavedChat(chat=opened.summary(), exchanges=len(prompts), turns=tuple(opened.turns(last)))


def claim_request(context: Context, name: str, chat_id: str) -> int:
    """The number of unsaved exchanges if it is time to ask for a savepoint, and else 0. Only one caller gets it."""
    if not _exchanges_if_due(context, ChatFolder(context.catalog.require(name)).chat(chat_id)):
        return 0
    with lock_chats(context, name) as folder:
        chat = folder.chat(chat_id)
        if exchanges := _exchanges_if_due(context, chat):
            since = last_savepoint(folder.project).id
            write_bookmark(chat, evolve(read_bookmark(chat), asked_since=since, asked_at_exchange=exchanges))
        return exchanges


def _exchanges_if_due(context: Context, chat: ChatFile) -> int:
    every = context.settings.chat_nudge_at
    if not (every and (unsaved := unsaved_in(chat, most_turns=0))):
        return 0
    bookmark = read_bookmark(chat)
    asked_at = bookmark.asked_at_exchange if bookmark.asked_since == last_savepoint(chat.folder.project).id else 0
    return unsaved.exchanges if unsaved.exchanges - asked_at >= every else 0
