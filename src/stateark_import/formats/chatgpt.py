"""ChatGPT's data export. Each conversation is a tree, of which the person last saw one path."""

import re
from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedChat, Importer, InputProblem, Progress, Turn
from stateark_import.conversations import exports_at, lineage, read_export
from stateark_import.dates import time_of
from stateark_import.json_lines import Row

# The page shows a link in its place. The text has only an id, such as turn0search1.
_CITATION = re.compile("\ue200(?:file)?cite\ue202[^\ue200\ue201]*\ue201")


def find(path: Path) -> list[Path]:
    return exports_at(path, "mapping")


def read(path: Path, progress: Progress) -> Iterator[ImportedChat | InputProblem]:
    return read_export(path, progress, _chat)


def _chat(conversation: Row) -> ImportedChat:
    nodes = conversation["mapping"]
    messages = {key: node.get("message") or {} for key, node in nodes.items()}
    parents = {key: node.get("parent") for key, node in nodes.items()}
    last = conversation.get("current_node") or ""
    if last not in nodes:
        inner = set(parents.values())
        leaves = [key for key in nodes if key not in inner]
        last = max(reversed(leaves), key=lambda key: messages[key].get("create_time") or 0, default="")
    line, turns, at = lineage(last, parents), [], time_of(conversation.get("create_time"))
    for key in line:
        at = time_of(messages[key].get("create_time")) or at
        if text := _words(messages[key]):
            turns.append(Turn(key, messages[key]["author"]["role"], text, at))
    session_id = conversation.get("conversation_id") or conversation.get("id") or (turns[0].id if turns else "empty")
    return ImportedChat("chatgpt", session_id, turns, title=conversation.get("title"))


def _words(message: Row) -> str:
    """What the person could read: no thinking, instructions, or talk with a tool."""
    content = message.get("content") or {}
    is_shown = (
        (message.get("author") or {}).get("role") in ("user", "assistant")
        and message.get("recipient") in (None, "all")
        and not (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    )
    if not is_shown or content.get("content_type") not in ("text", "multimodal_text", "code"):
        return ""
    # A spoken part is an object with its transcription, and a picture one with no text.
    parts = (part.get("text") if isinstance(part, dict) else part for part in content.get("parts") or [content])
    return _CITATION.sub("", "\n".join(part for part in parts if isinstance(part, str))).strip()


IMPORTER = Importer("a ChatGPT data export", find, read, holds_chats=True)
