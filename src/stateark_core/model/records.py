"""Format 1: the JSON files of a version folder."""

import functools
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import attrs
from blake3 import blake3

from stateark_core.model import codec
from stateark_core.model.artifacts import FileEntry, artifact_path
from stateark_core.model.codec import JsonObject, MalformedError
from stateark_core.model.file_names import is_contained, safe_name
from stateark_core.model.journal import JournalEntry
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import LIST_FIELDS, REJECTED, TEXT_FIELDS, State
from stateark_core.model.text import decode_document
from stateark_core.model.versions import numbers

FORMAT_VERSION = 1
STATE, META, MANIFEST = "state.json", "meta.json", "manifest.json"
JOURNAL, STATE_PAGE = "journal.ndjson", "state.md"
RECORDS = (STATE, MANIFEST, META, JOURNAL, STATE_PAGE)
KEPT = "kept"
UNUSED_INPUT = f"{KEPT}/input.json"

_KNOWN_FORMATS = (None, FORMAT_VERSION, str(FORMAT_VERSION))
_OWN_FILES = ("state", "files", "journal", "path")
_PAGE_CHECK = "page_check"
_ENCODED = "encoding_of"
_DERIVED_KEYS = (_PAGE_CHECK, "major", "minor", "format_version", "journal_entries_consumed", "integrity_warnings")
_ABSENT_WHEN_NULL = (
    "project_description",
    "revised_at",
    "cloud_sync_error",
    "merges_into",
    "known_ancestors",
    "fingerprint",
)
_ABSENT_WHEN_EMPTY = ("reworded", "failed_retirements", "reviewed", "git", "tending", "options")
# The TypeScript StateArk has no `lasting` key, but these of its warnings are about a file's content.
_ALWAYS_LASTING = ("truncation_marker", "artifact_shrank", "artifact_became_pending")


class NewerFormatError(MalformedError):
    """The version was written in a format that this release does not know."""


def decode_state(data: bytes) -> State:
    return codec.structure(codec.parse(data), State)


def state_object(state: State) -> JsonObject:
    row = codec.as_row(state)
    row[REJECTED] = [codec.as_row(rejected) for rejected in state.rejected_approaches]
    return row


def decode_manifest(data: bytes) -> tuple[FileEntry, ...]:
    entries = tuple(map(_trustworthy, codec.structure(codec.parse(data), tuple[FileEntry, ...])))
    if len({entry.name for entry in entries}) < len(entries):
        raise MalformedError("it lists a file twice")
    return entries


def _trustworthy(entry: FileEntry) -> FileEntry:
    """A manifest is untrusted: no path in it may leave the version's folder."""
    if _ENCODED in entry.unknown_keys:
        entry = _with_checked_encoding(entry)
    if not is_contained(entry.name):
        entry = attrs.evolve(entry, name=safe_name(entry.name), original_name=entry.name)
    if entry.pending:
        return attrs.evolve(entry, sha256=None, relative_path=None) if entry.sha256 else entry
    location = artifact_path(entry.name)
    return entry if entry.relative_path == location else attrs.evolve(entry, relative_path=location)


def _with_checked_encoding(entry: FileEntry) -> FileEntry:
    """The first release keeps a row's encoding when it replaces the bytes, which may then be in another."""
    others = dict(entry.unknown_keys)
    still_holds = others.pop(_ENCODED) == _start_of_hash(entry)
    return attrs.evolve(entry, encoding=entry.encoding if still_holds else None, unknown_keys=others)


def _start_of_hash(entry: FileEntry) -> str:
    return (entry.sha256 or "")[:12]


def encode_manifest(files: Iterable[FileEntry]) -> bytes:
    rows = codec.indented_rows(map(_file_object, files), "  ")
    return b"[\n" + rows + b"\n]\n" if rows else b"[]\n"


def _file_object(entry: FileEntry) -> JsonObject:
    row = codec.as_row(entry)
    for key in ("encoding", "folder_id"):
        if row[key] is None:
            del row[key]
    return row | {_ENCODED: _start_of_hash(entry)} if entry.encoding else row


def decode_journal(data: bytes) -> tuple[list[JournalEntry], list[str]]:
    """The entries, and the lines that are not entries."""
    entries, fragments = [], []
    for line in filter(None, map(str.strip, decode_document(data, errors="replace").split("\n"))):
        try:
            entries += _entries_in(line)
        except MalformedError:
            fragments.append(line)
    return entries, fragments


def _entries_in(line: str) -> list[JournalEntry]:
    """An editor may have put commas between the lines, or joined them into one list."""
    value = codec.parse(line.removesuffix(",").encode())
    entries = codec.structure(value if isinstance(value, list) else [value], tuple[JournalEntry, ...])
    return [entry if entry.id else attrs.evolve(entry, id=_derived_id(entry)) for entry in entries]


def _derived_id(entry: JournalEntry) -> str:
    return blake3(encode_journal([entry])).hexdigest(16)


def encode_journal(entries: Iterable[JournalEntry]) -> bytes:
    return codec.encode_lines(_without_nulls(codec.as_row(entry)) for entry in entries)


def decode_meta(data: bytes, folder: Path) -> Savepoint:
    """A savepoint without its state, files and journal. The folder's name is its version."""
    return _structure_meta(codec.parse(data), folder)


def decode_meta_apart(data: bytes, folder: Path) -> tuple[Savepoint, list[tuple[str, str]]]:
    """Like `decode_meta`, but the unconfirmed items, which may be thousands, come apart: each one's field and text."""
    try:
        meta = codec.parse(data)
        unconfirmed = [(str(row["field"]), str(row["text"])) for row in meta.pop("unconfirmed", None) or ()]
    except (AttributeError, KeyError, TypeError) as error:
        raise MalformedError("its unconfirmed items have the wrong shape") from error
    return _structure_meta(meta, folder), unconfirmed


def _structure_meta(meta: Any, folder: Path) -> Savepoint:
    if not isinstance(meta, dict):
        raise MalformedError("it is not a JSON object")
    if meta.get("format_version") not in _KNOWN_FORMATS:
        raise NewerFormatError(f"it has format {meta['format_version']!r:.20}, which needs a newer StateArk")
    known = {key: value for key, value in meta.items() if key not in _OWN_FILES + _DERIVED_KEYS}
    savepoint = codec.structure(known | {"warnings": meta.get("integrity_warnings")}, Savepoint)
    return attrs.evolve(
        savepoint,
        version=folder.name,
        path=folder,
        id=savepoint.id or _legacy_id(savepoint.created_at, savepoint.version or folder.name),
        warnings=tuple(
            attrs.evolve(finding, lasting=True) if finding.code in _ALWAYS_LASTING else finding
            for finding in savepoint.warnings
        ),
        unknown_keys={**savepoint.unknown_keys, **{key: meta[key] for key in _OWN_FILES if key in meta}},
    )


def decode_outcomes(data: bytes) -> Savepoint:
    """Of a meta.json, only what its version retired and reworded. That is a small part of it, and of the time."""
    if b'\n  "retired": [],' in data and b'"reworded"' not in data:
        return Savepoint()
    meta = codec.parse(data)
    if not isinstance(meta, dict) or meta.get("format_version") not in _KNOWN_FORMATS:
        raise MalformedError("it is not a record of this format")
    return codec.structure({key: meta.get(key) for key in ("retired", "reworded")}, Savepoint)


def _legacy_id(created_at: str, version: str) -> str:
    """Every machine derives the same id for a version that was saved without one."""
    return blake3(f"{created_at}\n{version}".encode()).hexdigest(16)


def encode_meta(savepoint: Savepoint, page: bytes | None = None) -> bytes:
    meta = {
        key: value
        for key, value in codec.as_row(attrs.evolve(savepoint, unknown_keys={})).items()
        if key not in (*_OWN_FILES, "warnings") and not (value is None and key in _ABSENT_WHEN_NULL)
    }
    if lineage := {key: value for key, value in codec.as_row(meta.pop("lineage")).items() if value}:
        meta["lineage"] = lineage
    meta = {key: value for key, value in meta.items() if value or key not in _ABSENT_WHEN_EMPTY}
    major, minor = numbers(savepoint.version)
    meta |= {
        "retired": [codec.as_row(item) for item in savepoint.retired],
        "unconfirmed": [codec.as_row(item) for item in savepoint.unconfirmed],
        "major": major,
        "minor": minor,
        "format_version": FORMAT_VERSION,
        "integrity_warnings": [_finding_object(finding) for finding in savepoint.warnings],
        "journal_entries_consumed": len(savepoint.journal),
    }
    if page is not None:
        meta[_PAGE_CHECK] = _page_check(meta, page)
    return codec.encode(meta | {key: value for key, value in savepoint.unknown_keys.items() if key not in meta})


def _page_check(meta: Mapping[str, Any], page: bytes) -> str:
    """Two hashes: of the revision that state.md was written for, and of state.md whatever its line endings.

    A release that knows no such key keeps it when it rewrites the page. The first hash then tells that it is stale.
    """
    revision = repr([meta.get(key) for key in ("version", "branch", "revised_at", "fingerprint")])
    text = decode_document(page, errors="replace").replace("\r\n", "\n").strip()
    return f"{blake3(revision.encode()).hexdigest(4)}-{blake3(text.encode()).hexdigest(8)}"


@functools.lru_cache(maxsize=16)
def page_was_edited(meta_data: bytes, page: bytes) -> bool | None:
    """None when meta.json does not record it."""
    try:
        meta = codec.parse(meta_data)
        recorded, now = meta[_PAGE_CHECK].split("-"), _page_check(meta, page).split("-")
    except (MalformedError, KeyError, TypeError, AttributeError):
        return None
    return recorded != now if recorded[0] == now[0] else None


def _finding_object(finding: Finding) -> JsonObject:
    return _without_nulls(codec.as_row(finding) | {"lasting": finding.lasting or None})


def _without_nulls(row: Mapping[str, Any]) -> JsonObject:
    return {key: value for key, value in row.items() if value is not None}


def encode_records(savepoint: Savepoint, page: bytes | None = None) -> dict[str, bytes]:
    """Every JSON file of the version, and its state.md if `page` gives that, by name."""
    records = {
        STATE: codec.encode(state_object(savepoint.state)),
        MANIFEST: encode_manifest(savepoint.files),
        META: encode_meta(savepoint, page),
    }
    records |= {} if page is None else {STATE_PAGE: page}
    return records | {JOURNAL: encode_journal(savepoint.journal)} if savepoint.journal else records


def fingerprint(savepoint: Savepoint) -> str:
    """BLAKE3 of the content alone, so it holds on every machine and under any version number."""
    state = state_object(savepoint.state)
    content = [
        [state[field] for field in TEXT_FIELDS + LIST_FIELDS],
        sorted([entry.name, entry.sha256 or ""] for entry in savepoint.files),
        [[item.field, item.item, item.reason] for item in savepoint.retired],
        [[item.field, item.text, item.reason] for item in savepoint.unconfirmed],
        [[entry.id, entry.summary, entry.detail or ""] for entry in savepoint.journal],
    ]
    return blake3(json.dumps(content, separators=(",", ":")).encode("ascii")).hexdigest()


def sealed(savepoint: Savepoint) -> Savepoint:
    return attrs.evolve(savepoint, fingerprint=fingerprint(savepoint))
