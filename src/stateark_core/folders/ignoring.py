"""What a folder's owner has told git to ignore. In a repository git is asked; elsewhere `.gitignore` files are read."""

import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from attrs import frozen

from stateark_core.disk import fs
from stateark_core.folders.git import git
from stateark_core.folders.places import checkout_of
from stateark_core.folders.repository import files_that_count
from stateark_core.model.text import decode_document, normalized

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_Rules = Sequence[tuple[Path, "GitIgnoreSpec"]]
_IGNORED = ".gitignore"


class Ignoring(Protocol):
    """The judge of one folder's entries."""

    def reason(self, name: str, *, is_folder: bool) -> str | None: ...

    def inside(self, name: str) -> "Ignoring": ...


def ignoring_at(folder: Path, boundary: Path) -> Ignoring:
    """A folder that is itself ignored was asked for by name, so only the rules within it count."""
    checkout = checkout_of(folder)
    if checkout and (listed := _ask_git(folder)):
        is_ignored = not listed.tree and folder != checkout.top and git(folder, "check-ignore", "-q", ".") is not None
        return _ByRules(folder, _rules_in(folder)) if is_ignored else listed
    top = checkout.top if checkout else boundary
    rules = [rule for above in reversed(folder.parents) if above.is_relative_to(top) for rule in _rules_in(above)]
    outer = [] if _is_ignored(folder, rules, is_folder=True) else rules
    return _ByRules(folder, [*outer, *_rules_in(folder)])


@frozen
class _ByGit:
    folder: Path
    # What git lists below the folder, by name: another such tree for a folder, and an empty one for a file.
    tree: dict[str, Any]

    def reason(self, name: str, *, is_folder: bool) -> str | None:
        # Git lists no empty folder.
        is_listed = _key(name) in self.tree or (is_folder and _is_empty(self.folder / name))
        return None if is_listed else _IGNORED

    def inside(self, name: str) -> Ignoring:
        folder = self.folder / name
        if fs.lexists(folder / ".git"):
            return ignoring_at(folder, folder)
        return _ByGit(folder, self.tree.get(_key(name), {}))


def _ask_git(folder: Path) -> _ByGit | None:
    paths = files_that_count(folder)
    tree: dict[str, Any] = {}
    for path in paths or ():
        branch = tree
        for part in _key(path).rstrip("/").split("/"):
            branch = branch.setdefault(part, {})
    return None if paths is None else _ByGit(folder, tree)


def _key(name: str) -> str:
    """Git keeps the spelling that a name had when it was added, which the disk may have changed."""
    return normalized("NFC", name if sys.platform == "linux" else name.lower())


def _is_empty(folder: Path) -> bool:
    return not any(files for _, _, files in os.walk(fs.extended(folder)))


@frozen
class _ByRules:
    folder: Path
    rules: _Rules

    def reason(self, name: str, *, is_folder: bool) -> str | None:
        return _IGNORED if _is_ignored(self.folder / name, self.rules, is_folder=is_folder) else None

    def inside(self, name: str) -> Ignoring:
        folder = self.folder / name
        listed = _ask_git(folder) if fs.lexists(folder / ".git") else None
        return listed or _ByRules(folder, [*self.rules, *_rules_in(folder)])


def _rules_in(folder: Path) -> _Rules:
    from pathspec import GitIgnoreSpec

    path = folder / ".gitignore"
    if not fs.isfile(path):
        return []
    lines = decode_document(fs.read_bytes(path), errors="replace").splitlines()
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
