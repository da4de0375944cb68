"""Parting two savepoints that a cloud drive poured into one version's folder.

When two machines each save a v0.2, some drives merge the folders and rename only the files that clash. Any of the
records may then be either machine's, but the fingerprints tell which belong together.
"""

import contextlib
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path

from stateark_core.disk import fs
from stateark_core.disk.carry import Placed
from stateark_core.disk.files import random_suffix, walk_files
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.staging import Staging
from stateark_core.disk.strays import is_conflict_copy
from stateark_core.disk.versions import parse_records
from stateark_core.errors import DamagedError
from stateark_core.model import records
from stateark_core.model.codec import MalformedError
from stateark_core.model.records import JOURNAL, MANIFEST, META, STATE
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.versions import numbers
from stateark_core.write.writer import Writer


def ids_in(folder: ProjectFolder, label: str) -> set[str]:
    """The savepoints whose meta.json, or a copy of it, lies in a version's folder."""
    ids = set()
    for data in _candidates(folder, label, META):
        with contextlib.suppress(MalformedError):
            ids.add(records.decode_meta(data, Path(label)).id)
    return ids


def untangle(writer: Writer, label: str, occasion: str) -> None:
    """Leave one savepoint in the folder, and give each other a folder of its own, as other drives do.

    Call it for the newest version first. Raises `DamagedError`, with nothing lost, if a part is missing.
    """
    folder = writer.folder
    sides = {side.id: side for side in _whole_savepoints(folder, label)}
    if sides.keys() != ids_in(folder, label):
        raise DamagedError("Some of their records are missing.")
    # The one that a later version builds on must stay, or that history would lose its parent.
    later = (folder.meta(each) for each in writer.index.versions if numbers(each) > numbers(label))
    built_on = {parent for meta in later if meta for parent in meta.parents}
    staying, *others = sorted(sides.values(), key=lambda side: side.id not in built_on)
    _offer_contents(writer, label)
    for other in others:
        with Staging(folder) as staging:
            _stage(writer, staging, other)
            for name, data in writer.records_of(other).items():
                staging.write(name, data)
            staging.publish(f"{folder.version_path(label)} ({random_suffix()})")
    with Staging(folder) as staging:
        _stage(writer, staging, staying)
        written = writer.records_of(staying)
        # What is about to be replaced is nearly always the other machine's, but it may be a person's edit.
        for name in [*walk_files(staging.path), *records.RECORDS]:
            old = folder.disk.measure(f"{folder.version_path(label)}/{name}")
            if old and old != folder.disk.measure(f"{staging.path}/{name}"):
                folder.copy_aside(f"{label}/{name}", f"{occasion}/before")
        writer.replace_files(staging, label, written, {JOURNAL} - written.keys())
    writer.incoming.promised.clear()
    for name in filter(is_conflict_copy, folder.disk.names_in(folder.version_path(label))):
        folder.set_aside(f"{label}/{name}", occasion)


def _offer_contents(writer: Writer, label: str) -> None:
    """Let the writer take content from any file in a version's folder, under whatever name it lies."""
    path, disk = writer.folder.version_path(label), writer.folder.disk
    writer.incoming.promised.clear()
    for name in walk_files(path):
        if not fs.islink(f"{path}/{name}") and (measured := disk.measure(f"{path}/{name}")):
            writer.incoming.promised[measured[0]] = functools.partial(disk.open, f"{path}/{name}")


def _stage(writer: Writer, staging: Staging, savepoint: Savepoint) -> None:
    carrier = writer.carrier(staging, [])
    for entry in savepoint.files:
        if not entry.pending and carrier.place(entry) is Placed.NOWHERE:
            raise DamagedError(f"{entry.name} is missing.")


def _whole_savepoints(folder: ProjectFolder, label: str) -> Iterator[Savepoint]:
    """Each combination of records that matches its fingerprint, that of meta.json itself first."""
    names = (META, STATE, MANIFEST, JOURNAL)
    choices = [[*_candidates(folder, label, name), *[b""] * (name == JOURNAL)] for name in names]
    for contents in itertools.product(*choices):
        reading = parse_records(Path(folder.version_path(label)), dict(zip(names, contents, strict=True)))
        if reading.savepoint.fingerprint and not (reading.faults or reading.altered):
            yield reading.savepoint


def _candidates(folder: ProjectFolder, label: str, record: str) -> list[bytes]:
    path, stem = folder.version_path(label), record.partition(".")[0]
    copies = (name for name in sorted(folder.disk.names_in(path)) if name.startswith(stem) and is_conflict_copy(name))
    contents = (folder.disk.read(f"{path}/{name}") for name in [record, *copies] if ".md" not in name)
    return list(dict.fromkeys(filter(None, contents)))
