"""Versions on their way in, from a record or from what another program left."""

import functools
import hashlib
import io
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO

from attrs import evolve, frozen

from stateark_core.disk.contents import Blob
from stateark_core.disk.versions import parse_records
from stateark_core.errors import DamagedError
from stateark_core.model import records
from stateark_core.model.artifacts import artifact_path, as_pending
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import quote
from stateark_core.model.versions import is_label, numbers
from stateark_core.operations.adopt import Fetch
from stateark_core.operations.bundles import Bundle
from stateark_core.operations.mirror.documents import Record
from stateark_core.operations.mirror.remote import Remote, in_parallel

Download = Callable[[str, Blob, IO[bytes]], None]


@frozen
class Arrival:
    record: Record
    download: Download
    is_legacy: bool = False

    @classmethod
    def of(cls, remote: Remote, record: Record) -> "Arrival":
        return cls(record, lambda _, blob, target: remote.download(blob, target))

    @property
    def bundle(self) -> Bundle:
        return self.record.bundle

    def without(self, savepoint: Savepoint, lost: Collection[str]) -> "Arrival":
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
    return {name: Blob(hashlib.sha256(data).hexdigest(), len(data)) for name, data in written.items()}


def _texts(written: Mapping[str, bytes]) -> dict[str, str]:
    return {name: data.decode() for name, data in written.items()}


def legacy_arrivals(remote: Remote, problems: list[str]) -> dict[str, list[Arrival]]:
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

    projects: dict[str, list[Arrival]] = {}
    for savepoint, written, read in sorted(found, key=lambda each: numbers(each[0].version)):
        earlier = projects.setdefault(savepoint.project_name, [])
        stored = (entry for entry in savepoint.files if not entry.pending)
        files = {artifact_path(e.name): Blob(e.sha256 or "", e.size_bytes or 0) for e in stored}
        parents = tuple(each.bundle.id for each in earlier[-1:])
        bundle = Bundle(savepoint.version, savepoint.id, parents, _blobs(written) | files)
        record = Record(project_id="", revision="", bundle=bundle, texts=_texts(written))
        earlier.append(Arrival(record, functools.partial(download, read), is_legacy=True))
    return projects


def parents_first(arrivals: Sequence[Arrival]) -> list[Arrival]:
    """By number where that allows, so that one machine's history keeps its numbers."""

    def rank(arrival: Arrival) -> tuple[tuple[int, int], bool, str, bool]:
        label, record = arrival.bundle.version, arrival.record
        return (numbers(label) if is_label(label) else (0, 0), arrival.is_legacy, record.bundle.id, not record.revised)

    by_id: dict[str, list[Arrival]] = {}
    for arrival in sorted(arrivals, key=rank):
        by_id.setdefault(arrival.bundle.id, []).append(arrival)
    ordered: dict[str, None] = {}
    entered, waiting = set(), list(by_id)[::-1]
    while waiting:
        if (current := waiting[-1]) in entered:
            ordered[waiting.pop()] = None
        else:
            entered.add(current)
            parents = by_id[current][0].bundle.parents
            waiting += [parent for parent in parents[::-1] if parent in by_id and parent not in entered]
    return [arrival for savepoint_id in ordered for arrival in by_id[savepoint_id]]


class Downloads:
    """One version's contents in a scratch folder, so that the project is not locked while they travel."""

    def __init__(self, arrival: Arrival, folder: str, on_arrival: Callable[[str, Blob], None]) -> None:
        self._arrival = arrival
        self._folder = folder
        self._on_arrival = on_arrival
        self._paths = {blob.sha256: path for path, blob in arrival.record.contents.items()}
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
            return open(os.path.join(self._folder, blob.sha256), "rb")

        return fetch

    def _download(self, blob: Blob) -> None:
        if blob.sha256 in self._ready or blob.sha256 in self.lost:
            return
        path = self._paths.get(blob.sha256, blob.sha256)
        try:
            with open(os.path.join(self._folder, blob.sha256), "w+b") as target:
                self._arrival.download(path, blob, target)
        except DamagedError as error:
            self.lost[blob.sha256] = DamagedError(f"{quote(path)}: {error}")
        else:
            self._ready.add(blob.sha256)
            self._on_arrival(path, blob)
