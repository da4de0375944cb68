"""Which files of a folder on disk belong in a savepoint."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from attrs import frozen

from stateark_core.disk import fs
from stateark_core.disk.strays import is_litter
from stateark_core.folders.ignoring import Ignoring, ignoring_at
from stateark_core.folders.places import below, is_same, is_worktree
from stateark_core.model.text import scrub

MAY_HOLD_SECRETS = "may hold secrets"
_TEMPLATES = (".example", ".sample", ".template", ".dist")
_CREDENTIAL_NAMES = frozenset(
    [
        ".aws",
        ".dev.vars",
        ".envrc",
        ".git-credentials",
        ".gnupg",
        ".htpasswd",
        ".netrc",
        ".npmrc",
        ".pgpass",
        ".pypirc",
        ".ssh",
        "_netrc",
        "credentials.json",
        "id_dsa",
        "id_ecdsa",
        "id_ed25519",
        "id_rsa",
    ]
)
_CREDENTIAL_PATTERNS = (
    ".dev.vars.*",
    ".env[-_]*",
    "secrets.json",
    "secrets.toml",
    "secrets.y*ml",
    "service[-_]account*.json",
    "*.env",
    "*.p12",
    "*.pfx",
    "*.tfstate",
    "*.tfstate.backup",
    "*.tfvars",
)


@frozen
class Found:
    """A file to read at `path`, or, with `skipped`, the reason to leave it out."""

    relative: str
    path: Path
    skipped: str | None = None


def private_reason(name: str) -> str | None:
    """Why a file or folder of this name is never read on a model's word."""
    name = name.lower().rstrip(". ")
    if name == ".git":
        return "repository data"
    if name == ".env" or (name.startswith(".env.") and not name.endswith(_TEMPLATES)):
        return MAY_HOLD_SECRETS
    return None


def usually_holds_keys(name: str) -> bool:
    """Such a file is saved only when it is sent by its own path."""
    name = name.lower().rstrip(". ")
    is_like_one = name in _CREDENTIAL_NAMES or any(fnmatchcase(name, pattern) for pattern in _CREDENTIAL_PATTERNS)
    return (is_like_one and not name.endswith(_TEMPLATES)) or private_reason(name) == MAY_HOLD_SECRETS


def walk_tree(folder: Path, boundary: Path, store_root: Path) -> Iterator[Found]:
    """The files below `folder`. No link leads out of `boundary`."""
    return _walk(folder, "", ignoring_at(folder, boundary), boundary, store_root)


def _walk(folder: Path, prefix: str, ignoring: Ignoring, boundary: Path, store_root: Path) -> Iterator[Found]:
    try:
        entries = sorted(fs.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Found(prefix or "./", folder, f"cannot be read: {error.strerror}")
        return
    for entry in entries:
        if is_litter(entry.name):
            continue
        path, is_folder = folder / entry.name, fs.isdir(entry.path)
        relative = prefix + scrub(entry.name) + ("/" if is_folder else "")
        # A Windows junction is not a symlink, so every folder is resolved.
        real = Path(fs.realpath(path)) if is_folder or entry.is_symlink() else path
        reason = _private_or_keys(entry.name) or ignoring.reason(entry.name, is_folder=is_folder)
        if real is not path or not entry.is_file():
            reason = reason or _unreadable_reason(path, real, boundary, store_root)
        if is_folder and not reason:
            yield from _walk(path, relative, ignoring.inside(entry.name), boundary, store_root)
        else:
            yield Found(relative, real, reason)


def _private_or_keys(name: str) -> str | None:
    return private_reason(name) or (MAY_HOLD_SECRETS if usually_holds_keys(name) else None)


def _unreadable_reason(path: Path, real: Path, boundary: Path, store_root: Path) -> str | None:
    if is_same(real, store_root):
        return "the store itself"
    if real != path:
        if (inside := below(real, boundary)) is None or is_store_data(real, store_root):
            return "a link that leads outside"
        if fs.isdir(real):
            return "a link to a folder"
        if any(map(_private_or_keys, inside.parts)):
            return "a link to a private file"
    if path.parts[-2:] == (".claude", "worktrees") or is_worktree(path):
        return "another worktree"
    return None if fs.isfile(real) or fs.isdir(real) else "not a regular file"


def is_store_data(path: Path, store_root: Path) -> bool:
    """The store holds keys and other projects, so only its inbox may be read from."""
    return below(path, store_root) is not None and below(path, store_root / "inbox") is None
