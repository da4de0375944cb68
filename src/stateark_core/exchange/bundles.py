"""A version as hashed files, for carrying between stores. Export and the mirror both use this."""

import functools
import io
from collections.abc import Collection, Container, Mapping
from typing import IO

from attrs import evolve, frozen

from stateark_core.disk import fs
from stateark_core.disk.contents import Opener, find_verified
from stateark_core.disk.files import walk_files
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.strays import is_litter
from stateark_core.model import records
from stateark_core.model.artifacts import Blob, FileEntry, artifact_path, as_pending, blob_of
from stateark_core.model.records import KEPT, RECORDS
from stateark_core.model.savepoint import Savepoint


@frozen
class Bundle:
    """`parents` are the ids of the nearest ancestors that travel too. `files` go by relative path."""

    version: str
    id: str
    parents: tuple[str, ...]
    files: Mapping[str, Blob]


@frozen
class Packed:
    bundle: Bundle
    savepoint: Savepoint
    # By SHA-256. A file's opener finds a verified copy, or raises DamagedError.
    openers: Mapping[str, Opener]


def pack(
    folder: ProjectFolder,
    index: VersionIndex,
    label: str,
    travelling: Container[str],
    *,
    lost: Collection[str | None] = (),
) -> Packed:
    """`travelling` holds the labels of the versions that are sent. Files with a `lost` hash go as pending."""
    path = folder.version_path(label)
    while True:
        reading = folder.read(label)
        contents = {name: data for name in RECORDS if (data := folder.reader.file(path, name)) is not None}
        if folder.read(label) == reading:  # Else an attach came between.
            break
    savepoint = reading.unaltered()
    if any(entry.sha256 in lost for entry in savepoint.files):
        note = "Not saved: it was damaged on disk."
        files = tuple(as_pending(entry, note) if entry.sha256 in lost else entry for entry in savepoint.files)
        savepoint = records.sealed(evolve(savepoint, files=files))
        contents |= records.encode_records(savepoint)

    blobs: dict[str, Blob] = {}
    openers: dict[str, Opener] = {}
    for name, data in contents.items():
        blobs[name] = Blob.of(data)
        openers[blobs[name].sha256] = functools.partial(io.BytesIO, data)
    for entry in savepoint.files:
        if entry.sha256 is not None:
            blobs[artifact_path(entry.name)] = blob_of(entry)
            openers[entry.sha256] = functools.partial(_open_verified, folder, entry, label)
    for name in walk_files(f"{path}/{KEPT}", f"{KEPT}/"):
        if is_litter(name.rpartition("/")[2]) or fs.islink(f"{path}/{name}"):
            continue
        if measured := folder.disk.measure(f"{path}/{name}"):
            blobs[name] = Blob(*measured)
            openers.setdefault(measured[0], functools.partial(folder.disk.open, f"{path}/{name}"))
    return Packed(Bundle(label, savepoint.id, _nearest_ids(index, label, travelling), blobs), savepoint, openers)


def _open_verified(folder: ProjectFolder, entry: FileEntry, label: str) -> IO[bytes]:
    return folder.disk.open(find_verified(folder, entry, [label]).path)


def _nearest_ids(index: VersionIndex, label: str, travelling: Container[str]) -> tuple[str, ...]:
    found, seen, waiting = [], set(), list(index.versions[label].parent_versions)
    while waiting:
        if (parent := waiting.pop(0)) in seen:
            continue
        seen.add(parent)
        if parent in travelling:
            found.append(index.versions[parent].id)
        else:
            waiting[:0] = index.versions[parent].parent_versions
    return tuple(found)
