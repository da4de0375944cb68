"""Taking in a version that another store wrote. Nothing about it is trusted."""

import contextlib
import functools
import io
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import IO

from attrs import evolve, frozen

from stateark_core.disk.carry import Placed
from stateark_core.disk.index import parent_labels
from stateark_core.disk.staging import Staging
from stateark_core.disk.versions import parse_records
from stateark_core.errors import ConflictError, DamagedError
from stateark_core.exchange.bundles import Bundle
from stateark_core.model import records
from stateark_core.model.artifacts import ARTIFACTS, Blob, FileEntry, artifact_path, blob_of
from stateark_core.model.file_names import NameSpace, plain_name, safe_name
from stateark_core.model.limits import MAX_FILES, MAX_STATE_BYTES
from stateark_core.model.marks import Marks
from stateark_core.model.purged import Eraser, Purged, may_be_overlooked
from stateark_core.model.records import KEPT, RECORDS
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import human_size, quote
from stateark_core.model.versions import is_label, next_label, numbers
from stateark_core.settings import Settings
from stateark_core.upkeep.erasure import Erasure
from stateark_core.write.attachments import branch_off_unseen_attachments
from stateark_core.write.merge import merge_branch
from stateark_core.write.writer import Writer

Fetch = Callable[[Blob], IO[bytes]]
# JSON escapes can make a record several times the size of its text.
_MAX_RECORD_BYTES = 8 * MAX_STATE_BYTES


@frozen
class VersionContent:
    """A version with the replaced bytes that it keeps, by path."""

    savepoint: Savepoint
    kept: Mapping[str, Blob]

    @classmethod
    def of(cls, savepoint: Savepoint, bundle: Bundle) -> "VersionContent":
        return cls(savepoint, {path: blob for path, blob in bundle.files.items() if path.startswith(f"{KEPT}/")})


def check_bundle(bundle: Bundle, settings: Settings) -> None:
    """Refuse escaping paths and anything past the limits, before a byte is fetched."""
    if not is_label(bundle.version):
        raise DamagedError(f"{quote(bundle.version, 40)} is not a version.")
    if len(bundle.files) > 2 * MAX_FILES or sum(p.startswith(f"{ARTIFACTS}/") for p in bundle.files) > MAX_FILES:
        raise DamagedError(f"{bundle.version} has more than {MAX_FILES:,} files.")
    names = NameSpace()
    for path, blob in bundle.files.items():
        match = re.fullmatch(rf"(?s)(?:{ARTIFACTS}|{KEPT}/[0-9a-f]+|{KEPT})/(.+)", path)
        is_safe = match and "\\" not in path and safe_name(match[1]) == plain_name(match[1]) and "//" not in path
        if not (path in RECORDS or (is_safe and "/./" not in path and names.claim(path) == path)):
            raise DamagedError(f"{bundle.version} has a path that is not safe: {quote(path)}.")
        limit = _MAX_RECORD_BYTES if path in RECORDS else max(settings.max_artifact_bytes, settings.max_upload_bytes)
        if not 0 <= blob.size <= limit:
            raise DamagedError(f"{quote(path)} in {bundle.version} is past the limit of {human_size(limit)}.")
        if not re.fullmatch("[0-9a-f]{64}", blob.sha256):
            raise DamagedError(f"{quote(path)} in {bundle.version} has no valid hash.")


def read_blob(fetch: Fetch, blob: Blob, path: str) -> bytes:
    with io.BufferedReader(fetch(blob)) as stream:  # type: ignore[type-var]
        data = stream.read(blob.size + 1)
    if Blob.of(data) != blob:
        raise _mismatch(path)
    return data


def open_bundle(bundle: Bundle, fetch: Fetch, settings: Settings) -> tuple[Savepoint, dict[str, bytes]]:
    """The verified savepoint that a bundle holds, and the bytes of its records."""
    check_bundle(bundle, settings)
    written = {name: read_blob(fetch, bundle.files[name], name) for name in RECORDS if name in bundle.files}
    reading = parse_records(Path(bundle.version), dict(written))
    if reading.faults:
        raise DamagedError(f"In the incoming {bundle.version}, {reading.fault_text}.")
    savepoint = reading.savepoint
    listed = {artifact_path(e.name): blob_of(e) for e in savepoint.files if not e.pending}
    sent = {path: blob for path, blob in bundle.files.items() if path.startswith(f"{ARTIFACTS}/")}
    if reading.altered or savepoint.id != bundle.id or listed != sent:
        raise DamagedError(f"The records of the incoming {bundle.version} do not match its fingerprint or files.")
    return savepoint, written


def adopt(
    writer: Writer, bundle: Bundle, fetch: Fetch, *, as_it_is: bool = False, purged: Purged | None = None
) -> Savepoint:
    """Publish the bundle, after its parents. It keeps its bytes, number and branch wherever those fit.

    If its number is taken it gets the next free one. If it does not build on its branch's head, it
    goes on a side line for `reconcile` to merge. `as_it_is` is for copying one whole history.
    `purged` is what to take out of it, by default all that was purged here.
    """
    original, written = open_bundle(bundle, fetch, writer.context.settings)
    known = writer.index.labels_by_id
    has_own_parents = original.parents and all(parent in known for parent in original.parents)
    parent_ids = original.parents if has_own_parents else bundle.parents
    parents = tuple(dict.fromkeys(known[parent] for parent in parent_ids if parent in known))
    placed = VersionContent.of(_placed(writer, original, parents, as_it_is), bundle)
    with Staging(writer.folder) as staging:
        cleaned = without_purged(writer, placed, fetch, purged or writer.folder.purged(), parents)
        stage(writer, staging, cleaned, fetch, parents)
        savepoint = cleaned.savepoint
        writer.publish(staging, savepoint, written if savepoint == original else writer.records_of(savepoint))
    return savepoint


class _IncomingEraser(Eraser):
    """It also takes out what the first release overlooked in a revision that it sent."""

    def __init__(self, purged: Purged, encodings: Collection[str]) -> None:
        super().__init__(purged=purged, encodings=encodings)
        self._more = (purged.outside_utf8 if isinstance(purged, Marks) else None) or Purged()
        self._outside_utf8 = Eraser(purged=self._more, encodings=encodings)

    @property
    def active(self) -> bool:
        return super().active or self._outside_utf8.active

    def in_bytes(self, data: bytes, encoding: str | None = None) -> bytes:
        data = super().in_bytes(data, encoding)
        return self._outside_utf8.in_bytes(data, encoding) if may_be_overlooked(self._more, data, encoding) else data


def without_purged(
    writer: Writer,
    content: VersionContent,
    fetch: Fetch,
    purged: Purged,
    look_in: Sequence[str],
    clean: set[str | None] | None = None,
) -> VersionContent:
    """Equal content when there is nothing to take out. Changed bytes wait in the writer for `stage`.

    `clean` gathers the hashes of files that need no second look under the same marks.
    """
    old = content.savepoint
    eraser = _IncomingEraser(purged, {entry.encoding for entry in old.files if entry.encoding})

    def read(entry: FileEntry) -> bytes:
        with contextlib.suppress(DamagedError):
            return writer.read(entry, look_in)
        return read_blob(fetch, blob_of(entry), entry.name)

    erasure = Erasure(eraser, lambda entry: purged.has_file(entry.name, entry.sha256 or ""), writer.incoming.add, clean)
    savepoint, kept = erasure.of(old, read), {}
    for path, blob in content.kept.items():
        name = path.split("/", 2)[-1]
        if purged.has_file(name, blob.sha256):
            continue
        erased = writer.incoming.add(eraser.in_bytes(read_blob(fetch, blob, path))) if eraser.active else blob
        if not purged.has_file(eraser.in_text(name), erased.sha256):
            kept[path.removesuffix(name) + eraser.in_text(name)] = erased
    if VersionContent(savepoint, kept) == content:
        return content
    # No clock is read, so every machine that erases the same makes the same revision.
    revised_at, status = old.revised_at or old.created_at, writer.sync_status(old.sync_to_cloud)
    if old.revised_at and records.fingerprint(savepoint) == old.fingerprint:
        # Only words outside the fingerprint went, and the mirror must still see a new revision.
        revised_at = old.revised_at.removesuffix("Z") + "1Z"
    savepoint = evolve(savepoint, revised_at=revised_at, cloud_sync=status, cloud_sync_error=None)
    return VersionContent(records.sealed(savepoint), kept)


def stage(writer: Writer, staging: Staging, content: VersionContent, fetch: Fetch, parents: Sequence[str]) -> None:
    """Stage everything but the records. What the parent has is not fetched."""
    incoming, carrier = writer.incoming, writer.carrier(staging, parents)
    stored = [entry for entry in content.savepoint.files if not entry.pending]
    blobs = (blob_of(entry) for entry in stored)
    incoming.promised = {blob.sha256: functools.partial(fetch, blob) for blob in blobs}
    try:
        for entry in stored:
            if carrier.place(entry) is Placed.NOWHERE:
                raise _mismatch(entry.name)
        for path, blob in content.kept.items():
            erased = incoming.read(blob.sha256)
            with fetch(blob) if erased is None else io.BytesIO(erased) as stream:
                if not staging.copy(path, stream, blob.sha256, blob.size):
                    raise _mismatch(path)
    finally:
        incoming.promised = {}
        incoming.in_memory.clear()


def _placed(writer: Writer, savepoint: Savepoint, parents: tuple[str, ...], as_it_is: bool) -> Savepoint:
    index = writer.index
    head = index.heads.get(savepoint.branch)
    if not as_it_is and head and head not in index.ancestors(*parents):
        target = savepoint.merges_into or savepoint.branch
        savepoint = (
            evolve(savepoint, branch=f"late-{savepoint.id[:8]}", merges_into=None)
            if _has_child_here(writer, savepoint)
            else evolve(savepoint, branch=index.side_line(parents, target), merges_into=target)
        )
    if index.highest and numbers(savepoint.version) <= numbers(index.highest):
        savepoint = evolve(savepoint, version=next_label(index.highest, major=savepoint.checkpoint_type == "major"))
    previous = savepoint.previous_version
    if parents and previous in index.versions and previous != parents[0]:
        files = (evolve(e, carried_forward_from=e.carried_forward_from and parents[0]) for e in savepoint.files)
        savepoint = evolve(savepoint, previous_version=parents[0], files=tuple(files))
    if set(parent_labels(savepoint, index.versions, index.labels_by_id)) != set(parents):
        savepoint = evolve(savepoint, known_ancestors=tuple(index.versions[label].id for label in parents))
    return evolve(savepoint, path=Path(writer.folder.version_path(savepoint.version)))


def _has_child_here(writer: Writer, savepoint: Savepoint) -> bool:
    """A version that comes after its own child must not be merged: that would undo the child's changes."""
    folder = writer.folder
    later = (label for label, info in writer.index.versions.items() if info.created_at >= savepoint.created_at)
    metas = (folder.meta(label) for label in later)
    return any(meta and savepoint.id in meta.parents for meta in metas)


def reconcile(writer: Writer) -> list[str]:
    """Merge each side line as parallel chats are merged. Returns a message for each that conflicts."""
    branch_off_unseen_attachments(writer)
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
    return DamagedError(f"The incoming {quote(path)} does not match its hash, so its version was not taken in.")
