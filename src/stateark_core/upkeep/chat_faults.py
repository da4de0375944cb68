"""What can be wrong in `chats/`, and mending it."""

import re
from collections.abc import Iterator

from attrs import evolve

from stateark_core.chats import lines
from stateark_core.chats.bookmark import read_bookmark, write_bookmark
from stateark_core.chats.files import ID_LENGTH, ID_PATTERN, SUFFIX, ChatFile, ChatFolder
from stateark_core.chats.record import take_in_copy
from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.model.chats import CHATS
from stateark_core.model.text import count

# A fault's code, its place in the project's folder, and its message.
_Found = tuple[str, str, str]


def chat_faults(project: ProjectFolder) -> Iterator[_Found]:
    """A torn last line is no fault: it was never acknowledged, and the next recording replaces it."""
    folder = ChatFolder(project)
    for name in sorted(folder.disk.names_in(folder.path)):
        if not (re.match(ID_PATTERN, name) and SUFFIX in name):
            continue
        chat, place = _chat_at(project, name), f"{CHATS}/{name}"
        if chat.is_deleted:
            yield "undeleted_chat", place, "The chat was deleted, but this file is still there."
        elif name != chat.id + SUFFIX:
            yield "chat_copy", place, "A cloud drive made this copy when two machines wrote at once."
        else:
            with chat.stream() as stream:
                if broken := sum(map(_is_broken, stream)):
                    yield "broken_chat", place, f"{count(broken, 'line')} cannot be read as JSON in UTF-8."


def _is_broken(line: bytes) -> bool:
    return line.endswith(b"\n") and bool(line.strip()) and lines.decode(line) is None


def mend_chat(context: Context, project: ProjectFolder, code: str, place: str, occasion: str) -> str:
    chat = _chat_at(project, place.removeprefix(f"{CHATS}/"))
    if code == "undeleted_chat":
        chat.folder.remove([chat.id])
        return "It was removed."
    if code == "chat_copy":
        with project.disk.open(f"{project.path}/{place}") as stream:
            take_in_copy(context, chat, stream.read().split(b"\n"))
        return f"Its turns were taken in, and it was moved to {project.set_aside(place, occasion)}."
    copy = project.copy_aside(place, occasion)
    # The transcript may still have what those lines held.
    write_bookmark(chat, evolve(read_bookmark(chat), place=None))
    with chat.stream() as stream:
        readable = [line for line in stream if not _is_broken(line)]
    chat.replace(readable)
    return f"They were taken out. The file as it was is in {copy}."


def _chat_at(project: ProjectFolder, name: str) -> ChatFile:
    return ChatFolder(project).chat(name[:ID_LENGTH])
