"""Codex's transcripts: `~/.codex/sessions/<year>/<month>/<day>/rollout-*.jsonl`.

Only the events are read. The `response_item` records repeat them, mixed with text that nobody typed.
"""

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

# Newer releases wrap an item in `item_completed`; older ones write the event by itself.
_ROLES = {
    "UserMessage": "user",
    "user_message": "user",
    "AgentMessage": "assistant",
    "agent_message": "assistant",
    "Plan": "assistant",
}
_EDITS = ("FileChange", "patch_apply_end")
_AFTER_EDITOR_CONTEXT = "## My request for Codex:"


def candidates(home: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    codex_home = Path(environ.get("CODEX_HOME") or home / ".codex")
    for name in ("sessions", "archived_sessions"):
        yield from (codex_home / name).rglob("rollout-*.jsonl")


def header(record: Record, path: Path) -> Header | None:
    if record.get("type") != "session_meta":
        return None
    meta = mapping(record.get("payload"))
    return Header(
        string(meta.get("id")) or path.stem,
        string(meta.get("cwd")),
        moment(record.get("timestamp")),
        is_side_chain=bool(
            meta.get("parent_thread_id") or meta.get("agent_role") or "subagent" in mapping(meta.get("source"))
        ),
    )


def events(records: Iterable[Record], prompts: Prompts) -> Iterator[Event]:
    last_kind, last_words = "", ("", "")
    for record in records:
        if record.get("type") == "compacted":
            yield Compaction()
        if record.get("type") != "event_msg":
            continue
        payload = mapping(record.get("payload"))
        item = mapping(payload.get("item")) if payload.get("type") == "item_completed" else payload
        kind, time = string(item.get("type")), moment(record.get("timestamp"))
        # An item's id comes from the model's provider, and some use the same one every time.
        marks = (kind, time, item.get("id"), payload.get("turn_id"))
        if kind in _EDITS and item.get("success", True) and item.get("status") in ("completed", None):
            files = tuple(mapping(item.get("changes")))
            yield Turn(derived_id("", files, *marks), "assistant", "", time, files)
        elif kind == "thread_rolled_back" and isinstance(count := item.get("num_turns"), int):
            yield from [Rewind(prompts.popitem()[0]) for _ in range(min(count, len(prompts)))][-1:]
        elif role := _ROLES.get(kind):
            text = _text(item, role)
            is_written_both_ways = (role, text) == last_words and kind != last_kind
            last_kind, last_words = kind, ("", "") if is_written_both_ways else (role, text)
            if not is_written_both_ways:
                turn = Turn(derived_id(text, *marks), role, text, time)
                if role == "user" and text:
                    remember(prompts, turn.id)
                yield turn


def _text(item: Record, role: str) -> str:
    parts = [item.get("message"), item.get("text"), *(part.get("text") for part in mappings(item.get("content")))]
    text = paragraphs(map(string, parts))
    if role == "assistant":
        return text
    if text.startswith(("<hook_prompt", "<permissions")):
        return ""
    text = without_tags(text, "environment_context", "user_instructions")
    return text.split(_AFTER_EDITOR_CONTEXT, 1)[-1].strip()
