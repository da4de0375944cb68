"""The chats in an export that was asked to hold them."""

import re
import zipfile
from collections.abc import Mapping

from stateark_core.chats.files import ID_PATTERN, SUFFIX, ChatFolder
from stateark_core.chats.record import take_in_copy
from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import DamagedError
from stateark_core.model.artifacts import Blob
from stateark_core.model.chats import CHATS
from stateark_core.model.text import quote


def write_chats(archive: zipfile.ZipFile, project: ProjectFolder) -> dict[str, Blob]:
    """By id, what was written."""
    folder, written = ChatFolder(project), {}
    for chat_id in sorted(folder.stamps()):
        with folder.chat(chat_id).stream() as stream:
            archive.writestr(_member(chat_id), data := stream.read())
        written[chat_id] = Blob.of(data)
    return written


def chat_members(chats: Mapping[str, Blob]) -> dict[str, Blob]:
    if odd := [chat_id for chat_id in chats if not re.fullmatch(ID_PATTERN, chat_id)]:
        raise DamagedError(f"{quote(odd[0])} is not a chat's id.")
    return {_member(chat_id): blob for chat_id, blob in chats.items()}


def take_in_chats(
    context: Context, project: ProjectFolder, archive: zipfile.ZipFile, members: Mapping[str, str]
) -> None:
    """`members` names the member that holds each chat. Call with the project's lock held."""
    for chat_id, member in members.items():
        with archive.open(member) as stream:
            take_in_copy(context, ChatFolder(project).chat(chat_id), stream)


def _member(chat_id: str) -> str:
    return f"{CHATS}/{chat_id}{SUFFIX}"
