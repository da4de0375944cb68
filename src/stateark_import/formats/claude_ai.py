"""The data export of claude.ai and Claude Desktop."""

from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedChat, Importer, InputProblem, Progress, Turn
from stateark_import.conversations import exports_at, lineage, read_export
from stateark_import.dates import time_of
from stateark_import.json_lines import Row

_ROLES = {"human": "user", "assistant": "assistant"}


def find(path: Path) -> list[Path]:
    return exports_at(path, "chat_messages")


def read(path: Path, progress: Progress) -> Iterator[ImportedChat | InputProblem]:
    return read_export(path, progress, _chat)


def _chat(conversation: Row) -> ImportedChat:
    messages = {each.get("uuid") or str(number): each for number, each in enumerate(conversation["chat_messages"])}
    parents = {key: message.get("parent_message_uuid") for key, message in messages.items()}
    line = list(messages)
    # Older exports have no branches, and name no parents.
    if line and all(parents[key] for key in line[1:]):
        line = lineage(max(reversed(line), key=lambda key: messages[key].get("created_at") or ""), parents)
    turns, at = [], time_of(conversation.get("created_at"))
    for key in line:
        message = messages[key]
        at = time_of(message.get("created_at")) or at
        if (role := _ROLES.get(message.get("sender"))) and (text := _words(message)):
            turns.append(Turn(key, role, text, at))
    return ImportedChat("claude.ai", conversation["uuid"], turns, title=conversation.get("name"))


def _words(message: Row) -> str:
    """The flat `text` may hold the thinking too, so it serves only where there are no blocks."""
    blocks = message.get("content") or [{"type": "text", "text": message.get("text")}]
    return "\n\n".join(block["text"] for block in blocks if block.get("type") == "text" and block.get("text")).strip()


IMPORTER = Importer("a claude.ai data export", find, read, holds_chats=True)
