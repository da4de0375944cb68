"""A mirror in a plain folder: an external drive, a network share or a cloud drive."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from stateark_core import BusyError, Files, MirrorBackend, MirrorError, MirrorUnavailableError, Settings


class FolderBackend(MirrorBackend):
    scheme = "file"

    def __init__(self, url: str, settings: Settings) -> None:
        self._root = _path_of(url)
        self._files = Files(settings)
        if self._root.resolve().is_relative_to(settings.root.resolve()):
            raise MirrorError(f"The mirror {self._root} is inside the store. Choose a folder outside it.")

    def read(self, key: str, target: IO[bytes]) -> bool:
        if not self.exists(key):
            return False
        try:
            with self._files.open(self._path(key)) as source:
                shutil.copyfileobj(source, target)
        except FileNotFoundError:
            return False
        return True

    def write(self, key: str, source: IO[bytes]) -> None:
        with self._explaining_failed_write():
            self._files.write(self._path(key), source)

    def create(self, key: str, data: bytes) -> bool:
        path = self._path(key)
        with self._explaining_failed_write():
            try:
                self._files.create(path, data, lock=self._root / ".lock")
            except FileExistsError:
                if self.exists(key):
                    return False
                # Otherwise the object would count as stored, though no pull could read it.
                raise MirrorError(f"{path} is a link or a folder. Delete it, and push again.") from None
        return True

    def exists(self, key: str) -> bool:
        path = Path(Files.extended(self._path(key)))
        return path.is_file() and not path.is_symlink()

    def keys(self, prefix: str) -> Iterator[str]:
        for folder, _, names in os.walk(Files.extended(self._path(prefix)), onerror=_unless_missing):
            place = Path(folder).relative_to(Files.extended(self._root)).as_posix()
            files = (name for name in names if not os.path.islink(os.path.join(folder, name)))
            yield from (f"{place}/{name}" for name in files if not name.startswith("."))

    def delete(self, key: str) -> None:
        self._files.delete(self._path(key))

    def _path(self, key: str) -> Path:
        # An absent drive must not pass for an empty mirror, nor be recreated on the disk beneath it.
        if not self._root.parent.is_dir():
            raise MirrorUnavailableError(f"There is no folder {self._root.parent}. Connect its drive, or create it.")
        return self._root / key

    @contextlib.contextmanager
    def _explaining_failed_write(self) -> Iterator[None]:
        try:
            yield
        except BusyError as error:
            raise MirrorUnavailableError(str(error)) from error
        except OSError as error:
            raise MirrorError(
                f"Cannot write to {self._root}: {error.strerror or error}. Check its space and permissions."
            ) from error


def _path_of(url: str) -> Path:
    """Takes `file:///a/b`, `file://~/b`, `file:///C:/b` and, on Windows, `file://server/share`."""
    text = re.sub("(?i)^file:(//(localhost(?=/))?)?", "", url)
    text = os.path.expanduser(re.sub(r"^/(?=~|[A-Za-z]:[/\\])", "", unquote(text)))
    if os.name == "nt" and not re.match(r"[A-Za-z]:|[/\\]", text):
        text = f"//{text}"
    if not os.path.isabs(text):
        raise MirrorError("A folder mirror needs a full path after three slashes, as in file:///mnt/backup.")
    return Path(text)


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error
