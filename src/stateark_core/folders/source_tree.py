"""Which files of a folder on disk belong in a savepoint."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import frozen

from stateark_core.disk.strays import is_litter
from stateark_core.model.text import decode_document, scrub

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_ENV_TEMPLATES = (".example", ".sample", ".template", ".dist")
_Rules = Sequence[tuple[Path, "GitIgnoreSpec"]]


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
    if name == ".env" or (name.startswith(".env.") and not name.endswith(_ENV_TEMPLATES)):
        return "may hold secrets"
    return None


def walk_tree(folder: Path, boundary: Path, store_root: Path) -> Iterator[Found]:
    """The files below `folder`. No link leads out of `boundary`, whose .gitignore files apply too."""
    outer = [parent for parent in reversed(folder.parents) if parent.is_relative_to(_ignore_top(folder, boundary))]
    rules = [rule for parent in outer for rule in _rules_in(parent)]
    if _is_ignored(folder, rules, is_folder=True):
        rules = []  # It was asked for by name.
    return _walk(folder, "", rules, boundary, store_root)


def _ignore_top(folder: Path, boundary: Path) -> Path:
    return next((path for path in (folder, *folder.parents) if os.path.lexists(path / ".git")), boundary)


def _walk(folder: Path, prefix: str, rules: _Rules, boundary: Path, store_root: Path) -> Iterator[Found]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Found(prefix or "./", folder, f"cannot be read: {error.strerror}")
        return
    rules = [*rules, *_rules_in(folder)]
    for entry in entries:
        if is_litter(entry.name):
            continue
        path, is_folder = Path(entry.path), os.path.isdir(entry.path)
        relative = prefix + scrub(entry.name) + ("/" if is_folder else "")
        # A Windows junction is not a symlink, so every folder is resolved.
        real = Path(os.path.realpath(path)) if is_folder or entry.is_symlink() else path
        reason = private_reason(entry.name) or _unreadable_reason(path, real, boundary, store_root)
        if _is_ignored(path, rules, is_folder=is_folder):
            reason = reason or ".gitignore"
        if is_folder and not reason:
            yield from _walk(path, relative, rules, boundary, store_root)
        else:
            yield Found(relative, real, reason)


def _unreadable_reason(path: Path, real: Path, boundary: Path, store_root: Path) -> str | None:
    if real == store_root:
        return "the store itself"
    if real != path:
        if not real.is_relative_to(boundary) or is_store_data(real, store_root):
            return "a link that leads outside"
        if real.is_dir():
            return "a link to a folder"
        if any(map(private_reason, real.relative_to(boundary).parts)):
            return "a link to a private file"
    return None if os.path.isfile(real) or os.path.isdir(real) else "not a regular file"


def is_store_data(path: Path, store_root: Path) -> bool:
    """The store holds keys and other projects, so only its inbox may be read from."""
    return path.is_relative_to(store_root) and not path.is_relative_to(store_root / "inbox")


def _rules_in(folder: Path) -> _Rules:
    from pathspec import GitIgnoreSpec

    path = folder / ".gitignore"
    if not os.path.isfile(path):
        return []
    lines = decode_document(path.read_bytes(), errors="replace").splitlines()
    return [(folder, GitIgnoreSpec.from_lines(filter(_is_pattern, lines)))]


def _is_pattern(line: str) -> bool:
    """Git passes over a line that it cannot parse."""
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


def _is_ignored(path: Path, rules: _Rules, *, is_folder: bool) -> bool:
    for base, spec in reversed(rules):
        verdict = spec.check_file(path.relative_to(base).as_posix() + ("/" if is_folder else "")).include
        if verdict is not None:
            return verdict
    return False
