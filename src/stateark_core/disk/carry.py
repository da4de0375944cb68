"""Putting files into a new version, by the two-copy rule.

A file that the parent has too is cloned where the filesystem can. Otherwise it is hard-linked
to a grandparent's copy when that is not the parent's inode, and copied when it is. Unchanged
content then takes twice its size however long the history, and one copy can repair the other.
"""

import contextlib
import functools
import os
import stat
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto

from stateark_core.disk import fs
from stateark_core.disk.contents import Incoming, Opener, stored_copies
from stateark_core.disk.files import stored_path
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.staging import Staging
from stateark_core.disk.stamps import is_untouched, stamp
from stateark_core.model.artifacts import FileEntry, artifact_path

# A version's label and its files by name.
VersionFiles = tuple[str, Mapping[str, FileEntry]]


class Placed(Enum):
    INTACT = auto()
    FROM_GOOD_COPY = auto()  # The parent's copy is damaged.
    NOWHERE = auto()


class Carrier:
    """`look_in` names the versions to try first for content that neither the parent nor the call has."""

    def __init__(
        self,
        folder: ProjectFolder,
        staging: Staging,
        incoming: Incoming,
        *,
        parent: VersionFiles | None,
        grandparents: Callable[[], Sequence[VersionFiles]],
        look_in: Sequence[str],
        may_hard_link: bool,
    ) -> None:
        self._folder = folder
        self._staging = staging
        self._incoming = incoming
        self._parent = parent
        self._grandparents = functools.cache(grandparents)
        self._look_in = look_in
        self._may_hard_link = may_hard_link
        self._may_clone = True
        self._staged: dict[str, str] = {}

    def place(self, entry: FileEntry) -> Placed:
        relative = artifact_path(entry.name)
        if self._parent is None or not _holds(self._parent[1], entry):
            return Placed.INTACT if self._bring_in(entry) or self._copy_stored(entry) else Placed.NOWHERE
        source = stored_path(self._folder.version_path(self._parent[0]), relative)
        status = self._status_if_intact(source, entry)
        if status and self._may_clone:
            self._may_clone = self._staging.clone(relative, source, entry)
            if self._may_clone:
                return Placed.INTACT
        if self._may_hard_link and self._link_grandparent(relative, entry, status):
            return Placed.INTACT if status else Placed.FROM_GOOD_COPY
        if status and self._copy(entry, functools.partial(self._folder.disk.open, source)):
            return Placed.INTACT
        return Placed.FROM_GOOD_COPY if self._bring_in(entry) or self._copy_stored(entry) else Placed.NOWHERE

    def _link_grandparent(self, relative: str, entry: FileEntry, parent_status: os.stat_result | None) -> bool:
        for label, files in self._grandparents():
            if not _holds(files, entry):
                continue
            source = stored_path(self._folder.version_path(label), relative)
            status = self._status_if_intact(source, entry)
            if status and not (parent_status and os.path.samestat(status, parent_status)):
                linked = self._staging.hard_link(relative, source, status)
                if linked and status.st_nlink == 1:
                    self._staging.needs_sync(relative)
                return linked
        return False

    def _status_if_intact(self, path: str, entry: FileEntry) -> os.stat_result | None:
        try:
            status = fs.lstat(path)
            if is_untouched(status, entry):
                return status
            if not stat.S_ISREG(status.st_mode) or status.st_size != entry.size_bytes:
                return None
            if self._folder.disk.measure(path) != (entry.sha256, entry.size_bytes):
                return None
        except OSError:
            return None
        stamp(path, entry.sha256, status.st_mtime_ns)
        return status

    def _bring_in(self, entry: FileEntry) -> bool:
        relative, sha256, incoming = artifact_path(entry.name), entry.sha256 or "", self._incoming
        if sha256 in incoming.in_memory:
            self._staging.write(relative, incoming.in_memory[sha256], sha256)
        elif sha256 in incoming.spooled:
            self._staging.take(relative, incoming.spooled.pop(sha256), sha256)
            self._staged[sha256] = f"{self._staging.path}/{relative}"
        elif sha256 in self._staged:
            return self._copy(entry, functools.partial(self._folder.disk.open, self._staged[sha256]))
        else:
            return False
        return True

    def _copy_stored(self, entry: FileEntry) -> bool:
        promised = self._incoming.promised.get(entry.sha256 or "")
        if promised:
            with promised() as stream:
                if self._staging.copy(artifact_path(entry.name), stream, entry.sha256, entry.size_bytes):
                    self._staged[entry.sha256 or ""] = f"{self._staging.path}/{artifact_path(entry.name)}"
                    return True
        return any(
            self._copy(entry, functools.partial(self._folder.disk.open, copy.path))
            for copy in stored_copies(self._folder, entry, self._look_in)
        )

    def _copy(self, entry: FileEntry, opener: Opener) -> bool:
        with contextlib.ExitStack() as stack:
            try:
                stream = stack.enter_context(opener())
            except FileNotFoundError:
                return False
            return self._staging.copy(artifact_path(entry.name), stream, entry.sha256, entry.size_bytes)


def _holds(files: Mapping[str, FileEntry], entry: FileEntry) -> bool:
    held = files.get(entry.name)
    return held is not None and held.sha256 == entry.sha256
