"""What the hooks remember of a chat from one call to the next. Losing it costs only a second reading."""

import json

from attrs import asdict, frozen

from stateark_core.chats.files import ChatFile


@frozen(kw_only=True)
class Bookmark:
    # The reader's own note of how far it got in the transcript, and when it last looked.
    place: str | None = None
    read_at: float = 0.0
    # Up to when the chat was saved as the model was last asked for a savepoint, and how many exchanges later that was.
    asked_since: str = ""
    asked_at_exchange: int = 0
    # The ids of the items that the model was reminded of.
    reminded: tuple[str, ...] = ()


def read_bookmark(chat: ChatFile) -> Bookmark:
    try:
        row = json.loads(chat.folder.disk.read(chat.bookmark_path) or b"{}")
        return Bookmark(
            place=row["place"] and str(row["place"]),
            read_at=float(row["read_at"]),
            asked_since=str(row["asked_since"]),
            asked_at_exchange=int(row["asked_at_exchange"]),
            reminded=tuple(map(str, row["reminded"])),
        )
    except (ValueError, TypeError, KeyError):
        return Bookmark()


def write_bookmark(chat: ChatFile, bookmark: Bookmark) -> None:
    """A failure is raised: a request that cannot be remembered would be made again at every turn."""
    chat.folder.create()
    chat.folder.disk.make_folders(chat.bookmark_path.rpartition("/")[0])
    data = json.dumps(asdict(bookmark), ensure_ascii=False).encode()
    chat.folder.disk.replace(chat.bookmark_path, [data], durable=False)
