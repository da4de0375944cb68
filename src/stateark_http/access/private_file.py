"""A small file in the store's root that only its owner may read."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from stateark_core import Files, StorageError


class PrivateFile:
    def __init__(self, root: Path, name: str) -> None:
        self.path = root / name
        self._files = Files()

    def read(self) -> bytes:
        """Empty when there is no such file."""
        with self._explaining("read"), contextlib.suppress(FileNotFoundError), self._files.open(self.path) as stream:
            return stream.read()
        return b""

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Hold this from a read to the write that depends on it."""
        with contextlib.ExitStack() as held:
            with self._explaining("write"):
                held.enter_context(self._files.lock(self.path.parent / ".locks" / ".access.lock"))
            yield

    def write(self, data: bytes) -> None:
        """Readers see the old bytes or the new ones, and the mode is 0600 from the start."""
        with self._explaining("write"):
            self._files.write(self.path, data, private=True)

    @contextlib.contextmanager
    def _explaining(self, verb: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StorageError(f"Cannot {verb} {self.path}: {error.strerror or error}.") from error
