"""The functions of `os` and `os.path` that touch files, for paths of any length.

Windows stops at 259 characters unless a path is in its extended form. That form is made here, for each call, and is
taken off results and errors, so nothing else shows or stores it. A test keeps the core from going around it.
"""

import io
import os
import sys
from collections.abc import Callable, Iterator
from stat import S_ISLNK
from typing import Any, TypeVar

T = TypeVar("T")
StrPath = str | os.PathLike[str]

_WINDOWS = sys.platform == "win32"
_JUNCTION_TAG = 0xA0000003
_EXTENDED = "\\\\?\\"
_DEVICE = "\\\\.\\"


def extended(path: StrPath) -> str:
    """The path as the system takes it at any length. Pass it straight to a call that this module lacks."""
    if not (_WINDOWS and os.fspath(path)):
        return os.fspath(path)
    # Windows does not tidy an extended path: it must be whole, with backslashes only and without "..".
    whole = os.path.abspath(path)
    if whole.startswith((_EXTENDED, _DEVICE)):
        return whole
    return f"{_EXTENDED}UNC{whole[1:]}" if whole.startswith("\\\\") else _EXTENDED + whole


def ordinary(path: str) -> str:
    """The path as people know it."""
    if not (_WINDOWS and path.startswith(_EXTENDED)):
        return path
    rest = path.removeprefix(_EXTENDED)
    if rest.startswith("UNC\\"):
        return "\\" + rest.removeprefix("UNC")
    # A volume without a drive letter has no other spelling.
    return rest if rest[1:2] == ":" else path


def _call(function: Callable[..., T], path: StrPath, *arguments: Any, **options: Any) -> T:
    if not _WINDOWS:
        return function(path, *arguments, **options)
    try:
        return function(extended(path), *arguments, **options)
    except OSError as error:
        for field in ("filename", "filename2"):
            if isinstance(name := getattr(error, field), str):
                setattr(error, field, ordinary(name))
        raise


def realpath(path: StrPath) -> str:
    return ordinary(_call(os.path.realpath, os.fspath(path) or os.curdir))


def exists(path: StrPath) -> bool:
    return os.path.exists(extended(path))


def lexists(path: StrPath) -> bool:
    return os.path.lexists(extended(path))


def isdir(path: StrPath) -> bool:
    return os.path.isdir(extended(path))


def isfile(path: StrPath) -> bool:
    return os.path.isfile(extended(path))


def islink(path: StrPath) -> bool:
    """Also true of a junction, which Windows reports as a folder although it leads elsewhere."""
    try:
        status = lstat(path)
    except (OSError, ValueError):
        return False
    return S_ISLNK(status.st_mode) or is_junction(status)


def is_junction(status: os.stat_result) -> bool:
    return getattr(status, "st_reparse_tag", 0) == _JUNCTION_TAG


def access(path: StrPath, mode: int) -> bool:
    return os.access(extended(path), mode)


def samefile(one: StrPath, other: StrPath) -> bool:
    return os.path.samestat(stat(one), stat(other))


def getsize(path: StrPath) -> int:
    return stat(path).st_size


def stat(path: StrPath) -> os.stat_result:
    return _call(os.stat, path)


def lstat(path: StrPath) -> os.stat_result:
    return _call(os.lstat, path)


def listdir(path: StrPath) -> list[str]:
    names: list[str] = _call(os.listdir, path)
    return names


def scandir(path: StrPath) -> Iterator[os.DirEntry[str]]:
    """An entry's `path` is extended, so join its `name` to the folder for anything that is shown."""
    entries: Iterator[os.DirEntry[str]] = _call(os.scandir, path)
    return entries


def open_descriptor(path: StrPath, flags: int, mode: int = 0o666) -> int:
    return _call(os.open, path, flags, mode)


def read_bytes(path: StrPath) -> bytes:
    with _call(io.FileIO, path) as stream:
        return stream.readall()


def mkdir(path: StrPath) -> None:
    _call(os.mkdir, path)


def makedirs(path: StrPath, *, exist_ok: bool = False) -> None:
    _call(os.makedirs, path, exist_ok=exist_ok)


def rmdir(path: StrPath) -> None:
    _call(os.rmdir, path)


def unlink(path: StrPath) -> None:
    _call(os.unlink, path)


def truncate(path: StrPath, size: int) -> None:
    _call(os.truncate, path, size)


def chmod(path: StrPath, mode: int) -> None:
    _call(os.chmod, path, mode)


def utime(path: StrPath, *times: tuple[float, float], **options: tuple[int, int]) -> None:
    _call(os.utime, path, *times, **options)


def link(source: StrPath, target: StrPath) -> None:
    _call(os.link, source, extended(target))


def rename(source: StrPath, target: StrPath) -> None:
    _call(os.rename, source, extended(target))


def replace(source: StrPath, target: StrPath) -> None:
    _call(os.replace, source, extended(target))
