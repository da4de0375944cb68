"""Listing chats, and reading their turns. A reader takes no lock."""

import bisect
import os
import re

from stateark_core.chats.files import ID_PATTERN, ChatFolder
from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.errors import BusyError, NotFoundError
from stateark_core.logs import suppress_and_log
from stateark_core.model.chats import Chat, Turn
from stateark_core.model.text import listing, quote


def summaries(folder: ChatFolder) -> tuple[list[Chat], list[str]]:
    """Every chat, the latest first, and the ids of those that had to be read whole."""
    chats, uncached = [], []
    for chat_id, stamp in folder.stamps().items():
        if (summary := folder.chat(chat_id).cached_summary(stamp)) is None:
            uncached.append(chat_id)
            with folder.chat(chat_id).opened() as opened:
                summary = opened.summary()
        chats.append(summary)
    return sorted(chats, key=lambda chat: (chat.last_at, chat.id), reverse=True), uncached


def list_chats(context: Context, folder: ChatFolder) -> list[Chat]:
    """It renews stale outlines if that needs no waiting, and the store allows it."""
    chats, uncached = summaries(folder)
    if uncached and fs.access(folder.path, os.W_OK):
        with suppress_and_log(BusyError, OSError), context.locks.hold(folder.project.slug, wait=False):
            for chat in map(folder.chat, uncached):
                with chat.opened() as opened:
                    if not opened.is_cached:
                        chat.cache(opened.outline)
    return chats


def find_id(folder: ChatFolder, asked: str) -> str:
    """The id that is `asked`, or the only one that starts so."""
    asked = asked.strip().lower()
    if re.fullmatch(ID_PATTERN, asked):
        found = [asked] if folder.chat(asked).stamp() else []
    else:
        found = [each for each in folder.stamps() if asked and each.startswith(asked)]
    if len(found) > 1:
        raise NotFoundError(f"Several chats start with {quote(asked, 40)}: {listing(sorted(found), 5)}.")
    if not found:
        raise NotFoundError(f"This project has no chat {quote(asked, 40)}. A search or the list of chats gives ids.")
    return found[0]


def read_turns(
    folder: ChatFolder, chat_id: str, *, start: int | None, around: int | None, limit: int | None, rewound: bool
) -> tuple[Chat, list[Turn], int]:
    """The chat, the turns asked for, and the number of its last turn."""
    with folder.chat(chat_id).opened() as opened:
        positions = list(range(len(opened.outline))) if rewound else opened.outline.standing()
        limit = len(positions) if limit is None else limit
        if start is not None:
            first = bisect.bisect_left(positions, start - 1)
        else:
            middle = len(positions) if around is None else bisect.bisect_left(positions, around - 1)
            first = max(min(middle - limit // 2, len(positions) - limit), 0)
        turns = list(opened.turns(positions[first : first + limit]))
        return opened.summary(), turns, positions[-1] + 1 if positions else 0
