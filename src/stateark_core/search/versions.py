"""What one version says. This is the only place where search reads a version's items.

It works on the JSON itself: building and checking a `Savepoint` of every version would double a first search.
"""

import json
import re
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from blake3 import blake3

from stateark_core.disk.folder import ProjectFolder
from stateark_core.logs import logger
from stateark_core.model import codec, records
from stateark_core.model.importing import PLATFORM
from stateark_core.model.journal import JournalEntry, as_unconfirmed
from stateark_core.model.records import FORMAT_VERSION, JOURNAL, MANIFEST, META, STATE
from stateark_core.model.state import LIST_FIELDS, REJECTED, TEXT_FIELDS, Retired, State, Unconfirmed, long_id
from stateark_core.model.tending import Tending, decode_origins
from stateark_core.model.text import day_of

# The origin (state, journal or retired), the field, the text, the reason, and a note's own time.
Statement = tuple[str, str, str, str, str]
# A file's name, and its SHA-256 followed by any stated encoding.
FileKey = tuple[str, str]

_PLAIN_LISTS = tuple(field for field in LIST_FIELDS if field != REJECTED)
_SYNC_STATUS = re.compile(rb'\n  "cloud_sync.*')


class Said(NamedTuple):
    created_at: str
    statements: list[Statement]
    # Each file's row of the manifest.
    files: dict[FileKey, dict[str, Any]]
    # The same for the same content, whatever a push or a copy has done to the files since.
    digest: str


def said_in(folder: ProjectFolder, label: str, *, in_revision: bool = False) -> Said:
    path, read = folder.version_path(label), folder.disk.read
    if not in_revision:
        try:
            contents = [read(f"{path}/{name}") or b"" for name in (META, STATE, MANIFEST)]
            meta, state, manifest = map(_parse, contents)
            if meta.get("format_version", FORMAT_VERSION) != FORMAT_VERSION or not all(map(_is_complete, manifest)):
                raise ValueError("it has another format, or its manifest leaves something out")
            journal = b"" if meta.get("journal_entries_consumed") == 0 else read(f"{path}/{JOURNAL}") or b""
            return _said(meta, state, manifest, [*contents, journal])
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            logger.debug("Reading %s of %s with care, after %r", label, folder.slug, error)
    # The ordinary reader forgives what can be forgiven, and writing that out again gives well-formed records.
    written = records.encode_records(folder.read(label).savepoint)
    contents = [written.get(name, b"") for name in (META, STATE, MANIFEST, JOURNAL)]
    meta, state, manifest = map(codec.parse, contents[:3])
    return _said(meta, state, manifest, contents)


def file_key(name: str, sha256: str | None, encoding: str | None) -> FileKey:
    return name, f"{sha256 or ''}{encoding or ''}"


def statements_of(state: State) -> list[Statement]:
    """The state's items, and each line of its texts."""
    return _of_state(records.state_object(state))


def statement_of(note: JournalEntry) -> Statement:
    item = as_unconfirmed(note)
    return "journal", item.field, item.text, item.reason, note.at


def _parse(data: bytes) -> Any:
    text = data.decode()
    return codec.parse(data) if "\\u" in text else json.loads(text)


def _said(meta: dict[str, Any], state: dict[str, Any], manifest: list[dict[str, Any]], contents: list[bytes]) -> Said:
    statements = _with_original_times(_of_state(state), meta) + _of_meta(meta)
    if contents[-1]:
        statements += map(statement_of, records.decode_journal(contents[-1])[0])
    files = {file_key(row["name"], row.get("sha256"), _text(row.get("encoding"))): row for row in manifest}
    digest = blake3(b"".join([_SYNC_STATUS.sub(b"", contents[0]), *contents[1:]])).hexdigest(12)
    return Said(_text(meta.get("created_at")), statements, files, digest)


def _of_state(state: dict[str, Any]) -> list[Statement]:
    statements: list[Statement] = []
    for field in TEXT_FIELDS:
        if text := state.get(field):
            statements += [("state", field, line, "", "") for line in map(str.strip, text.split("\n")) if line]
    for field in _PLAIN_LISTS:
        if texts := state.get(field):
            statements += [("state", field, text, "", "") for text in _texts(texts)]
    for row in state.get(REJECTED) or ():
        statements.append(("state", REJECTED, _text(row["approach"]), _text(row.get("reason")), ""))
    return statements


def _with_original_times(statements: list[Statement], meta: dict[str, Any]) -> list[Statement]:
    """An imported item may be much older than the version that brought it."""
    if meta.get("source_platform") != PLATFORM:
        return statements
    origins, today = decode_origins(codec.structure(meta.get("tending") or {}, Tending)), day_of(meta["created_at"])
    noon = time.strftime("T12:00%z")
    times = {each: origin.date + noon for each, origin in origins.items() if origin.date < today}
    return [(*each[:4], times.get(long_id(each[1], each[2]), "")) for each in statements]


def _of_meta(meta: dict[str, Any]) -> list[Statement]:
    statements: list[Statement] = []
    for row in meta.get("unconfirmed") or ():
        doubt = codec.structure(row, Unconfirmed)
        statements.append(
            ("journal" if doubt.origin == "journal" else "state", doubt.field, doubt.text, doubt.reason, "")
        )
    for row in meta.get("retired") or ():
        retired = codec.structure(row, Retired)
        statements.append(("retired", retired.field, retired.item, retired.reason, ""))
    for row in meta.get("failed_retirements") or ():
        # The item still stands, so this is only a remark on it.
        failed = codec.structure(row, Retired)
        statements.append(("journal", "other", f"Asked to retire: {failed.item}", failed.reason, ""))
    if title := _text(meta.get("title")):
        statements.append(("state", "title", title, "", ""))
    return statements


def _is_complete(row: dict[str, Any]) -> bool:
    if type(row.get("sha256")) is str is type(row["name"]):
        return type(row.get("size_bytes")) is int and row.get("status") != "pending" and bool(row["sha256"])
    return type(row["name"]) is str and row.get("status") == "pending" and row.get("sha256") is None


def _text(value: Any) -> str:
    if value is not None and type(value) is not str:
        raise TypeError("it has something else where a text belongs")
    return value or ""


def _texts(values: Any) -> Sequence[str]:
    if not isinstance(values, list | tuple) or set(map(type, values)) != {str}:
        raise TypeError("it has a list that is not of texts")
    return values
