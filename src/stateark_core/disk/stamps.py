"""Lets a file's size and modification time vouch for its content.

StateArk sets the fraction of a second in each stored file's time from the file's hash. Any edit
resets the time, so a matching fraction means that the file is untouched. Where a filesystem
or a backup drops the fraction, the file is hashed instead. Reads always hash.
"""

import functools
import os
import stat
import time

from stateark_core.disk import fs
from stateark_core.logs import suppress_and_log
from stateark_core.model.artifacts import FileEntry

_SECOND = 1_000_000_000
_NTFS_TICK = 100


@functools.lru_cache(maxsize=16384)
def _fraction(sha256: str | None) -> int:
    number = int.from_bytes((sha256 or "").encode("ascii", "replace")[:16], "big")
    # Never zero, which is what a filesystem without fractions gives every file.
    return (number % 9_999_991 + 1) * _NTFS_TICK


def clock_tick(modified_ns: int) -> int:
    """For how long a second write may leave a file's time as it is. FAT, which has no fractions, takes two seconds."""
    return _SECOND // 50 if modified_ns % _SECOND else 2 * _SECOND


def stamp(path: str, sha256: str | None, modified_ns: int | None = None) -> None:
    """Mark a file whose content has just been written or verified."""
    seconds = (time.time_ns() - _SECOND if modified_ns is None else modified_ns) // _SECOND
    moment = seconds * _SECOND + _fraction(sha256)
    with suppress_and_log(OSError):
        fs.utime(path, ns=(moment, moment))


def is_untouched(status: os.stat_result, entry: FileEntry) -> bool:
    return (
        stat.S_ISREG(status.st_mode)
        and status.st_size == entry.size_bytes
        and status.st_mtime_ns % _SECOND == _fraction(entry.sha256)
    )
