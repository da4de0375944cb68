"""A small file in the store's root that only its owner may read."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import filelock

from stateark_core import BusyError, StorageError
from stateark_http.logs import suppress_and_log

T = TypeVar("T")
_LOCK_WAIT_SECONDS = 20
_RETRY_PAUSES = (0.01, 0.05, 0.2)


class PrivateFile:
    def __init__(self, root: Path, name: str) -> None:
        self.path = root / name

    def read(self) -> bytes:
        """Empty when there is no such file."""
        with self._explaining("read"), contextlib.suppress(FileNotFoundError):
            return _patiently(self.path.read_bytes)
        return b""

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this from a read to the write that depends on it."""
        locks = self.path.parent / ".locks"
        with self._explaining("write"):
            locks.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(locks / ".access.lock", preserve_lock_file=True)
            try:
                lock.acquire(timeout=_LOCK_WAIT_SECONDS, poll_interval=0.005)
            except filelock.Timeout:
                raise BusyError(f"Another process is changing {self.path.name}. Try again.") from None
        try:
            yield
        finally:
            lock.release()

    def write(self, data: bytes) -> None:
        """Readers see the old bytes or the new ones, and the mode is 0600 from the start."""
        with self._explaining("write"):
            descriptor, draft = tempfile.mkstemp(prefix=f"{self.path.name}.", dir=self.path.parent)
            try:
                with open(descriptor, "wb") as stream:
                    stream.write(data)
                    stream.flush()
                    os.fsync(descriptor)
                _patiently(lambda: os.replace(draft, self.path))
            finally:
                Path(draft).unlink(missing_ok=True)
        # A revocation must outlast a power cut. Windows cannot open a folder, and needs no such step.
        with suppress_and_log(OSError):
            folder = os.open(self.path.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    @contextlib.contextmanager
    def _explaining(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(f"Cannot {verb} {self.path}: {error.strerror or error}.") from error


def _patiently(step: Callable[[], T]) -> T:
    """Windows refuses to open or replace a file for the moment that another process is using it."""
    for pause in _RETRY_PAUSES:
        with suppress_and_log(PermissionError):
            return step()
        time.sleep(pause)
    return step()
