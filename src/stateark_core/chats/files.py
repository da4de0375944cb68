"""A project's `chats/` folder. Only a caller that holds the project's lock writes to it, but for `TOLD`."""

import contextlib
import io
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO

from attrs import evolve
from blake3 import blake3

from stateark_core.chats import lines
from stateark_core.chats.outline import Outline, Stamp, cached_summary
from stateark_core.disk import fs
from stateark_core.disk.files import TEMPORARY_PREFIX, walk_files
from stateark_core.disk.folder import SET_ASIDE, ProjectFolder
from stateark_core.logs import suppress_and_log
from stateark_core.model.chats import CHATS, Chat, Turn

SUFFIX, DELETED_SUFFIX = ".ndjson", ".deleted"
OUTLINES, BOOKMARKS, TOLD, GITIGNORE = ".outlines", ".bookmarks", ".told", ".gitignore"
# Search's indexes of chats. They lie in the project's folder, under a name that every release's purge deletes.
INDEXES = ".search-cache.chats"
_INDEX_PREFIX = "group"
_INDEX_FILE = re.compile(f"{_INDEX_PREFIX}[01]*")
ID_LENGTH = 12
ID_PATTERN = f"[0-9a-f]{{{ID_LENGTH}}}"
_SET_ASIDE = re.compile(rf"[^/]+/(?:\d+/)?{CHATS}/[^/]+$")
_CHAT_FILE = re.compile(ID_PATTERN + re.escape(SUFFIX))
# A file of the folder's own, because the one at the top of an older store knows nothing of chats.
_GIT_RULES = b"""\
# What belongs to one machine.
/.*
!/.gitignore
# Chats stay out of git. To commit them, delete the next line.
*
"""


def chat_id_of(host: str, session_id: str) -> str:
    return blake3(f"{host}\n{session_id}".encode()).hexdigest(ID_LENGTH // 2)


def bits_of(chat_id: str) -> str:
    return f"{int(chat_id, 16):048b}"


def index_name(bits: str) -> str:
    """The index of the chats whose ids start with `bits`."""
    return f"{INDEXES}/{_INDEX_PREFIX}{bits}"


class ChatFolder:
    def __init__(self, project: ProjectFolder) -> None:
        self.project = project
        self.disk = project.disk
        self.path = f"{project.path}/{CHATS}"

    def chat(self, chat_id: str) -> "ChatFile":
        return ChatFile(self, chat_id)

    def stamps(self) -> dict[str, Stamp]:
        """By id, each chat's size and modification time."""
        found, names = {}, set(self.disk.names_in(self.path))
        for name in filter(_CHAT_FILE.fullmatch, names):
            with contextlib.suppress(FileNotFoundError):
                if (chat_id := name.removesuffix(SUFFIX)) + DELETED_SUFFIX not in names:
                    found[chat_id] = _stamp(fs.stat(f"{self.path}/{name}"))
        return found

    def bookmarked_ids(self) -> list[str]:
        return re.findall(rf"(?m)^({ID_PATTERN})\.json$", "\n".join(self.disk.names_in(f"{self.path}/{BOOKMARKS}")))

    def own_files(self) -> list[str]:
        """The relative paths of the chats and of what is kept beside each. Anything else is a stray."""
        chat_ids = self.stamps()
        bookmarks = (f"{BOOKMARKS}/{each}.json" for each in self.bookmarked_ids())
        chats = (name for each in chat_ids for name in (each + SUFFIX, f"{OUTLINES}/{each}"))
        return [GITIGNORE, TOLD, *bookmarks, *chats]

    def create(self) -> None:
        self.disk.make_folders(self.path)
        if not fs.lexists(f"{self.path}/{GITIGNORE}"):
            self.disk.replace(f"{self.path}/{GITIGNORE}", [_GIT_RULES])

    def delete(self, chat_ids: Collection[str]) -> None:
        """The marks come first, so that no later reading of a transcript brings a chat back."""
        self.create()
        for chat_id in chat_ids:
            with contextlib.suppress(FileExistsError):
                self.disk.create(f"{self.path}/{chat_id}{DELETED_SUFFIX}", [])
        self.disk.sync_folder(self.path)
        self.remove(chat_ids)

    def remove(self, chat_ids: Collection[str]) -> None:
        """With every copy: in indexes and outlines, made by a cloud drive, set aside, or left by a killed writer."""
        doomed = set(chat_ids)
        for chat_id in doomed:
            self.forget_indexes(bits_of(chat_id))
        aside, indexes = f"{self.project.path}/{SET_ASIDE}", f"{self.project.path}/{INDEXES}"
        set_aside = {os.path.dirname(f"{aside}/{place}") for place in walk_files(aside) if _SET_ASIDE.match(place)}
        for folder in filter(fs.isdir, (*set_aside, indexes, f"{self.path}/{OUTLINES}", self.path)):
            for name in self.disk.names_in(folder):
                if name.startswith(TEMPORARY_PREFIX) or (name[:ID_LENGTH] in doomed and DELETED_SUFFIX not in name):
                    self.disk.remove(f"{folder}/{name}")
            self.disk.sync_folder(folder)

    def forget_outlines(self) -> None:
        self.disk.remove(f"{self.path}/{OUTLINES}")

    def forget_indexes(self, bits: str) -> None:
        """Delete each index that may have words of a chat whose id starts with `bits`."""
        folder, wanted = f"{self.project.path}/{INDEXES}", _INDEX_PREFIX + bits
        for name in self.disk.names_in(folder):
            if wanted.startswith(name) or name.startswith(wanted) or not _INDEX_FILE.fullmatch(name):
                self.disk.remove(f"{folder}/{name}")

    def write_cache(self, path: str, data: bytes) -> None:
        with suppress_and_log(OSError):
            self.disk.make_folders(os.path.dirname(path))
            self.disk.replace(path, [data], durable=False)


class ChatFile:
    """One chat. Its file only grows, unless a purge or a repair replaces it."""

    def __init__(self, folder: ChatFolder, chat_id: str) -> None:
        self.folder = folder
        self.id = chat_id
        self.path = f"{folder.path}/{chat_id}{SUFFIX}"
        self.bookmark_path = f"{folder.path}/{BOOKMARKS}/{chat_id}.json"
        self._disk = folder.disk
        self._outline_path = f"{folder.path}/{OUTLINES}/{chat_id}"
        self._deleted_path = f"{folder.path}/{chat_id}{DELETED_SUFFIX}"

    @property
    def is_deleted(self) -> bool:
        return fs.lexists(self._deleted_path)

    def stamp(self) -> Stamp | None:
        try:
            return None if self.is_deleted else _stamp(fs.stat(self.path))
        except FileNotFoundError:
            return None

    @contextlib.contextmanager
    def opened(self) -> Iterator["OpenChat"]:
        """A chat that is missing or deleted has no turns."""
        with self.stream() as stream:
            if isinstance(stream, io.BytesIO):
                yield OpenChat(self.id, stream, Outline(), is_cached=True)
                return
            with self._stream_of(self._outline_path) as cache:
                cached = Outline.decode(cache, _stamp(os.fstat(stream.fileno())))
            outline = Outline.of_file(stream) if cached is None else cached
            yield OpenChat(self.id, stream, outline, is_cached=cached is not None)

    def stream(self) -> IO[bytes]:
        return io.BytesIO() if self.is_deleted else self._stream_of(self.path)

    def _stream_of(self, path: str) -> IO[bytes]:
        try:
            return io.BufferedReader(self._disk.open(path))  # type: ignore[type-var]
        except FileNotFoundError:
            return io.BytesIO()

    def cached_summary(self, stamp: Stamp) -> Chat | None:
        with self._stream_of(self._outline_path) as cache:
            return cached_summary(cache, self.id, stamp)

    def append(self, outline: Outline, new_lines: Sequence[bytes]) -> None:
        """Add lines that `outline` has already taken."""
        self.folder.create()
        start = outline.end - sum(map(len, new_lines))
        with contextlib.suppress(FileNotFoundError):
            if fs.getsize(self.path) > start:
                self._disk.retrying(fs.truncate, self.path, start)
        self._disk.append(self.path, b"".join(new_lines))
        if outline.summary(self.id).imported:
            # Dated as the chat is, so that Resume can pass over thousands of old chats without opening one.
            with suppress_and_log(OSError):
                fs.utime(self.path, (max(outline.times), max(outline.times)))
        self.cache(outline)

    def cache(self, outline: Outline) -> None:
        self.folder.write_cache(self._outline_path, outline.encode(self.id, _stamp(fs.stat(self.path))))

    def replace(self, all_lines: Iterable[bytes]) -> None:
        self._disk.remove(self._outline_path)
        self._disk.replace(self.path, all_lines)


class OpenChat:
    """A chat as it was when it was opened, whatever is written meanwhile."""

    def __init__(self, chat_id: str, stream: IO[bytes], outline: Outline, *, is_cached: bool) -> None:
        self.id = chat_id
        self.outline = outline
        self.is_cached = is_cached
        self._stream = stream

    def summary(self) -> Chat:
        return self.outline.summary(self.id)

    def turns(self, positions: Iterable[int]) -> Iterator[Turn]:
        for position in positions:
            self._stream.seek(self.outline.offsets[position])
            if isinstance(line := lines.decode(self._stream.readline()), lines.Said):
                yield evolve(line.turn, number=position + 1, rewound=self.outline.is_rewound(position))

    @property
    def lacks_last_line_break(self) -> bool:
        """As after an edit by hand."""
        self._stream.seek(max(self.outline.end - 1, 0))
        return self.outline.end > 0 and self._stream.read(1) != b"\n"


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_size, status.st_mtime_ns
