"""A mirror in a plain folder: an external drive, a network share or a cloud drive."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from filelock import FileLock

from stateark_core import MirrorBackend, MirrorError, MirrorUnavailableError, Settings


class FolderBackend(MirrorBackend):
    scheme = "file"

    def __init__(self, url: str, settings: Settings) -> None:
        self._root = _path_of(url)
        if self._root.resolve().is_relative_to(settings.root.resolve()):
            raise MirrorError(f"The mirror {self._root} is inside the store. Choose a folder outside it.")

    def read(self, key: str, target: IO[bytes]) -> bool:
        if not self.exists(key):
            return False
        try:
            with open(self._path(key), "rb") as source:
                shutil.copyfileobj(source, target)
        except FileNotFoundError:
            return False
        return True

    def write(self, key: str, source: IO[bytes]) -> None:
        with self._staged(key, source) as (staged, path):
            os.replace(staged, path)

    def create(self, key: str, data: bytes) -> bool:
        with self._staged(key, BytesIO(data)) as (staged, path):
            try:
                _rename_unless_taken(staged, path, self._root / ".lock")
            except FileExistsError:
                # Otherwise the object would count as stored, though no pull could read it.
                if path.is_symlink() or path.is_dir():
                    raise MirrorError(f"{path} is a link or a folder. Delete it, and push again.") from None
                return False
        return True

    def exists(self, key: str) -> bool:
        path = self._path(key)
        return path.is_file() and not path.is_symlink()

    def keys(self, prefix: str) -> Iterator[str]:
        for folder, _, names in os.walk(self._path(prefix), onerror=_unless_missing):
            place = Path(folder).relative_to(self._root).as_posix()
            files = (name for name in names if not os.path.islink(os.path.join(folder, name)))
            yield from (f"{place}/{name}" for name in files if not name.startswith("."))

    def delete(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        # An absent drive must not pass for an empty mirror, nor be recreated on the disk beneath it.
        if not self._root.parent.is_dir():
            raise MirrorUnavailableError(f"There is no folder {self._root.parent}. Connect its drive, or create it.")
        return self._root / key

    @contextlib.contextmanager
    def _staged(self, key: str, source: IO[bytes]) -> Iterator[tuple[Path, Path]]:
        path = self._path(key)
        staged = path.with_name(f".tmp-{os.urandom(8).hex()}")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with open(staged, "xb") as target:
                shutil.copyfileobj(source, target)
                target.flush()
                os.fsync(target.fileno())
            yield staged, path
            for folder in Path(key).parents:
                _sync_folder(self._root / folder)
        except OSError as error:
            raise MirrorError(
                f"Cannot write to {self._root}: {error.strerror or error}. Check its space and permissions."
            ) from error
        finally:
            with contextlib.suppress(OSError):
                staged.unlink()


def _path_of(url: str) -> Path:
    """Takes `file:///a/b`, `file://~/b`, `file:///C:/b` and, on Windows, `file://server/share`."""
    text = re.sub("(?i)^file:(//(localhost(?=/))?)?", "", url)
    text = os.path.expanduser(re.sub(r"^/(?=~|[A-Za-z]:[/\\])", "", unquote(text)))
    if os.name == "nt" and not re.match(r"[A-Za-z]:|[/\\]", text):
        text = f"//{text}"
    if not os.path.isabs(text):
        raise MirrorError("A folder mirror needs a full path after three slashes, as in file:///mnt/backup.")
    return Path(text)


def _rename_unless_taken(staged: Path, path: Path, lock: Path) -> None:
    if os.name == "nt":  # There, a rename never replaces.
        os.rename(staged, path)
        return
    try:
        os.link(staged, path)
    except FileExistsError:
        raise
    except OSError:
        # FAT and many network drives have no links.
        with FileLock(lock, timeout=60):
            if path.exists():
                raise FileExistsError(path) from None
            os.replace(staged, path)


def _sync_folder(folder: Path) -> None:
    # Windows and some network drives cannot flush a folder.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _unless_missing(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error
