"""Reading a version folder."""

import os
import threading
from pathlib import Path

from attrs import evolve, frozen

from stateark_core.disk import fs
from stateark_core.disk.files import Disk
from stateark_core.errors import DamagedError
from stateark_core.model import records
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.codec import MalformedError
from stateark_core.model.journal import JournalEntry
from stateark_core.model.limits import MIB
from stateark_core.model.records import JOURNAL, MANIFEST, META, STATE, NewerFormatError
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.state import State

REVISION_PREFIX = ".revision-"
_RECORDS = (META, STATE, MANIFEST, JOURNAL)
# A merge reads about six versions, however large. Small ones are kept up to a total size.
_ALWAYS_REMEMBERED = 6
_REMEMBERED_BYTES = 4 * MIB


@frozen
class Reading:
    """Whatever could be read of a version. `faults` says why a record could not."""

    savepoint: Savepoint
    faults: dict[str, str]
    # The records are readable, but are not what was saved.
    altered: bool = False
    newer_format: bool = False

    @property
    def fault_text(self) -> str:
        return "; ".join(f"{name} cannot be read: {fault}" for name, fault in self.faults.items())

    def whole(self) -> Savepoint:
        if self.faults:
            advice = "" if self.newer_format else " `stateark verify --repair` rebuilds what it can."
            raise DamagedError(f"In {self.savepoint.version}, {self.fault_text}.{advice}")
        return self.savepoint

    def unaltered(self) -> Savepoint:
        """For anything that would seal the records anew or pass them on."""
        if self.altered:
            raise DamagedError(
                f"The records of {self.savepoint.version} were edited after it was saved. "
                "Run `stateark verify --repair` first."
            )
        return self.whole()


def revision_folder(version_folder: str) -> str:
    """Where a committed change to a version waits until it has been moved into place."""
    project_folder, label = os.path.split(version_folder)
    return f"{project_folder}/{REVISION_PREFIX}{label}"


class VersionReader:
    """Always reads the files, and parses them again only when their bytes have changed."""

    def __init__(self, disk: Disk) -> None:
        self._disk = disk
        self._recent: dict[str, tuple[tuple[bytes | None, ...], Reading]] = {}
        self._recent_bytes = 0
        self._guard = threading.Lock()

    def read(self, folder: str) -> Reading:
        contents = self.files(folder, _RECORDS)
        remembered = self._recent.get(folder)
        if remembered and remembered[0] == contents:
            return remembered[1]
        reading = self._parse(folder, contents)
        # Readers take no lock, so they may catch a revision half-way. A steady result is the truth.
        while (reading.altered or reading.faults) and (again := self.files(folder, _RECORDS)) != contents:
            contents, reading = again, self._parse(folder, again)
        if all(entry.sha256 or entry.pending for entry in reading.savepoint.files):
            self._remember(folder, contents, reading)
        return reading

    def remember(self, savepoint: Savepoint, written: dict[str, bytes]) -> None:
        """Spare the next read from parsing what was just written."""
        self._remember(str(savepoint.path), tuple(map(written.get, _RECORDS)), Reading(savepoint, {}))

    def _remember(self, folder: str, contents: tuple[bytes | None, ...], reading: Reading) -> None:
        with self._guard:
            self._forget(folder)
            self._recent[folder] = contents, reading
            self._recent_bytes += _size(contents)
            while len(self._recent) > _ALWAYS_REMEMBERED and self._recent_bytes > _REMEMBERED_BYTES:
                self._forget(next(iter(self._recent)))

    def _forget(self, folder: str) -> None:
        if remembered := self._recent.pop(folder, None):
            self._recent_bytes -= _size(remembered[0])

    def meta(self, folder: str) -> Savepoint | None:
        try:
            return records.decode_meta(self.file(folder, META) or b"", Path(folder))
        except MalformedError:
            return None

    def journal(self, folder: str) -> list[JournalEntry]:
        data = self.file(folder, JOURNAL)
        return records.decode_journal(data)[0] if data else []

    def file(self, folder: str, name: str) -> bytes | None:
        return self.files(folder, (name,))[0]

    def files(self, folder: str, names: tuple[str, ...]) -> tuple[bytes | None, ...]:
        revision = revision_folder(folder)
        if not fs.access(revision, os.F_OK):
            return tuple(self._disk.read(f"{folder}/{name}") for name in names)
        # Files move from the revision into the folder, so the revision is looked at first.
        revised = [self._disk.read(f"{revision}/{name}") for name in names]
        return tuple(
            self._disk.read(f"{folder}/{name}") if data is None else data
            for name, data in zip(names, revised, strict=True)
        )

    def _parse(self, folder: str, contents: tuple[bytes | None, ...]) -> Reading:
        reading = parse_records(Path(folder), dict(zip(_RECORDS, contents, strict=True)))
        files = reading.savepoint.files
        if all(entry.pending or (entry.sha256 and entry.size_bytes is not None) for entry in files):
            return reading
        measured = tuple(self._measured(folder, entry) for entry in files)
        savepoint = evolve(reading.savepoint, files=measured)
        return evolve(reading, savepoint=savepoint, altered=reading.altered and _is_altered(savepoint))

    def _measured(self, folder: str, entry: FileEntry) -> FileEntry:
        """Fill in a hash or a size that the manifest leaves out."""
        if entry.pending or (entry.sha256 and entry.size_bytes is not None):
            return entry
        sha256, size = self._disk.measure(f"{folder}/{entry.relative_path}") or ("missing", 0)
        return evolve(entry, sha256=entry.sha256 or sha256, size_bytes=size)


def _size(contents: tuple[bytes | None, ...]) -> int:
    return sum(len(data or b"") for data in contents)


def parse_records(folder: Path, contents: dict[str, bytes | None]) -> Reading:
    """A savepoint from the bytes of its records, with blanks for those that cannot be read."""
    faults = {name: "it is missing" for name in (META, STATE, MANIFEST) if contents.get(name) is None}
    meta, state, files, newer_format = Savepoint(version=folder.name, path=folder), State(), (), False
    for name in (META, STATE, MANIFEST):
        if (data := contents.get(name)) is None:
            continue
        try:
            if name == META:
                meta = records.decode_meta(data, folder)
            elif name == STATE:
                state = records.decode_state(data)
            else:
                files = records.decode_manifest(data)  # type: ignore[assignment]
        except MalformedError as error:
            faults[name] = str(error)
            newer_format |= isinstance(error, NewerFormatError)
    journal = tuple(records.decode_journal(contents.get(JOURNAL) or b"")[0])
    savepoint = evolve(meta, state=state, files=files, journal=journal)
    return Reading(savepoint, faults, not faults and _is_altered(savepoint), newer_format)


def _is_altered(savepoint: Savepoint) -> bool:
    return savepoint.fingerprint is not None and savepoint.fingerprint != records.fingerprint(savepoint)
