"""Where a path lies. Paths are compared as files, because macOS and Windows have many spellings for one."""

import os
from pathlib import Path

from attrs import frozen
from blake3 import blake3

from stateark_core.disk import fs
from stateark_core.errors import InvalidInputError


@frozen
class Checkout:
    """The `top` of a git working tree, and the `repository` folder that it shares with the other worktrees."""

    top: Path
    repository: Path


def real_path(path: str | os.PathLike[str]) -> Path:
    if "\0" in os.fspath(path):
        raise InvalidInputError("A path cannot hold a NUL character.")
    return Path(fs.realpath(os.path.expanduser(path)))


def is_same(one: Path, other: Path) -> bool:
    if one == other:
        return True
    try:
        first, second = fs.stat(one), fs.stat(other)
    except (OSError, ValueError):
        return False
    # Some network drives give every file the number 0.
    return bool(first.st_ino) and os.path.samestat(first, second)


def below(path: Path, folder: Path) -> Path | None:
    """The real `path` relative to `folder`, or None if it lies outside."""
    if path.is_relative_to(folder):
        return path.relative_to(folder)
    return next((path.relative_to(above) for above in (path, *path.parents) if is_same(above, folder)), None)


def checkout_of(folder: Path) -> Checkout | None:
    """Read from git's own files, because a hook must find its project without starting a program."""
    top = next((above for above in (folder, *folder.parents) if fs.lexists(above / ".git")), None)
    return Checkout(top, _repository_of_worktree(top) or top / ".git") if top else None


def folder_id(folder: Path, saved_as: str = "") -> str:
    """Stands for `folder` in a version, which holds no path. Every worktree of a repository has the same."""
    if (checkout := checkout_of(folder)) and checkout.repository != checkout.top / ".git":
        folder = checkout.repository.parent / folder.relative_to(checkout.top)
    return blake3(os.fsencode(f"{folder}\n{saved_as}".casefold())).hexdigest(4)


def is_worktree(folder: Path) -> bool:
    return _repository_of_worktree(folder) is not None


def _repository_of_worktree(top: Path) -> Path | None:
    own = _path_in(top / ".git")
    # Any folder can claim to be a worktree, so the repository must say so too.
    claimed = own and _path_in(own / "gitdir")
    return _path_in(own / "commondir") if own and claimed and is_same(claimed, top / ".git") else None


def _path_in(file: Path) -> Path | None:
    try:
        text = os.fsdecode(fs.read_bytes(file)) if fs.isfile(file) else ""
        return real_path(file.parent / text.removeprefix("gitdir:").strip()) if text else None
    except (OSError, InvalidInputError):
        return None
