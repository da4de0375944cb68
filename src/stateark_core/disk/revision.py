"""Changing several files of an existing version at once.

The new files are staged and committed by one rename, to `.revision-<version>`. From then on
readers look there first, while the files move into place one by one. If the writer dies,
the next one finishes the moves.
"""

import contextlib
import os
from collections.abc import Iterable

from stateark_core.disk.files import walk_files
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.staging import Staging
from stateark_core.disk.versions import REVISION_PREFIX, revision_folder
from stateark_core.model import codec
from stateark_core.model.file_names import is_contained
from stateark_core.model.versions import is_label

_REMOVALS = ".removals.json"


def commit_revision(
    folder: ProjectFolder, label: str, staging: Staging, removals: Iterable[str] = ()
) -> None:
    """Lay the staged files over a version and delete `removals` from it, all or nothing."""
    if removed := sorted(removals):
        staging.write(_REMOVALS, codec.encode(removed))
    staging.publish(revision_folder(folder.version_path(label)))
    # The change is durable now. If the moves fail, the next writer tries them again.
    with contextlib.suppress(OSError):
        _finish(folder, label)


def unfinished_revisions(names: Iterable[str]) -> list[str]:
    labels = (name.removeprefix(REVISION_PREFIX) for name in names if name.startswith(REVISION_PREFIX))
    return list(filter(is_label, labels))


def finish_revisions(folder: ProjectFolder, names: Iterable[str]) -> None:
    for label in unfinished_revisions(names):
        _finish(folder, label)


def _finish(folder: ProjectFolder, label: str) -> None:
    disk, version = folder.disk, folder.version_path(label)
    revision = revision_folder(version)
    if removals := disk.read(f"{revision}/{_REMOVALS}"):
        with contextlib.suppress(codec.MalformedError):
            for relative in filter(is_contained, codec.structure(codec.parse(removals), tuple[str, ...])):
                disk.remove(f"{version}/{relative}")
                disk.remove_empty_folders(version, relative.rpartition("/")[0])
        disk.remove(f"{revision}/{_REMOVALS}")
        disk.sync_folder(revision)
    changed_folders = set()
    for relative in list(walk_files(revision)):
        target = f"{version}/{relative}"
        if os.path.isdir(target) and not disk.names_in(target):
            disk.remove(target)
        disk.make_folders(os.path.dirname(target))
        disk.retrying(os.replace, f"{revision}/{relative}", target)
        changed_folders.add(os.path.dirname(target))
    for changed in changed_folders:
        disk.sync_folder(changed)
    disk.remove(revision)
    disk.sync_folder(folder.path)
