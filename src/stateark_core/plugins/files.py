"""The store's way of writing and locking, for a plugin's own files."""

import contextlib
import errno
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from stateark_core.disk import fs
from stateark_core.disk.files import Disk, chunks
from stateark_core.disk.locks import lock_file
from stateark_core.errors import BusyError, InvalidInputError
from stateark_core.logs import suppress_and_log
from stateark_core.settings import Settings

_PRIVATE, _SHARED = 0o600, 0o666


class _ForeignDisk(Disk):
    def sync_folder(self, folder: str, *, to_platter: bool = True) -> None:
        # Network drives refuse this in many ways, and by then the file is flushed and in its place.
        with suppress_and_log(OSError):
            super().sync_folder(folder, to_platter=to_platter)


class Files:
    """Files that are written as the store's are: whole or not at all, and flushed to the drive.

    A path may be of any length, and a file that another program holds for a moment is waited for, as long as
    `settings` say. A failure is an `OSError`, so that the plugin can explain it in its own terms.
    """

    def __init__(self, settings: Settings | None = None) -> None:
        self._settings = settings or Settings()
        self._disk = _ForeignDisk(self._settings.fs_retries)

    def open(self, path: str | os.PathLike[str]) -> IO[bytes]:
        """Open `path` for reading. Anything but a regular file raises `FileNotFoundError`."""
        return self._disk.open(os.fspath(path))

    def write(
        self,
        path: str | os.PathLike[str],
        content: bytes | IO[bytes],
        *,
        private: bool = False,
        like: os.stat_result | None = None,
        check: Callable[[], object] | None = None,
    ) -> None:
        """Put `content` at `path`, making its folders. A reader sees the old file or the new one.

        With `like`, it takes that file's mode and owner. With `private`, only the owner may read it in any case.
        `check` is called just before each attempt to swap the file in, and can stop the write by raising.
        """
        target = os.path.abspath(path)
        with self._draft(target, content, private=private or like is not None) as draft:
            if like:
                if hasattr(os, "chown"):
                    with suppress_and_log(PermissionError):
                        os.chown(draft, like.st_uid, like.st_gid)
                fs.chmod(draft, stat.S_IMODE(like.st_mode) & (stat.S_IRWXU if private else ~0))
            self._disk.swap_in(draft, target, check)

    def create(
        self,
        path: str | os.PathLike[str],
        content: bytes | IO[bytes],
        *,
        private: bool = False,
        lock: str | os.PathLike[str] | None = None,
    ) -> None:
        """Like `write` with `content` and `private`, but raises `FileExistsError` if `path` is taken.

        On a drive without hard links, writers that may race must name one `lock` file by which to take turns.
        """
        target = os.path.abspath(path)
        with self._draft(target, content, private=private) as draft:
            if os.name == "nt":  # There, a rename never replaces.
                self._disk.retrying(fs.rename, draft, target)
            elif _hard_link(draft, target):
                fs.unlink(draft)
            else:
                with self.lock(lock) if lock else contextlib.nullcontext():
                    if fs.lexists(target):
                        raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), target)
                    self._disk.swap_in(draft, target)

    def delete(self, path: str | os.PathLike[str]) -> None:
        """Delete the file at `path`, if there is one."""
        with contextlib.suppress(FileNotFoundError):
            self._disk.unlink(os.fspath(path))

    @contextlib.contextmanager
    def lock(self, path: str | os.PathLike[str]) -> Iterator[None]:
        """Hold the lock whose file is `path`, also on a drive without locks. Raises `BusyError` after too long."""
        seconds = self._settings.lock_wait_ms / 1000
        lock = lock_file(os.path.abspath(path), seconds, self._settings, self._disk)
        if lock is None:
            raise BusyError(f"Another process held {path} for {seconds:g} s. Try again.")
        try:
            yield
        finally:
            lock.release()

    @staticmethod
    def extended(path: str | os.PathLike[str]) -> str:
        """`path` as the functions of `os` take it at any length, which matters on Windows. Do not show or store it."""
        return fs.extended(path)

    def _draft(self, path: str, content: bytes | IO[bytes], *, private: bool) -> contextlib.AbstractContextManager[str]:
        if not (isinstance(content, bytes) or hasattr(content, "read")):
            raise InvalidInputError(f"content must be bytes or a binary stream, not {type(content).__name__}.")
        parts: Iterable[bytes] = [content] if isinstance(content, bytes) else chunks(content)
        try:
            self._disk.make_folders(os.path.dirname(path))
        except FileExistsError as error:
            # From `create`, that error means that `path` itself is taken.
            raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), error.filename) from error
        return self._disk.draft(path, parts, mode=_PRIVATE if private else _SHARED)


def _hard_link(source: str, target: str) -> bool:
    """False on FAT and the many network drives that have no links."""
    try:
        fs.link(source, target)
    except FileExistsError:
        raise
    except OSError:
        return False
    return True
