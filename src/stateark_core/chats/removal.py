"""Deleting chats, by name and by age."""

import time
from collections.abc import Sequence

from stateark_core.chats.files import ChatFolder
from stateark_core.chats.locking import announce_chats, lock_chats
from stateark_core.chats.reading import find_id, summaries
from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.model.text import seconds_of

_DAY = 86_400
# Its time says when old chats were last looked for.
_LOOKED = ".expired"


def delete(context: Context, name: str, asked_ids: Sequence[str]) -> None:
    with lock_chats(context, name) as folder:
        if chat_ids := list(dict.fromkeys(find_id(folder, asked) for asked in asked_ids)):
            folder.delete(chat_ids)
    announce_chats(context, folder, chat_ids)


def oldest_kept(context: Context) -> float:
    days = context.settings.chat_keep_days
    return time.time() - days * _DAY if days else 0


def expire(context: Context, name: str) -> list[str]:
    if not context.settings.chat_keep_days:
        return []
    with lock_chats(context, name) as folder:
        removed = _remove_expired(context, folder)
    announce_chats(context, folder, removed)
    return removed


def remove_expired_daily(context: Context, folder: ChatFolder) -> list[str]:
    """Looking at every chat is too slow for every turn. Call with the lock held."""
    if not (context.settings.chat_keep_days and fs.isdir(folder.path)):
        return []
    looked = f"{folder.path}/{_LOOKED}"
    if fs.exists(looked) and abs(time.time() - fs.stat(looked).st_mtime) < _DAY:
        return []
    removed = _remove_expired(context, folder)
    folder.write_cache(looked, b"")
    return removed


def _remove_expired(context: Context, folder: ChatFolder) -> list[str]:
    """These need no mark: `record` refuses turns as old as theirs, and a chat that is taken up again goes on."""
    oldest = oldest_kept(context)
    expired = [chat.id for chat in summaries(folder)[0] if 0 < seconds_of(chat.last_at) < oldest]
    if expired:
        folder.remove(expired)
    return expired
