"""A stream to write a download to, which remembers that the disk refused."""

import contextlib
import io
from collections.abc import Iterator
from typing import IO, Any, cast

from stateark_core.errors import DamagedError


class _Sink(io.RawIOBase):
    def __init__(self, target: IO[bytes], limit: int | None) -> None:
        self._target = target
        self._limit = limit
        self.refusal: OSError | None = None

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        if self._limit is not None and self._target.tell() + len(data) > self._limit:
            raise DamagedError("it is larger than it should be")
        try:
            written = self._target.write(data)
            self._target.flush()
        except OSError as error:
            self.refusal = error
            raise
        return written


class LocalDiskError(OSError):
    """This machine's disk refused, so the mirror is not to blame."""


@contextlib.contextmanager
def sink(target: IO[bytes], limit: int | None = None) -> Iterator[IO[bytes]]:
    """Backends and the cipher turn a failed write into errors of their own, or swallow it. This raises it as it was.

    `limit` stops a mirror that sends without end.
    """
    stream = _Sink(target, limit)
    try:
        yield cast(IO[bytes], stream)
    finally:
        if stream.refusal:
            raise LocalDiskError(stream.refusal.errno, stream.refusal.strerror)
