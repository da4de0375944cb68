"""One writer at a time, across threads and processes."""

import contextlib
import errno
import os
import threading
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from blake3 import blake3

from stateark_core.disk import fs
from stateark_core.disk.files import Disk
from stateark_core.errors import BusyError
from stateark_core.model.text import fold
from stateark_core.settings import Settings

if TYPE_CHECKING:
    from filelock import BaseFileLock

_POLL_SECONDS = 0.005
_NO_KERNEL_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EINVAL)


class Locks:
    """Named locks. Their files live outside the projects, so a locked project can be renamed."""

    def __init__(self, settings: Settings, disk: Disk) -> None:
        self._folder = os.path.join(settings.root, ".locks")
        self._settings = settings
        self._disk = disk
        # Threads queue here, so only one of them polls the file.
        self._turns: dict[str, threading.Lock] = {}

    @contextlib.contextmanager
    def hold(self, name: str, *, wait: bool = True) -> Iterator[None]:
        seconds = min(self._settings.lock_wait_ms / 1000, threading.TIMEOUT_MAX) if wait else 0
        deadline = time.monotonic() + seconds
        turn = self._turns.setdefault(name, threading.Lock())
        if not turn.acquire(timeout=seconds):
            raise _busy(seconds)
        try:
            path = f"{self._folder}/{_file_name(name)}.lock"
            lock = lock_file(path, max(deadline - time.monotonic(), 0), self._settings, self._disk)
            if lock is None:
                raise _busy(seconds)
            try:
                yield
            finally:
                lock.release()
        finally:
            turn.release()


def lock_file(path: str, seconds: float, settings: Settings, disk: Disk) -> "BaseFileLock | None":
    """The lock, for the caller to release; or None if another held it for all of `seconds`."""
    import filelock

    disk.make_folders(os.path.dirname(path))
    # A new object each time: one that a forked child inherits refuses to lock.
    lock: BaseFileLock = filelock.FileLock(fs.extended(path), preserve_lock_file=True)
    try:
        try:
            disk.retrying(lock.acquire, timeout=seconds, poll_interval=_POLL_SECONDS)
        except OSError as error:
            if error.errno not in _NO_KERNEL_LOCKS:
                raise
            lock = _marker_lock(fs.extended(f"{os.path.splitext(path)[0]}.held"), settings.lock_stale_ms / 1000)
            lock.acquire(timeout=seconds, poll_interval=_POLL_SECONDS)
    except filelock.Timeout:
        return None
    return lock


def _file_name(name: str) -> str:
    """A lock's file is never deleted, so it must not spell a name that may one day be purged."""
    return blake3(fold(name).encode("utf-8", "replace")).hexdigest(12)


def _marker_lock(path: str, stale_seconds: float) -> "BaseFileLock":
    """For a filesystem without kernel locks: a file that is broken when its holder dies or it grows old."""
    import warnings

    import filelock

    with warnings.catch_warnings():
        # filelock warns that age can break a live lock. Publishing by rename still cannot overwrite a version.
        warnings.simplefilter("ignore")
        return filelock.SoftFileLock(path, lifetime=stale_seconds)


def _busy(seconds: float) -> BusyError:
    return BusyError(
        f"The project is busy: another writer held it for {seconds:g} s. "
        "Nothing was lost, and nothing was written; try again."
    )
