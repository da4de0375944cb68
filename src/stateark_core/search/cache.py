"""Everything that a project has ever said, each thing once, so that a search need not open every version."""

import contextlib
import json
import os
from collections.abc import Iterator
from typing import Any

from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.model import codec
from stateark_core.model.journal import as_unconfirmed
from stateark_core.model.records import MANIFEST, META, STATE
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.state import TEXT_FIELDS, Item, all_items, text_key
from stateark_core.model.text import fold

SEARCH_CACHE = ".search-cache.json"
_LAYOUT = 1


def statements_of(savepoint: Savepoint) -> Iterator[Item]:
    """The state's items, and each line of its texts."""
    for field in TEXT_FIELDS:
        yield from (Item(field, line.strip()) for line in getattr(savepoint.state, field).split("\n") if line.strip())
    yield from all_items(savepoint.state)


class Corpus:
    """Plain lists and dicts throughout, because loading them is what a search waits for."""

    def __init__(self, folder: ProjectFolder, index: VersionIndex) -> None:
        self._folder = folder
        self._path = f"{folder.path}/{SEARCH_CACHE}"
        self._labels = list(index.versions)
        self._signatures = list(map(self._signature, self._labels))
        # field and text key -> [field, text, reasons, first, last, origin, folded text and reasons]
        self.statements: dict[str, list[Any]] = {}
        # name and hash -> [name, sha256, size, first, last]
        self.files: dict[str, list[Any]] = {}
        covered = self._load()
        self.changed = covered < len(self._labels)
        for label in self._labels[covered:]:
            self._take_in(folder.read(label).savepoint)

    def add(self, item: Item, label: str, origin: str) -> None:
        key = f"{item.field}\n{text_key(item.text)}"
        row = self.statements.setdefault(key, [item.field, item.text, [], label, label, origin, fold(item.text)])
        row[4] = label
        # Another branch may still have an item that was retired; it is retired all the same.
        if origin != "journal" and row[5] != "retired":
            row[5] = origin
        if item.reason and item.reason not in row[2]:
            row[2].append(item.reason)
            row[6] += "\n" + fold(item.reason)

    def write(self) -> None:
        """Call with the lock held. If a version changed meanwhile, what was read may since have been purged."""
        if self._signatures == list(map(self._signature, self._labels)):
            content = json.dumps([_LAYOUT, self._signatures, self.statements, self.files], ensure_ascii=False)
            self._folder.disk.replace(self._path, [content.encode()], durable=False)

    def _signature(self, label: str) -> str:
        try:
            folder = self._folder.version_path(label)
            times = [os.stat(f"{folder}/{name}").st_mtime_ns for name in (STATE, MANIFEST)]
            status = os.stat(f"{folder}/{META}")
        except OSError:
            return label
        return f"{label} {status.st_mtime_ns} {status.st_size} {times}"

    def _load(self) -> int:
        """The number of versions that the cache still speaks for."""
        with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):
            layout, signatures, statements, files = codec.parse(self._folder.disk.read(self._path) or b"")
            shaped = all(_is_shaped(row, (str, str, list, str, str, str, str)) for row in statements.values())
            shaped &= all(_is_shaped(row, (str, str, int, str, str)) for row in files.values())
            if layout == _LAYOUT and shaped and signatures and signatures == self._signatures[: len(signatures)]:
                self.statements, self.files = statements, files
                return len(signatures)
        return 0

    def _take_in(self, savepoint: Savepoint) -> None:
        label = savepoint.version
        for retired in savepoint.retired:
            self.add(
                Item(retired.field, retired.item, retired.reason and f"retired in {label}: {retired.reason}"),
                label,
                "retired",
            )
        for note in savepoint.journal:
            self.add(as_unconfirmed(note), label, "journal")
        for doubt in savepoint.unconfirmed:
            self.add(doubt, label, "journal" if doubt.origin == "journal" else "state")
        for item in statements_of(savepoint):
            self.add(item, label, "state")
        if savepoint.title:
            self.add(Item("title", savepoint.title), label, "state")
        for entry in savepoint.files:
            row = [entry.name, entry.sha256 or "", entry.size_bytes or 0, label, label]
            self.files.setdefault(f"{entry.name}\n{entry.sha256}", row)[4] = label


def _is_shaped(row: Any, types: tuple[type, ...]) -> bool:
    return tuple(map(type, row)) == types
