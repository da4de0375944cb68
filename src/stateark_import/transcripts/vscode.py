"""The transcripts that VS Code writes for its hooks. It keeps only the latest few, so none are looked for."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from stateark_core import Turn
from stateark_import.transcripts.events import (
    Event,
    Header,
    Prompts,
    Record,
    derived_id,
    mapping,
    mappings,
    moment,
    string,
)

_EDITING_TOOLS = (
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "edit_notebook_file",
)


def candidates(home: Path, environ: Mapping[str, str]) -> Iterator[Path]:
    return iter(())


def header(record: Record, path: Path) -> Header | None:
    if record.get("type") != "session.start":
        return None
    data = mapping(record.get("data"))
    folder = string(mapping(data.get("context")).get("cwd"))
    return Header(string(data.get("sessionId")) or path.stem, folder, moment(record.get("timestamp")))


def events(records: Iterable[Record], prompts: Prompts) -> Iterator[Event]:
    started = None
    edits: dict[str, tuple[str, ...]] = {}
    for record in records:
        kind, data, time = record.get("type"), mapping(record.get("data")), moment(record.get("timestamp"))
        text, call = string(data.get("content")).strip(), string(data.get("toolCallId"))
        identity = string(record.get("id")) or derived_id(text, time, kind)
        if kind == "session.start":
            started = time
        elif started and time and time < started:
            # A transcript that was cleaned away is written anew, with the earlier turns under new ids.
            continue
        elif kind in ("user.message", "assistant.message") and not data.get("parentToolCallId"):
            yield Turn(identity, "user" if kind == "user.message" else "assistant", text, time)
        elif kind == "tool.execution_start" and data.get("toolName") in _EDITING_TOOLS:
            given = mapping(data.get("arguments"))
            edits[call] = tuple(string(each.get("filePath")) for each in [given, *mappings(given.get("replacements"))])
        elif kind == "tool.execution_complete" and (files := edits.pop(call, ())) and data.get("success"):
            yield Turn(identity, "assistant", "", time, files)
