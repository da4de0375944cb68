"""Which files on disk are known to hold which content, so that an unchanged file is not read again.

The cache is a set of numbers, each a hash of a file's size, times and inode with its content's SHA-256. It holds
no name and no content, so a purge has nothing to erase in it.
"""

import os
import stat
import time
import zlib
from array import array
from collections.abc import Iterable

from stateark_core.disk import fs
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.stamps import clock_tick
from stateark_core.logs import suppress_and_log
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.limits import MAX_FILES

_CACHE = ".disk-cache"
_MOST_KEPT = 3 * MAX_FILES


class KnownContent:
    def __init__(self, project: ProjectFolder) -> None:
        self._project = project
        self._path = f"{project.path}/{_CACHE}"
        self._stored = array("q")
        with suppress_and_log(OSError, ValueError):
            self._stored.frombytes(project.disk.read(self._path) or b"")
        self._known = set(self._stored)
        self._new: list[int] = []

    def holds(self, path: str, status: os.stat_result, sha256: str, size: int | None) -> bool:
        """Whether the file at `path`, which has `status`, is this content."""
        if status.st_size != size or not stat.S_ISREG(status.st_mode):
            return False
        if self.was_seen(status, sha256):
            return True
        read_at = time.time_ns()
        with suppress_and_log(OSError):
            if self._project.disk.measure(path) == (sha256, size):
                self.remember(status, sha256, read_at)
                return True
        return False

    def not_known_in(self, folder: str, entries: Iterable[FileEntry]) -> list[FileEntry]:
        """Those that may have changed. Resume asks this of every saved file, so the loop does little else."""
        doubtful, known, prefix = [], self._known, f"{folder}/"
        for entry in entries:
            try:
                if _token(fs.stat(prefix + entry.name), entry.sha256 or "") in known:
                    continue
            except (OSError, ValueError):
                pass
            doubtful.append(entry)
        return doubtful

    def was_seen(self, status: os.stat_result, sha256: str) -> bool:
        """Whether the file has had this content, untouched, since an earlier call."""
        return _token(status, sha256) in self._known

    def remember(self, status: os.stat_result, sha256: str, read_at: int) -> None:
        """`status` and the time `read_at` must both be from before the file was read."""
        changed_at = max(status.st_mtime_ns, status.st_ctime_ns)
        if read_at - changed_at > clock_tick(status.st_mtime_ns):
            self._new.append(_token(status, sha256))

    def store(self) -> None:
        # A first save that fails must leave nothing in its folder.
        if self._new and self._project.name() and fs.access(self._project.path, os.W_OK):
            newest = (self._stored + array("q", self._new))[-_MOST_KEPT:]
            with suppress_and_log(OSError):
                self._project.disk.replace(self._path, [newest.tobytes()], durable=False)


def _token(status: os.stat_result, sha256: str) -> int:
    # Python hashes a tuple of whole numbers the same way in every process.
    return hash((status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, zlib.crc32(sha256.encode())))
