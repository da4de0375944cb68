"""Reading a version or one of its files."""

import itertools
from pathlib import Path

from attrs import evolve

from stateark_core.disk.contents import read_verified
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.errors import DamagedError, InvalidInputError, NotFoundError
from stateark_core.folders.working_copy import WorkingCopy
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.encodings import looks_like_text, needs_encoding
from stateark_core.model.file_names import FileFinder
from stateark_core.model.results import FileContent
from stateark_core.model.savepoint import Savepoint, Snapshot
from stateark_core.model.strict import require_text
from stateark_core.model.text import as_text, fold, listing, quote
from stateark_core.model.versions import LATEST, is_version, parse_version
from stateark_core.read.drift import disk_notice
from stateark_core.read.head import Head, branch_head, version_head

_VERSIONS_LOOKED_BACK = 50


def resolve_version(index: VersionIndex, version: str) -> str:
    """A version's label. A branch's name stands for its head."""
    version = require_text(version, "version")
    if not is_version(version) and (branch := index.known_branch(version)):
        return index.heads.get(branch) or index.latest
    label = parse_version(version)
    return index.latest if label == LATEST else index.require_version(label)


def open_version(folder: ProjectFolder, index: VersionIndex, version: str) -> Head:
    """`latest` falls back past damage. A version that is asked for by number is that version or an error."""
    label = resolve_version(index, version)
    if not is_version(version) or parse_version(version) == LATEST:
        return branch_head(folder, index, index.versions[label].branch)
    folder.load(label)
    return version_head(folder, index, label)


def read_file(folder: ProjectFolder, name: str, version: str, encoding: str | None, copy: WorkingCopy) -> FileContent:
    head = open_version(folder, index := folder.index(), version)
    while True:
        try:
            content = _read_from(folder, head, name, encoding)
            # An old version is expected to differ from the disk.
            if copy.folders and not set(index.heads.values()).isdisjoint(head.stands_for):
                return evolve(content, disk_notice=disk_notice(copy, head.savepoint, content.entry))
            return content
        except DamagedError:
            # Readers take no lock, so an attach or a purge may have replaced the file just now.
            earlier, head = head, open_version(folder, folder.index(), version)
            if head == earlier:
                raise


def _read_from(folder: ProjectFolder, head: Head, name: str, encoding: str | None) -> FileContent:
    try:
        entry, notices = find_file(head.savepoint, name)
    except NotFoundError as error:
        raise NotFoundError(f"{_holder_hint(folder, name)}{error}") from None
    notices += [notice.message for notice in head.notices]
    label = head.savepoint.version
    if entry.pending:
        return FileContent(entry=entry, version=label, notice=" ".join(notices) or None)
    data, copy = read_verified(folder, entry, head.look_in)
    if copy.version not in head.look_in:
        notices.append(f"{entry.name} is damaged on disk in {label}; this is the good copy from {copy.version}.")
    if encoding and as_text(data, encoding) is None:
        raise InvalidInputError(f"{entry.name} is not {encoding} text. Ask the user what it was saved in.")
    entry = evolve(entry, encoding=encoding) if encoding else entry
    if looks_like_text(entry, data) and not data.isascii() and as_text(data, entry.encoding) is None:
        notices.append(needs_encoding(entry.name))
    return FileContent(entry=entry, version=label, data=data, path=Path(copy.path), notice=" ".join(notices) or None)


def _holder_hint(folder: ProjectFolder, name: str) -> str:
    """A file may have been deleted since, or be on another branch."""
    for label in itertools.islice(reversed(folder.index().versions), _VERSIONS_LOOKED_BACK):
        if FileFinder(Snapshot.of(folder.read(label).savepoint).files).exact(name):
            return f"Ask for version {label}, which has it. "
    return ""


def find_file(savepoint: Savepoint, name: str) -> tuple[FileEntry, list[str]]:
    """The one file that can be meant, and a notice if its name is not the one given."""
    finder = FileFinder(Snapshot.of(savepoint).files)
    if entry := finder.find(name):
        return entry, []
    similar = finder.similar(name)
    if len(similar) == 1:
        return similar[0], [f"{quote(name)} was taken to mean {similar[0].name}."]
    if similar:
        raise NotFoundError(f"{quote(name)} fits several files: {listing(e.name for e in similar)}. Say which one.")
    last_part = fold(name.rpartition("/")[2])
    known = sorted((entry.name for entry in savepoint.files), key=lambda each: last_part not in fold(each))
    raise NotFoundError(f"{savepoint.version} has no file {quote(name)}. Its files: {listing(known, 20) or 'none'}.")
