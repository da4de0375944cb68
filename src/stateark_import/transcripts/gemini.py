"""Gemini CLI's transcripts: `~/.gemini/tmp/<project>/chats/session-*.jsonl`, and the `.json` of older releases."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from stateark_core import Rewind, Turn
from stateark_import.transcripts.events import (
    HOOK_MARK,
    Compaction,
    Event,
    Header,
    Prompts,
    Record,
    derived_id,
    mapping,
    mappings,
    moment,
    paragraphs,
    string,
    without_tags,
)

_EDITING_TOOLS = ("write_file", "replace")
_SUMMARY_TAG = "<state_snapshot>"
_AFTER_SUMMARY = "Got it. Thanks for the additional context!"
# How the host's own messages begin. Nothing else tells them from the person's.
_NOTICES = (
    HOOK_MARK,
    "I ran the following shell command:",
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Potential loop detected.",
    "User has manually exited Plan Mode.",
)
_BEFORE_FILE_CONTENTS = "--- Content from referenced files ---"


def candidates(home: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    gemini_home = Path(environ.get("GEMINI_CLI_HOME") or home) / ".gemini"
    for path in gemini_home.glob("tmp/*/chats/session-*.json*"):
        # Resuming a `.json` session copies it to `.jsonl`.
        if path.suffix == ".jsonl" or not path.with_suffix(".jsonl").exists():
            yield path


def header(record: Record, path: Path) -> Header | None:
    if not {"sessionId", "projectHash"} <= record.keys():
        return None
    return Header(
        string(record["sessionId"]) or path.stem,
        _folder(path.parent.parent),
        moment(record.get("startTime")),
        is_side_chain=record.get("kind") == "subagent",
        folder_hash=string(record["projectHash"]),
    )


def _folder(project: Path) -> str:
    with contextlib.suppress(OSError, ValueError):
        return (project / ".project_root").read_text("utf-8").strip()
    with contextlib.suppress(OSError, ValueError):
        names = mapping(mapping(json.loads((project.parent.parent / "projects.json").read_bytes())).get("projects"))
        return next((folder for folder, name in names.items() if name == project.name), "")
    return ""


def events(records: Iterable[Record], prompts: Prompts) -> Iterator[Event]:
    """Compression writes the messages that it keeps a second time, under new ids, and then removes the old ids.

    A copied prompt looks like a new one, so prompts wait until the model answers or that removal shows what they are.
    A reply waits too, since it is written again as it grows.
    """
    waiting: dict[str, Turn] = {}
    has_copies = False
    for record in _unpacked(records):
        is_copy = record.get("type") == "gemini" and not record.get("model") and isinstance(record.get("content"), list)
        if is_copy:
            has_copies = True
            # The model does not always give its summary the tag.
            yield from [Compaction()] if _text(record["content"]) == _AFTER_SUMMARY else []
        elif "$rewindTo" in record or _is_summary(record):
            yield from waiting.values()
            waiting.clear()
            yield Rewind(string(record["$rewindTo"])) if "$rewindTo" in record else Compaction()
        elif message := _message(record):
            if message.role == "assistant" and message.id not in waiting:
                yield from waiting.values()
                waiting.clear()
                has_copies = False
            waiting[message.id] = message
        elif has_copies and (originals := _replaced(record, waiting)) is not None:
            yield from originals
            waiting.clear()
            has_copies = False
    yield from waiting.values()


def _unpacked(records: Iterable[Record]) -> Iterator[Record]:
    """Older releases write the whole history as one record."""
    for record in records:
        yield from mappings(record.get("messages") or mapping(record.get("$set")).get("messages"))
        yield record


def _replaced(record: Record, waiting: dict[str, Turn]) -> list[Turn] | None:
    """If the record replaces the history, the waiting messages that are no copies."""
    if isinstance(removed := mapping(record.get("$patch")).get("removeIds"), list):
        return [each for each in waiting.values() if each.role == "assistant" or each.id in removed]
    if history := mappings(mapping(record.get("$set")).get("messages")):
        kept = [each.get("id") for each in history]
        return [each for each in waiting.values() if each.role == "assistant" or each.id not in kept]
    return None


def _message(record: Record) -> Turn | None:
    if record.get("type") not in ("user", "gemini"):
        return None
    time = moment(record.get("timestamp"))
    text = _typed(record) if record["type"] == "user" else _text(record.get("content"))
    identity = string(record.get("id")) or derived_id(text, time, record["type"])
    files = tuple(
        string(mapping(call.get("args")).get("file_path"))
        for call in mappings(record.get("toolCalls"))
        if call.get("name") in _EDITING_TOOLS and call.get("status") in ("success", None)
    )
    return Turn(identity, "user" if record["type"] == "user" else "assistant", text, time, files)


def _is_summary(record: Record) -> bool:
    text = without_tags(_text(record.get("content")), "scratchpad").lstrip()
    return record.get("type") == "user" and text.startswith(_SUMMARY_TAG)


def _typed(record: Record) -> str:
    sent, shown = (
        without_tags(_text(record.get(key)), "hook_context", "session_context").strip()
        for key in ("content", "displayContent")
    )
    if sent.startswith(_NOTICES):
        return ""
    if not shown:
        return sent.partition(_BEFORE_FILE_CONTENTS)[0].strip()
    # When the host makes the model go on, it sends words of its own and shows the last prompt beside them.
    return shown if shown in sent or shown.startswith("/") or "@" in shown else ""


def _text(content: object) -> str:
    listed = content if isinstance(content, list) else [content]
    parts = [{"text": part} if isinstance(part, str) else mapping(part) for part in listed]
    # Text beside a tool's result is the tool's.
    if any("functionResponse" in part for part in parts):
        return ""
    return paragraphs(string(part.get("text")) for part in parts if not part.get("thought"))
