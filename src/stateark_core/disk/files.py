"""Filesystem steps that retry, reach the disk, and replace only by rename."""

import contextlib
import errno
import functools
import hashlib
import os
import stat
import sys
import time
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import IO, ParamSpec, TypeVar

from stateark_core.disk import fs
from stateark_core.errors import StorageError
from stateark_core.logs import suppress_and_log
from stateark_core.model.text import marked_encoding

P = ParamSpec("P")
T = TypeVar("T")

CHUNK_BYTES = 1 << 20
TEMPORARY_PREFIX = ".tmp-"
_BINARY = getattr(os, "O_BINARY", 0)
# Without this, opening a named pipe that sits in a file's place would wait forever.
_READ_FLAGS = os.O_RDONLY | _BINARY | getattr(os, "O_NONBLOCK", 0)
# What Windows reports while a sync client or a virus scanner holds a file.
_HELD_BY_ANOTHER = (errno.EACCES, errno.EPERM, errno.EBUSY)
_CANNOT_SYNC = (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS, errno.EBADF)
_PARALLEL_SYNC_FROM = 16
_SNIFFED_BYTES = 1 << 15


@contextlib.contextmanager
def explaining_os_errors() -> Iterator[None]:
    """Turn a refusal by the filesystem into an error that says what to do."""
    try:
        yield
    except UnicodeEncodeError as error:
        if error.encoding == "utf-8":
            raise
        raise StorageError(
            f"This system's locale ({error.encoding}) cannot spell a file's name. Set PYTHONUTF8=1 and try again."
        ) from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = "The disk is full. Free some space"
        elif error.errno in (errno.EROFS, *_HELD_BY_ANOTHER):
            cause = "The file is read-only or held by another program. Check its permissions"
        else:
            cause = "Check that the drive is connected and the path is a folder"
        is_named = isinstance(error.filename, str | os.PathLike)
        place = f" ({fs.ordinary(os.fsdecode(error.filename))})" if is_named else ""
        raise StorageError(
            f"{error.strerror or error}{place}. {cause}, then try again. Saved versions are unharmed."
        ) from error


def random_suffix() -> str:
    return os.urandom(6).hex()


def chunks(stream: IO[bytes]) -> Iterator[bytes]:
    while chunk := stream.read(CHUNK_BYTES):
        yield chunk


def stored_path(folder: str, relative: str) -> str:
    """Where a file is. A copy made on macOS may have turned its name to Unicode's decomposed form."""
    path = f"{folder}/{relative}"
    if relative.isascii() or fs.lexists(path):
        return path
    decomposed = f"{folder}/{unicodedata.normalize('NFD', relative)}"
    return decomposed if fs.lexists(decomposed) else path


def walk_files(folder: str, prefix: str = "") -> Iterator[str]:
    """The relative path of everything below `folder` that is not a folder. Links are not followed."""
    try:
        entries = sorted(fs.scandir(folder), key=lambda entry: entry.name)
    except (FileNotFoundError, NotADirectoryError):
        return
    for entry in entries:
        if entry.is_dir(follow_symlinks=False) and not (
            os.name == "nt" and fs.is_junction(entry.stat(follow_symlinks=False))
        ):
            yield from walk_files(f"{folder}/{entry.name}", f"{prefix}{entry.name}/")
        else:
            yield prefix + entry.name


class Disk:
    """Every read and write of the store goes through here."""

    def __init__(self, retries: int) -> None:
        self._retries = retries
        # Files whose name this process has made durable, so that an append need not sync their folder again.
        self._named_durably: set[tuple[str, int]] = set()

    def retrying(self, step: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        for attempt in range(self._retries):
            try:
                return step(*args, **kwargs)
            except OSError as error:
                if error.errno not in _HELD_BY_ANOTHER:
                    raise
                time.sleep(min(0.02 * 2**attempt, 1.0))
        return step(*args, **kwargs)

    def swap_in(self, source: str, target: str, check: Callable[[], object] | None = None) -> None:
        def swap() -> None:
            if check:
                check()
            fs.replace(source, target)

        self._even_if_read_only(target, swap)

    def unlink(self, path: str) -> None:
        self._even_if_read_only(path, functools.partial(fs.unlink, path))

    def _even_if_read_only(self, path: str, step: Callable[[], None]) -> None:
        """Windows neither deletes nor replaces what is read-only, as OneDrive marks its folders."""
        try:
            return step()
        except OSError as error:
            if error.errno not in _HELD_BY_ANOTHER:
                raise
        with suppress_and_log(OSError):
            mode = fs.lstat(path).st_mode
            if (stat.S_ISREG(mode) or (os.name == "nt" and stat.S_ISDIR(mode))) and not mode & stat.S_IWUSR:
                fs.chmod(path, stat.S_IMODE(mode) | stat.S_IWUSR)
        try:
            return self.retrying(step)
        except PermissionError as error:
            raise PermissionError(error.errno, error.strerror, path) from error

    def open(self, path: str) -> IO[bytes]:
        """Open a regular file for reading. Anything else counts as missing."""
        descriptor, _ = self.retrying(_open_regular, path)
        return open(descriptor, "rb", buffering=0)

    def read(self, path: str) -> bytes | None:
        """The file's bytes, or None when there is no such file."""
        try:
            descriptor, size = self.retrying(_open_regular, path)
        except FileNotFoundError:
            return None
        # Most files are small records, for which a stream would cost as much as the reading.
        try:
            if size < CHUNK_BYTES and len(data := os.read(descriptor, size + 1)) == size:
                return data
            with open(descriptor, "rb", buffering=0, closefd=False) as stream:
                stream.seek(0)
                return stream.read()
        finally:
            os.close(descriptor)

    def read_unless_binary(self, path: str) -> bytes | None:
        """Like `read`, but gives no bytes at all for a file with a NUL near its start and no byte order mark."""
        try:
            with self.open(path) as stream:
                start = stream.read(_SNIFFED_BYTES)
                if b"\0" in start and not marked_encoding(start):
                    return b""
                return start + stream.read() if len(start) == _SNIFFED_BYTES else start
        except FileNotFoundError:
            return None

    def measure(self, path: str) -> tuple[str, int] | None:
        """The file's SHA-256 and size, or None when there is no such file."""
        digest, size = hashlib.sha256(), 0
        try:
            with self.open(path) as stream:
                for chunk in chunks(stream):
                    digest.update(chunk)
                    size += len(chunk)
        except FileNotFoundError:
            return None
        return digest.hexdigest(), size

    def names_in(self, folder: str) -> list[str]:
        try:
            return self.retrying(fs.listdir, folder)
        except (FileNotFoundError, NotADirectoryError):
            return []

    def create(self, path: str, content: Iterable[bytes], *, durable: bool = False, mode: int = 0o666) -> None:
        """Write a file that must not exist yet."""
        descriptor = self.retrying(fs.open_descriptor, path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode)
        try:
            for chunk in content:
                _write_all(descriptor, chunk)
            if durable:
                _flush(descriptor, to_platter=True)
        finally:
            os.close(descriptor)

    def append(self, path: str, data: bytes) -> None:
        """Add to a file durably, or leave it as it was."""
        existed = fs.exists(path)
        descriptor = self.retrying(fs.open_descriptor, path, os.O_WRONLY | os.O_CREAT | os.O_APPEND | _BINARY, 0o666)
        try:
            status = os.fstat(descriptor)
            if not (existed and (path, status.st_ino) in self._named_durably):
                self.sync_folder(os.path.dirname(path))
                self._named_durably.add((path, status.st_ino))
            try:
                _write_all(descriptor, data)
                _flush(descriptor, to_platter=True)
            except OSError:
                with suppress_and_log(OSError):
                    os.ftruncate(descriptor, status.st_size)
                raise
        finally:
            os.close(descriptor)

    def replace(self, path: str, content: Iterable[bytes], *, durable: bool = True, keep_mode: bool = False) -> None:
        """Swap in a whole new file. Only a cache may skip `durable`."""
        with self.draft(path, content, durable=durable) as temporary:
            if keep_mode and fs.exists(path):
                fs.chmod(temporary, stat.S_IMODE(fs.stat(path).st_mode) | stat.S_IWUSR)
            self.swap_in(temporary, path)

    @contextlib.contextmanager
    def draft(self, path: str, content: Iterable[bytes], *, durable: bool = True, mode: int = 0o666) -> Iterator[str]:
        """A finished file beside `path`, for the block to put in its place. If the block fails, it is deleted."""
        folder = os.path.dirname(path)
        temporary = f"{folder}/{TEMPORARY_PREFIX}{random_suffix()}"
        try:
            self.create(temporary, content, durable=durable, mode=mode)
            yield temporary
        except BaseException:
            with suppress_and_log(OSError):
                fs.unlink(temporary)
            raise
        if durable:
            self.sync_folder(folder)

    def move(self, source: str, target: str) -> None:
        """Rename durably, making the target's folder if need be."""
        self.make_folders(os.path.dirname(target))
        self.retrying(fs.replace, source, target)
        for folder in dict.fromkeys([os.path.dirname(target), os.path.dirname(source)]):
            self.sync_folder(folder)

    def make_folders(self, folder: str) -> None:
        """Create a folder and its parents, durably."""
        if fs.isdir(folder):
            return
        parent = os.path.dirname(folder)
        if parent != folder:
            self.make_folders(parent)
        try:
            self.retrying(fs.mkdir, folder)
        except FileExistsError:
            if not fs.isdir(folder):
                raise
        self.sync_folder(parent)

    def remove(self, path: str) -> None:
        """Delete a file, or a folder with all that is in it."""
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            if not stat.S_ISDIR((status := fs.lstat(path)).st_mode) or fs.is_junction(status):
                return self.unlink(path)
            for name in self.names_in(path):
                self.remove(f"{path}/{name}")
            self._even_if_read_only(path, functools.partial(fs.rmdir, path))
        return None

    def remove_empty_folders(self, base: str, relative: str) -> None:
        """After a deletion in `base/relative`: tidy up to `base`, and make the deletion durable."""
        while relative and not self.names_in(f"{base}/{relative}"):
            self.remove(f"{base}/{relative}")
            relative = relative.rpartition("/")[0]
        self.sync_folder(f"{base}/{relative}")

    def sync_files(self, paths: Collection[str]) -> None:
        """Hand files to the drive. A later `sync_folder` makes the drive itself flush."""
        if len(paths) < _PARALLEL_SYNC_FROM:
            for path in paths:
                self._sync_file(path)
            return
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self._sync_file, paths))

    def _sync_file(self, path: str) -> None:
        # Windows flushes only a handle that may write.
        descriptor = self.retrying(fs.open_descriptor, path, os.O_RDWR | _BINARY if os.name == "nt" else os.O_RDONLY)
        try:
            _flush(descriptor, to_platter=False)
        finally:
            os.close(descriptor)

    def sync_folder(self, folder: str, *, to_platter: bool = True) -> None:
        if os.name == "nt":  # Windows cannot open a folder; NTFS journals its renames.
            return
        descriptor = self.retrying(fs.open_descriptor, folder, os.O_RDONLY)
        try:
            _flush(descriptor, to_platter=to_platter)
        except OSError as error:
            if error.errno not in _CANNOT_SYNC:
                raise
        finally:
            os.close(descriptor)


def _open_regular(path: str) -> tuple[int, int]:
    """A descriptor, and the size of the file."""
    missing = FileNotFoundError(errno.ENOENT, "No such file", path)
    try:
        descriptor = fs.open_descriptor(path, _READ_FLAGS)
    except FileNotFoundError:
        raise
    except OSError as error:
        if error.errno in (errno.ENOTDIR, errno.ENAMETOOLONG, errno.ELOOP, errno.ENXIO) or fs.isdir(path):
            raise missing from error
        raise
    if stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
        return descriptor, status.st_size
    os.close(descriptor)
    raise missing


def _write_all(descriptor: int, data: bytes) -> None:
    remaining = memoryview(data)
    while remaining:
        remaining = remaining[os.write(descriptor, remaining) :]


def _flush(descriptor: int, *, to_platter: bool) -> None:
    if sys.platform == "darwin" and to_platter:
        import fcntl

        # On macOS, fsync leaves the data in the drive's cache. Network drives refuse the full flush.
        with suppress_and_log(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
