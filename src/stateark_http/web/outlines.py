"""What the history pages need of every version. Reading a year's versions takes seconds, so it is done once."""

import functools
import os
import threading
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from attrs import frozen

from stateark_core import DamagedError, FileEntry, Project, Rejected, Retired, Reworded, Unconfirmed
from stateark_http.logs import suppress_and_log
from stateark_http.web.labels import LIST_FIELDS

T = TypeVar("T", bound=Hashable)
# The files of the store's format that an outline comes from. An upload, a purge or a repair replaces them.
_RECORDS = ("meta.json", "state.json", "manifest.json")
_PROJECTS_KEPT = 4


@frozen
class Outline:
    """The parts of a `Savepoint` that tell what became of an item or a file."""

    version: str
    lists: Mapping[str, tuple[str | Rejected, ...]]
    unconfirmed: tuple[Unconfirmed, ...]
    retired: tuple[Retired, ...]
    reworded: tuple[Reworded, ...]
    files: tuple[FileEntry, ...]


def outlines(project: Project, labels: Iterable[str]) -> list[Outline]:
    """A damaged version is left out; its own page says what is wrong."""
    return _kept_for(project.path).of(project, labels)


class _KeptOutlines:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_label: dict[str, tuple[object, Outline]] = {}
        # Versions mostly hold the same items and files, so all share one copy of each.
        self._copies: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    def of(self, project: Project, labels: Iterable[str]) -> list[Outline]:
        found = []
        with self._lock:
            for label in labels:
                stamp, kept = self._stamp(label), self._by_label.get(label)
                with suppress_and_log(DamagedError):
                    if kept is None or kept[0] != stamp:
                        kept = self._by_label[label] = stamp, self._read(project, label)
                    found.append(kept[1])
        return found

    def _stamp(self, label: str) -> object:
        """Changes whenever a record does. If that cannot be told, it equals nothing."""
        with suppress_and_log(OSError):
            statuses = [os.stat(os.path.join(self._folder, label, name)) for name in _RECORDS]
            return [(each.st_ino, each.st_size, each.st_mtime_ns, each.st_ctime_ns) for each in statuses]
        return object()

    def _read(self, project: Project, label: str) -> Outline:
        savepoint = project.get(label)
        return Outline(
            version=label,
            lists={field: self._shared(getattr(savepoint.state, field)) for field in LIST_FIELDS},
            unconfirmed=self._shared(savepoint.unconfirmed),
            retired=savepoint.retired,
            reworded=savepoint.reworded,
            files=self._shared(map(_bare, savepoint.files)),
        )

    def _shared(self, values: Iterable[T]) -> tuple[T, ...]:
        return tuple(self._copies.setdefault(value, value) for value in values)


def _bare(entry: FileEntry) -> FileEntry:
    """Without the version that it was carried from, which would make each version's entry differ."""
    return FileEntry(entry.name, status=entry.status, size_bytes=entry.size_bytes, sha256=entry.sha256)


_kept_for = functools.lru_cache(_PROJECTS_KEPT)(_KeptOutlines)
