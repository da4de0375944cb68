"""A folder that is filled out of sight and then appears whole, by one rename."""

import contextlib
import errno
import hashlib
import os
import stat
import time
from collections.abc import Iterable, Iterator
from typing import IO, Self

from stateark_core.disk import fs
from stateark_core.disk.clone import try_clone
from stateark_core.disk.contents import STAGING_PREFIX
from stateark_core.disk.files import TEMPORARY_PREFIX, chunks, random_suffix
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.stamps import stamp
from stateark_core.logs import suppress_and_log
from stateark_core.model.artifacts import FileEntry

_WRITABLE = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


class Staging:
    """Paths given to its methods are relative and already known to be safe."""

    def __init__(self, folder: ProjectFolder) -> None:
        self.path = f"{folder.path}/{STAGING_PREFIX}{random_suffix()}"
        self._parent = folder.path
        self._disk = folder.disk
        self._folders: set[str] = set()
        self._written: list[str] = []

    def __enter__(self) -> Self:
        self._disk.retrying(fs.mkdir, self.path)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress_and_log(OSError):
            self._disk.remove(self.path)

    def write(self, relative: str, data: bytes, sha256: str | None = None) -> None:
        target = self._target(relative)
        self._disk.create(target, [data])
        self._finish(target, sha256)

    def take(self, relative: str, source: str, sha256: str | None) -> None:
        """Move a scratch file in."""
        target = self._target(relative)
        self._disk.retrying(fs.replace, source, target)
        self._finish(target, sha256)

    def copy(self, relative: str, stream: IO[bytes], sha256: str | None, size: int | None) -> bool:
        """Copy a stream in if it has the expected hash and size. It is not read far past that size."""
        digest, copied = hashlib.sha256(), 0

        def hashed() -> Iterator[bytes]:
            nonlocal copied
            for chunk in chunks(stream):
                copied += len(chunk)
                if copied > (size or 0):
                    return
                digest.update(chunk)
                yield chunk

        target = self._target(relative)
        self._disk.create(target, hashed())
        if (digest.hexdigest(), copied) != (sha256, size):
            self._disk.remove(target)
            return False
        self._finish(target, sha256)
        return True

    def clone(self, relative: str, source: str, entry: FileEntry) -> bool:
        target = self._target(relative)
        if not try_clone(source, target):
            self._disk.remove(target)
            return False
        self._finish(target, entry.sha256)
        return True

    def hard_link(self, relative: str, source: str, status: os.stat_result) -> bool:
        target = self._target(relative)
        try:
            fs.link(source, target)
        except OSError:
            return False
        # An edit would reach every version that shares the file. On Windows the flag blocks deletion.
        if os.name == "posix" and status.st_mode & _WRITABLE:
            with suppress_and_log(OSError):
                fs.chmod(target, stat.S_IMODE(status.st_mode) & ~_WRITABLE)
        return True

    def needs_sync(self, relative: str) -> None:
        """For a link to a file that StateArk did not write, and so never flushed."""
        self._written.append(f"{self.path}/{relative}")

    def publish(self, target: str) -> None:
        """Make the folder durable under its final name, or leave no trace of it."""
        self._disk.sync_files(self._written)
        for relative in self._folders:
            self._disk.sync_folder(f"{self.path}/{relative}", to_platter=False)
        self._disk.sync_folder(self.path)
        if fs.lexists(target):
            raise FileExistsError(errno.EEXIST, "Another machine wrote this version just now", target)
        self._disk.retrying(fs.rename, self.path, target)
        try:
            self._disk.sync_folder(self._parent)
        except OSError:
            with suppress_and_log(OSError):
                fs.rename(target, self.path)
            raise

    def _target(self, relative: str) -> str:
        self._make_folder(relative.rpartition("/")[0])
        return f"{self.path}/{relative}"

    def _make_folder(self, relative: str) -> None:
        if relative and relative not in self._folders:
            # On a filesystem that ignores case, the folder may exist under another spelling.
            with contextlib.suppress(FileExistsError):
                self._disk.retrying(fs.mkdir, self._target(relative))
            self._folders.add(relative)

    def _finish(self, target: str, sha256: str | None) -> None:
        if sha256:
            stamp(target, sha256)
        self._written.append(target)


def leftovers(folder: ProjectFolder, names: Iterable[str], older_than_ms: int) -> list[str]:
    """Staging folders that a crash left. A young one may belong to another machine that shares the drive."""
    found = []
    for name in names:
        if name.startswith((STAGING_PREFIX, TEMPORARY_PREFIX)):
            with suppress_and_log(OSError):
                age_ms = (time.time() - fs.lstat(f"{folder.path}/{name}").st_mtime) * 1000
                if older_than_ms == 0 or age_ms >= older_than_ms:
                    found.append(name)
    return found
