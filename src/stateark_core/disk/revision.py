"""Changing several files of an existing version at once.

The new files are staged and committed by one rename, to `.revision-<version>`. From then on
readers look there first, while the files move into place one by one. If the writer dies,
the next one finishes the moves.
"""

import contextlib
import os
from collections.abc import Iterable

from stateark_core.disk import fs
from stateark_core.disk.files import stored_path, walk_files
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.staging import Staging
from stateark_core.disk.versions import REVISION_PREFIX, revision_folder
from stateark_core.logs import suppress_and_log
from stateark_core.model import codec
from stateark_core.model.file_names import is_contained
from stateark_core.model.text import time_for_a_name
from stateark_core.model.versions import is_label

_REMOVALS = ".removals.json"


def commit_revision(folder: ProjectFolder, label: str, staging: Staging, removals: Iterable[str] = ()) -> None:
    """Lay the staged files over a version and delete `removals` from it, all or nothing."""
    if fs.lexists(revision_folder(folder.version_path(label))):
        finish_revision(folder, label)
    if removed := sorted(removals):
        staging.write(_REMOVALS, codec.encode(removed))
    staging.publish(revision_folder(folder.version_path(label)))
    # The change is durable now. If the moves fail, the next writer tries them again.
    with suppress_and_log(OSError):
        finish_revision(folder, label)


def unfinished_revisions(names: Iterable[str]) -> list[str]:
    labels = (name.removeprefix(REVISION_PREFIX) for name in names if name.startswith(REVISION_PREFIX))
    return list(filter(is_label, labels))


def finish_revisions(folder: ProjectFolder, names: Iterable[str]) -> None:
    """One that a held file keeps from finishing stops no other write, since readers look in it first."""
    for label in unfinished_revisions(names):
        with suppress_and_log(OSError):
            finish_revision(folder, label)


def finish_revision(folder: ProjectFolder, label: str) -> None:
    disk, version = folder.disk, folder.version_path(label)
    revision = revision_folder(version)
    if not fs.isdir(version):
        folder.set_aside(os.path.basename(revision), time_for_a_name())
        return
    if removals := disk.read(f"{revision}/{_REMOVALS}"):
        with contextlib.suppress(codec.MalformedError):
            for relative in filter(is_contained, codec.structure(codec.parse(removals), tuple[str, ...])):
                _clear_the_way(folder, label, relative)
                disk.remove(stored_path(version, relative))
                disk.remove_empty_folders(version, relative.rpartition("/")[0])
        disk.remove(f"{revision}/{_REMOVALS}")
        disk.sync_folder(revision)
    changed_folders = set()
    for relative in list(walk_files(revision)):
        target = f"{version}/{relative}"
        _clear_the_way(folder, label, relative)
        if (old := stored_path(version, relative)) != target:
            disk.remove(old)
        disk.make_folders(os.path.dirname(target))
        disk.swap_in(f"{revision}/{relative}", target)
        changed_folders.add(os.path.dirname(target))
    for changed in changed_folders:
        disk.sync_folder(changed)
    disk.remove(revision)
    disk.sync_folder(folder.path)


def _clear_the_way(folder: ProjectFolder, label: str, relative: str) -> None:
    """Set aside a stray that would stop this file from ever landing, or a link that would lead it elsewhere."""
    *parents, name = relative.split("/")
    place = label
    for part in parents:
        place += f"/{part}"
        path = f"{folder.path}/{place}"
        if fs.islink(path) or (fs.lexists(path) and not fs.isdir(path)):
            folder.set_aside(place, time_for_a_name())
    if fs.isdir(f"{folder.path}/{place}/{name}"):
        folder.set_aside(f"{place}/{name}", time_for_a_name())
