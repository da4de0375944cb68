"""Versions on their way in, from a record or from what another program left."""

import functools
import io
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO

from attrs import evolve, frozen

from stateark_core.disk import fs
from stateark_core.disk.versions import parse_records
from stateark_core.errors import DamagedError
from stateark_core.exchange.adopt import Fetch
from stateark_core.exchange.bundles import Bundle
from stateark_core.mirror.documents import Record
from stateark_core.mirror.remote import Remote, in_parallel
from stateark_core.model import records
from stateark_core.model.artifacts import Blob, artifact_path, as_pending, blob_of
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import quote
from stateark_core.model.versions import is_label, numbers

Download = Callable[[str, Blob, IO[bytes]], None]


@frozen
class IncomingVersion:
    record: Record
    download: Download
    is_legacy: bool = False

    @classmethod
    def of(cls, remote: Remote, record: Record) -> "IncomingVersion":
        return cls(record, lambda _, blob, target: remote.download(blob, target))

    @property
    def bundle(self) -> Bundle:
        return self.record.bundle

    def without(self, savepoint: Savepoint, lost: Collection[str]) -> "IncomingVersion":
        """With the contents of these hashes pending, so that the rest can be taken in."""
        note = "Not pulled: it was damaged in the mirror."
        files = tuple(as_pending(entry, note) if entry.sha256 in lost else entry for entry in savepoint.files)
        written = records.encode_records(records.sealed(evolve(savepoint, files=files)))
        remaining = {path: blob for path, blob in self.bundle.files.items() if blob.sha256 not in lost}
        record = evolve(
            self.record,
            bundle=evolve(self.bundle, files=remaining | _blobs(written)),
            texts={**self.record.texts, **_texts(written)},
        )
        return evolve(self, record=record)


def _blobs(written: Mapping[str, bytes]) -> dict[str, Blob]:
    return {name: Blob.of(data) for name, data in written.items()}


def _texts(written: Mapping[str, bytes]) -> dict[str, str]:
    return {name: data.decode() for name, data in written.items()}


def legacy_versions(remote: Remote, problems: list[str]) -> dict[str, list[IncomingVersion]]:
    """By project name. Each version builds on the one before it."""
    found = []
    for written, read in remote.call(lambda backend: list(backend.legacy_versions())):
        label = str(json.loads(written[records.META]).get("version"))
        reading = parse_records(Path(label), dict(written))
        if reading.faults or not is_label(label):
            problems.append(f"An earlier {quote(label)} in the mirror cannot be used: {reading.fault_text}.")
        else:
            found.append((reading.savepoint, written, read))

    def download(read: Callable[[str], bytes], path: str, blob: Blob, target: IO[bytes]) -> None:
        data = remote.call(lambda _: read(path.partition("/")[2]))
        if _blobs({path: data})[path] != blob:
            raise DamagedError("The mirror's copy is missing or does not match its hash.")
        target.write(data)

    projects: dict[str, list[IncomingVersion]] = {}
    for savepoint, written, read in sorted(found, key=lambda each: numbers(each[0].version)):
        earlier = projects.setdefault(savepoint.project_name, [])
        stored = (entry for entry in savepoint.files if not entry.pending)
        files = {artifact_path(e.name): blob_of(e) for e in stored}
        parents = tuple(each.bundle.id for each in earlier[-1:])
        bundle = Bundle(savepoint.version, savepoint.id, parents, _blobs(written) | files)
        record = Record(project_id="", revision="", bundle=bundle, texts=_texts(written))
        earlier.append(IncomingVersion(record, functools.partial(download, read), is_legacy=True))
    return projects


def parents_first(versions: Sequence[IncomingVersion]) -> list[IncomingVersion]:
    """By number where that allows, so that one machine's history keeps its numbers."""

    def rank(incoming: IncomingVersion) -> tuple[tuple[int, int], bool, str, bool]:
        label, record = incoming.bundle.version, incoming.record
        return (numbers(label) if is_label(label) else (0, 0), incoming.is_legacy, record.bundle.id, not record.revised)

    by_id: dict[str, list[IncomingVersion]] = {}
    for incoming in sorted(versions, key=rank):
        by_id.setdefault(incoming.bundle.id, []).append(incoming)
    ordered: dict[str, None] = {}
    entered, waiting = set(), list(by_id)[::-1]
    while waiting:
        if (current := waiting[-1]) in entered:
            ordered[waiting.pop()] = None
        else:
            entered.add(current)
            parents = by_id[current][0].bundle.parents
            waiting += [parent for parent in parents[::-1] if parent in by_id and parent not in entered]
    return [incoming for savepoint_id in ordered for incoming in by_id[savepoint_id]]


class Downloads:
    """One version's contents in a scratch folder, so that the project is not locked while they travel."""

    def __init__(self, incoming: IncomingVersion, folder: str, on_arrival: Callable[[str, Blob], None]) -> None:
        self._arrival = incoming
        self._folder = folder
        self._on_arrival = on_arrival
        self._paths = {blob.sha256: path for path, blob in incoming.record.contents.items()}
        self._ready: set[str] = set()
        self.lost: dict[str, DamagedError] = {}

    def gather(self, blobs: Iterable[Blob]) -> None:
        in_parallel(self._download, {blob.sha256: blob for blob in blobs}.values())

    def fetch_for(self, record: Record) -> Fetch:
        files = record.bundle.files
        inline = {files[name].sha256: text.encode() for name, text in record.texts.items() if name in files}

        def fetch(blob: Blob) -> IO[bytes]:
            if blob.sha256 in inline:
                return io.BytesIO(inline[blob.sha256])
            self._download(blob)
            if blob.sha256 in self.lost:
                raise self.lost[blob.sha256]
            return open(fs.extended(os.path.join(self._folder, blob.sha256)), "rb")

        return fetch

    def _download(self, blob: Blob) -> None:
        if blob.sha256 in self._ready or blob.sha256 in self.lost:
            return
        path = self._paths.get(blob.sha256, blob.sha256)
        try:
            with open(fs.extended(os.path.join(self._folder, blob.sha256)), "w+b") as target:
                self._arrival.download(path, blob, target)
        except DamagedError as error:
            self.lost[blob.sha256] = DamagedError(f"{quote(path)}: {error}")
        else:
            self._ready.add(blob.sha256)
            self._on_arrival(path, blob)
