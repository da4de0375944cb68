"""File content by SHA-256: what a save brings in, and the good copies that versions hold."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO, TypeVar

from attrs import frozen

from stateark_core.disk import fs
from stateark_core.disk.files import chunks, random_suffix, stored_path
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.versions import revision_folder
from stateark_core.errors import DamagedError
from stateark_core.logs import suppress_and_log
from stateark_core.model.artifacts import Blob, FileEntry, artifact_path

STAGING_PREFIX = ".staging-"

T = TypeVar("T")
Opener = Callable[[], IO[bytes]]


class TooLargeError(Exception):
    """A stream went on past its limit."""


@frozen
class Copy:
    """Where a version keeps some content."""

    version: str
    path: str


def stored_copies(folder: ProjectFolder, entry: FileEntry, look_in: Sequence[str]) -> Iterator[Copy]:
    """Every place that should hold the entry's content, the `look_in` versions first. None is verified."""
    for label in look_in:
        version_path = folder.version_path(label)
        yield Copy(label, stored_path(version_path, artifact_path(entry.name)))
        yield Copy(label, f"{revision_folder(version_path)}/{artifact_path(entry.name)}")
    for label in reversed(folder.index().versions):
        manifest = folder.reader.file(folder.version_path(label), "manifest.json") or b""
        # Parsing is slow, so a manifest is skipped unless it mentions the hash or is in another encoding.
        if (entry.sha256 or "").encode("ascii", "replace") in manifest or b"\0" in manifest[:4]:
            for other in folder.read(label).savepoint.files:
                if other.sha256 == entry.sha256:
                    yield Copy(label, stored_path(folder.version_path(label), artifact_path(other.name)))


def read_verified(folder: ProjectFolder, entry: FileEntry, look_in: Sequence[str]) -> tuple[bytes, Copy]:
    def verified_bytes(copy: Copy) -> tuple[bytes, Copy] | None:
        # The size spares reading a wrong file, however large, into memory.
        if not fs.isfile(copy.path) or fs.getsize(copy.path) != entry.size_bytes:
            return None
        data = folder.disk.read(copy.path)
        return (data, copy) if data is not None and hashlib.sha256(data).hexdigest() == entry.sha256 else None

    return _first_good(folder, entry, look_in, verified_bytes)


def find_verified(folder: ProjectFolder, entry: FileEntry, look_in: Sequence[str]) -> Copy:
    """Like `read_verified`, without holding the file in memory."""
    expected = (entry.sha256, entry.size_bytes)
    return _first_good(
        folder, entry, look_in, lambda copy: copy if folder.disk.measure(copy.path) == expected else None
    )


def _first_good(
    folder: ProjectFolder, entry: FileEntry, look_in: Sequence[str], check: Callable[[Copy], T | None]
) -> T:
    refusal = None
    for copy in stored_copies(folder, entry, look_in):
        try:
            if (good := check(copy)) is not None:
                return good
        except FileNotFoundError:
            continue
        except OSError as error:
            refusal = error
    # A copy that another program holds may be perfectly good, so that is not called damage.
    raise refusal or DamagedError(
        f"{entry.name} was changed or deleted on disk, and no version holds a good copy. Save or attach the file again."
    )


class Incoming:
    """Content on its way into a project, held in memory or in a scratch folder beside the versions."""

    def __init__(self, folder: ProjectFolder) -> None:
        self._disk = folder.disk
        self._scratch = f"{folder.path}/{STAGING_PREFIX}{random_suffix()}"
        self.in_memory: dict[str, bytes] = {}
        self.spooled: dict[str, str] = {}
        # Sources that are opened only if no version has the content.
        self.promised: dict[str, Opener] = {}

    def add(self, data: bytes) -> Blob:
        blob = Blob.of(data)
        self.in_memory[blob.sha256] = data
        return blob

    def spool(self, stream: IO[bytes], limit: int) -> Blob:
        """Copy a stream to disk while hashing it, so that it cannot change between the two."""
        digest, size = hashlib.sha256(), 0

        def counted() -> Iterable[bytes]:
            nonlocal size
            for chunk in chunks(stream):
                size += len(chunk)
                if size > limit:
                    raise TooLargeError
                digest.update(chunk)
                yield chunk

        self._disk.retrying(fs.makedirs, self._scratch, exist_ok=True)
        path = f"{self._scratch}/{random_suffix()}"
        self._disk.create(path, counted())
        self.spooled[digest.hexdigest()] = path
        return Blob(digest.hexdigest(), size)

    def read(self, sha256: str) -> bytes | None:
        return self._disk.read(self.spooled[sha256]) if sha256 in self.spooled else self.in_memory.get(sha256)

    def discard(self) -> None:
        with suppress_and_log(OSError):
            self._disk.remove(self._scratch)
