"""Telling from sizes and times, without reading a file, whether a project has changed."""

import time
from collections.abc import Iterable

from attrs import frozen

from stateark_core.disk import fs
from stateark_core.disk.folder import NAMES_FILE, PURGED_FILE, ProjectFolder
from stateark_core.disk.index import INDEX_FILE
from stateark_core.disk.revision import unfinished_revisions
from stateark_core.disk.stamps import clock_tick
from stateark_core.disk.strays import conflicted_journals
from stateark_core.model.records import JOURNAL, MANIFEST, META, STATE
from stateark_core.model.versions import is_label, numbers

# A file's time and size, or None when it is missing.
FileTime = tuple[int, int] | None


@frozen
class Signature:
    """Changes whenever anything that search reads does."""

    # By label, oldest first.
    versions: dict[str, str]
    # The name, the description and the waiting notes.
    rest: str
    purges: str
    # Versions that are half-way through an attach, purge or repair.
    in_revision: list[str]


def signature_of(folder: ProjectFolder) -> Signature:
    names = folder.disk.names_in(folder.path)
    labels = sorted(filter(is_label, names), key=numbers)
    journals = [JOURNAL, *conflicted_journals(sorted(set(names).difference(labels)))]
    return Signature(
        {label: times_text(f"{folder.path}/{label}", (META, STATE, MANIFEST)) for label in labels},
        times_text(folder.path, (INDEX_FILE, NAMES_FILE, *journals)),
        times_text(folder.path, (PURGED_FILE,)),
        unfinished_revisions(names),
    )


def times_text(base: str, names: Iterable[str]) -> str:
    text = ""
    for name in names:
        try:
            status = fs.stat(f"{base}/{name}")
            text += f"{status.st_mtime_ns} {status.st_size},"
        except OSError:
            text += ","
    return text


def file_time(path: str) -> FileTime:
    try:
        status = fs.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@frozen
class Glance:
    """The few times that every writer changes. While they stand, the `Signature` need not be taken again."""

    paths: tuple[str, ...]
    times: list[FileTime]

    def still_holds(self) -> bool:
        return list(map(file_time, self.paths)) == self.times


def glance_at(folder: ProjectFolder) -> Glance | None:
    """None when the project changed so lately that a further change might not show."""
    now, names = time.time_ns(), folder.disk.names_in(folder.path)
    newest = max(filter(is_label, names), key=numbers, default="")
    watched = [INDEX_FILE, JOURNAL, f"{newest}/{STATE}", f"{newest}/{MANIFEST}"]
    paths = (folder.path, *(f"{folder.path}/{name}" for name in watched))
    times = list(map(file_time, paths))
    moments = [each[0] for each in times if each]
    if any(abs(now - moment) < clock_tick(moment) for moment in moments):
        return None
    return Glance(paths, times)
