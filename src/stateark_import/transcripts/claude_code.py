"""Claude Code's transcripts: `~/.claude/projects/<folder>/<session>.jsonl`."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from stateark_core import Rewind, Turn
from stateark_import.transcripts.events import (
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
    remember,
    string,
    without_tags,
)

_EDITING_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_NOT_SAID = ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage", "isVisibleInTranscriptOnly")
_NOTICES = ("[Request interrupted by user", "Stop hook feedback:")
_INJECTED_TAGS = (
    "system-reminder",
    "command-name",
    "command-message",
    "local-command-caveat",
    "local-command-stdout",
    "local-command-stderr",
    "bash-input",
    "bash-stdout",
    "bash-stderr",
    "ide_opened_file",
    "ide_selection",
    "ide_diagnostics",
    "task-notification",
    "session-start-hook",
    "user-prompt-submit-hook",
)


def candidates(home: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    # The host's name for a folder is lossy, so each transcript is asked where it ran.
    return Path(environ.get("CLAUDE_CONFIG_DIR") or home / ".claude").glob("projects/*/*.jsonl")


def header(record: Record, path: Path) -> Header | None:
    if record.get("type") not in ("user", "assistant") or not {"sessionId", "message"} <= record.keys():
        return None
    return Header(
        string(record["sessionId"]) or path.stem,
        string(record.get("cwd")),
        moment(record.get("timestamp")),
        is_side_chain=bool(record.get("isSidechain")),
    )


def events(records: Iterable[Record], prompts: Prompts) -> Iterator[Event]:
    # An edit may yet be refused, so it waits for its result.
    edits: dict[str, Turn] = {}
    for record in records:
        if record.get("subtype") == "compact_boundary" and not record.get("isSidechain"):
            yield Compaction()
        blocks = _blocks(record)
        for block in blocks:
            if block.get("type") == "tool_result" and block.get("is_error"):
                edits.pop(string(block.get("tool_use_id")), None)
        time = moment(record.get("timestamp"))
        texts = [string(block.get("text")) for block in blocks if block.get("type") == "text"]
        is_reply = record.get("type") == "assistant"
        if text := paragraphs(texts if is_reply else map(_typed, texts)):
            yield from edits.values()
            edits.clear()
            identity = string(record.get("uuid")) or derived_id(text, time, is_reply)
            if not is_reply:
                yield from _rewound_by(identity, string(record.get("parentUuid")), prompts)
            yield Turn(identity, "assistant" if is_reply else "user", text, time)
        for block in blocks:
            if block.get("type") == "tool_use" and block.get("name") in _EDITING_TOOLS:
                given = mapping(block.get("input"))
                name = string(given.get("file_path") or given.get("notebook_path"))
                call = string(block.get("id")) or derived_id(name, time)
                edits[call] = Turn(call, "assistant", "", time, (name,))
    yield from edits.values()


def _rewound_by(prompt: str, parent: str, prompts: Prompts) -> Iterator[Rewind]:
    """The records form a tree, in which a prompt takes the place of an earlier one with the same parent."""
    if parent and prompt not in prompts:
        yield from (Rewind(earlier) for earlier, its_parent in prompts.items() if its_parent == parent)
        remember(prompts, prompt, parent)


def _blocks(record: Record) -> list[Record]:
    message, attachment = mapping(record.get("message")), mapping(record.get("attachment"))
    if any(map(record.get, _NOT_SAID)) or message.get("model") == "<synthetic>":
        return []
    if record.get("type") in ("user", "assistant"):
        content = message.get("content")
    elif attachment.get("type") == "queued_command" and not attachment.get("isMeta"):
        content = attachment.get("prompt")
    else:
        return []
    return [{"type": "text", "text": content}] if isinstance(content, str) else mappings(content)


def _typed(text: str) -> str:
    # What follows a slash command is the person's own.
    text = re.sub("</?command-args>", "", without_tags(text, *_INJECTED_TAGS)).strip()
    return "" if text.startswith(_NOTICES) else text
