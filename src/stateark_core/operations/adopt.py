"""Taking in a version that another store wrote. Nothing about it is trusted."""

import contextlib
import functools
import hashlib
import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import IO

from attrs import evolve

from stateark_core.disk.carry import Placed
from stateark_core.disk.contents import Blob
from stateark_core.disk.index import parent_labels
from stateark_core.disk.staging import Staging
from stateark_core.disk.versions import parse_records
from stateark_core.errors import ConflictError, DamagedError
from stateark_core.model import records
from stateark_core.model.artifacts import ARTIFACTS, FileEntry, artifact_path
from stateark_core.model.file_names import NameSpace, plain_name, safe_name
from stateark_core.model.limits import MAX_FILES, MAX_STATE_BYTES
from stateark_core.model.purged import Eraser
from stateark_core.model.records import KEPT
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import human_size, quote
from stateark_core.model.versions import is_label, next_label, numbers
from stateark_core.operations.bundles import RECORDS, Bundle
from stateark_core.operations.erasure import Erasure
from stateark_core.operations.merge import merge_branch
from stateark_core.operations.writing import Writer
from stateark_core.settings import Settings

Fetch = Callable[[Blob], IO[bytes]]
# JSON escapes can make a record several times the size of its text.
_MAX_RECORD_BYTES = 8 * MAX_STATE_BYTES


def check_bundle(bundle: Bundle, settings: Settings) -> None:
    """Refuse escaping paths and anything past the limits, before a byte is fetched."""
    if not is_label(bundle.version):
        raise DamagedError(f"{quote(bundle.version, 40)} is not a version.")
    if (
        len(bundle.files) > 2 * MAX_FILES
        or sum(p.startswith(f"{ARTIFACTS}/") for p in bundle.files) > MAX_FILES
    ):
        raise DamagedError(f"{bundle.version} has more than {MAX_FILES:,} files.")
    names = NameSpace()
    for path, blob in bundle.files.items():
        match = re.fullmatch(rf"(?s)(?:{ARTIFACTS}|{KEPT}/[0-9a-f]+|{KEPT})/(.+)", path)
        is_safe = (
            match and "\\" not in path and safe_name(match[1]) == plain_name(match[1]) and "//" not in path
        )
        if not (path in RECORDS or (is_safe and "/./" not in path and names.claim(path) == path)):
            raise DamagedError(f"{bundle.version} has a path that is not safe: {quote(path)}.")
        limit = (
            _MAX_RECORD_BYTES
            if path in RECORDS
            else max(settings.max_artifact_bytes, settings.max_upload_bytes)
        )
        if not 0 <= blob.size <= limit:
            raise DamagedError(f"{quote(path)} in {bundle.version} is past the limit of {human_size(limit)}.")
        if not re.fullmatch("[0-9a-f]{64}", blob.sha256):
            raise DamagedError(f"{quote(path)} in {bundle.version} has no valid hash.")


def read_blob(fetch: Fetch, blob: Blob, path: str) -> bytes:
    with fetch(blob) as stream:
        data = b"".join(_up_to(stream, blob.size + 1))
    if (hashlib.sha256(data).hexdigest(), len(data)) != (blob.sha256, blob.size):
        raise _mismatch(path)
    return data


def _up_to(stream: IO[bytes], size: int) -> list[bytes]:
    parts = []
    while size > 0 and (part := stream.read(size)):
        parts.append(part)
        size -= len(part)
    return parts


def open_bundle(bundle: Bundle, fetch: Fetch, settings: Settings) -> tuple[Savepoint, dict[str, bytes]]:
    """The verified savepoint that a bundle holds, and the bytes of its records."""
    check_bundle(bundle, settings)
    written = {name: read_blob(fetch, bundle.files[name], name) for name in RECORDS if name in bundle.files}
    reading = parse_records(Path(bundle.version), dict(written))
    if reading.faults:
        raise DamagedError(f"In the incoming {bundle.version}, {reading.fault_text}.")
    savepoint = reading.savepoint
    listed = {
        artifact_path(e.name): Blob(e.sha256 or "", e.size_bytes or 0)
        for e in savepoint.files
        if not e.pending
    }
    sent = {path: blob for path, blob in bundle.files.items() if path.startswith(f"{ARTIFACTS}/")}
    if reading.altered or savepoint.id != bundle.id or listed != sent:
        raise DamagedError(
            f"The records of the incoming {bundle.version} do not match its fingerprint or files."
        )
    return savepoint, written


def adopt(writer: Writer, bundle: Bundle, fetch: Fetch, *, as_it_is: bool = False) -> Savepoint:
    """Publish the bundle, after its parents. It keeps its bytes, number and branch wherever those fit.

    If its number is taken it gets the next free one. If it does not build on its branch's head, it
    goes on a side line for `reconcile` to merge. `as_it_is` is for copying one whole history.
    """
    original, written = open_bundle(bundle, fetch, writer.context.settings)
    known = writer.index.labels_by_id
    parents = tuple(dict.fromkeys(known[parent] for parent in bundle.parents if parent in known))
    placed = _placed(writer, original, parents, as_it_is)
    with Staging(writer.folder) as staging:
        savepoint = stage_bundle(writer, staging, bundle, fetch, placed, parents)
        writer.publish(staging, savepoint, written if savepoint == original else writer.records_of(savepoint))
    return savepoint


def stage_bundle(
    writer: Writer,
    staging: Staging,
    bundle: Bundle,
    fetch: Fetch,
    savepoint: Savepoint,
    parents: tuple[str, ...],
) -> Savepoint:
    """Stage everything but the records, less what was purged here. Only unknown content is fetched."""
    purged, incoming = writer.folder.purged(), writer.incoming
    erasure = Erasure(
        Eraser(purged=purged), lambda entry: purged.has_file(entry.name, entry.sha256 or ""), incoming.add
    )

    def read(entry: FileEntry) -> bytes:
        with contextlib.suppress(DamagedError):
            return writer.read(entry, parents)
        data = read_blob(fetch, bundle.files[artifact_path(entry.name)], entry.name)
        incoming.promised.pop(entry.sha256 or "", None)
        incoming.spool(io.BytesIO(data), len(data))
        return data

    incoming.promised = {blob.sha256: functools.partial(fetch, blob) for blob in bundle.files.values()}
    cleaned = erasure.of(savepoint, read)
    carrier = writer.carrier(staging, parents)
    for entry in cleaned.files:
        if not entry.pending and carrier.place(entry) is Placed.NOWHERE:
            raise _mismatch(entry.name)
    for path, blob in bundle.files.items():
        if path.startswith(f"{KEPT}/") and not purged.has_file(path.split("/", 2)[-1], blob.sha256):
            staging.write(path, erasure.eraser.in_bytes(read_blob(fetch, blob, path)))
    incoming.promised = {}
    incoming.in_memory.clear()
    return cleaned if cleaned == savepoint else records.sealed(cleaned)


def _placed(writer: Writer, savepoint: Savepoint, parents: tuple[str, ...], as_it_is: bool) -> Savepoint:
    index = writer.index
    head = index.heads.get(savepoint.branch)
    if not as_it_is and head and head not in index.ancestors(*parents):
        target = savepoint.merges_into or savepoint.branch
        savepoint = evolve(savepoint, branch=index.side_line(parents, target), merges_into=target)
    if index.highest and numbers(savepoint.version) <= numbers(index.highest):
        savepoint = evolve(
            savepoint, version=next_label(index.highest, major=savepoint.checkpoint_type == "major")
        )
    previous = savepoint.previous_version
    if parents and previous in index.versions and previous != parents[0]:
        files = (
            evolve(e, carried_forward_from=e.carried_forward_from and parents[0]) for e in savepoint.files
        )
        savepoint = evolve(savepoint, previous_version=parents[0], files=tuple(files))
    if set(parent_labels(savepoint, index.versions, index.labels_by_id)) != set(parents):
        savepoint = evolve(savepoint, known_ancestors=tuple(index.versions[label].id for label in parents))
    return evolve(savepoint, path=Path(writer.folder.version_path(savepoint.version)))


def reconcile(writer: Writer) -> list[str]:
    """Merge each side line as parallel chats are merged. Returns a message for each that conflicts."""
    conflicts = []
    for branch in reversed(writer.index.unmerged_branches):
        index = writer.index
        if branch in index.unmerged_branches and index.versions[index.heads[branch]].merges_into:
            try:
                merge_branch(writer, branch, None, {}, automatic=True)
            except ConflictError as error:
                conflicts.append(str(error))
    return conflicts


def _mismatch(path: str) -> DamagedError:
    return DamagedError(
        f"The incoming {quote(path)} does not match its hash, so its version was not taken in."
    )
