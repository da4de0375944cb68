"""Getting a version back out: as ordinary files, or as one Markdown document."""

import os
from collections.abc import Iterator
from pathlib import Path

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.contents import find_verified, read_verified
from stateark_core.disk.files import chunks
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import DamagedError, InvalidInputError
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.results import Export
from stateark_core.model.text import as_text, listing
from stateark_core.read.head import Head
from stateark_core.read.lookup import open_version
from stateark_core.read.origins import Dates
from stateark_core.read.resume import resume
from stateark_core.render.handoff import handoff_text, way_back
from stateark_core.render.savepoint import heading, resume_sections, saved_line


def export_files(context: Context, folder: ProjectFolder, destination: Path, version: str, *, force: bool) -> Export:
    head = open_version(folder, folder.index(), version)
    base = outside_the_store(context, destination)
    to_write, unchanged, differing = [], [], []
    skipped = [notice.message for notice in head.notices]
    for entry in head.savepoint.files:
        target = Path(fs.realpath(base / entry.name))
        if reason := _reason_to_skip(context, entry, target, base):
            skipped.append(f"{entry.name} ({reason})")
        elif (measured := folder.disk.measure(str(target))) == (entry.sha256, entry.size_bytes):
            unchanged.append(entry.name)
        else:
            differing += [entry.name] if measured else []
            to_write.append((entry, target))
    if differing and not force:
        raise InvalidInputError(
            f"Nothing was written: {listing(differing)} in {base} would be overwritten with different content. "
            "Choose an empty folder, or force the export."
        )
    written = []
    for entry, target in to_write:
        try:
            source = find_verified(folder, entry, head.look_in).path
        except DamagedError:
            skipped.append(f"{entry.name} (damaged, with no good copy)")
            continue
        folder.disk.make_folders(str(target.parent))
        with folder.disk.open(source) as stream:
            folder.disk.replace(str(target), chunks(stream), keep_mode=True)
        written.append(entry.name)
    folder.disk.make_folders(str(base))
    return Export(path=base, written=tuple(written), unchanged=tuple(unchanged), skipped=tuple(skipped))


def outside_the_store(context: Context, destination: Path) -> Path:
    if "\0" in str(destination):
        raise InvalidInputError("A path cannot hold a NUL character.")
    real = Path(fs.realpath(os.path.expanduser(destination)))
    if _in_git(real) or _in_projects(context, real):
        raise InvalidInputError(f"{real} is inside .git or the store's projects. Choose another place.")
    return real


def _in_git(path: Path) -> bool:
    return any(part.lower().rstrip(". ") in (".git", "git~1") for part in path.parts)


def _in_projects(context: Context, path: Path) -> bool:
    return path.is_relative_to(fs.realpath(context.catalog.path))


def _reason_to_skip(context: Context, entry: FileEntry, target: Path, base: Path) -> str | None:
    if entry.pending:
        return "pending"
    if not target.is_relative_to(base):
        return "a link there leads out of the folder"
    if _in_git(target) or _in_projects(context, target):
        return "inside .git or the store"
    if fs.isdir(target) or any(fs.isfile(parent) for parent in target.parents):
        return "a file or folder of the same name is in the way"
    return None


def handoff(context: Context, folder: ProjectFolder, version: str) -> str:
    resumed = resume(context, folder, version=version, max_bytes=context.settings.reply_max_bytes)
    savepoint = resumed.savepoint
    header = f"{heading(savepoint, folder.index().name)}{saved_line(savepoint)}\n"
    sections = resume_sections(
        savepoint, resumed.warnings, resumed.journal, {}, Dates(folder, folder.index(), savepoint).age
    )
    return handoff_text(header, sections, _texts(folder, Head(savepoint))) + way_back(
        resumed.project, savepoint.version
    )


def _texts(folder: ProjectFolder, head: Head) -> Iterator[tuple[FileEntry, str | None]]:
    for entry in head.savepoint.files:
        if not entry.pending:
            try:
                yield entry, as_text(read_verified(folder, entry, head.look_in)[0], entry.encoding)
            except DamagedError:
                yield entry, None
