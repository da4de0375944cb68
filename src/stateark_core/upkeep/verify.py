"""Checking every hash, fingerprint, manifest and index, and repairing on request."""

import itertools
from collections.abc import Iterator, Sequence

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.files import stored_path, walk_files
from stateark_core.disk.folder import PURGED_FILE, PURGING_PREFIX, ProjectFolder
from stateark_core.disk.index import INDEX_FILE, StoredIndex, VersionIndex
from stateark_core.disk.journal import Journal
from stateark_core.disk.revision import finish_revisions, unfinished_revisions
from stateark_core.disk.staging import leftovers
from stateark_core.disk.strays import copied_label, is_conflict_copy, is_copied_version, is_litter
from stateark_core.errors import DamagedError, StateArkError
from stateark_core.logs import suppress_and_log
from stateark_core.model.artifacts import ARTIFACTS, FileEntry, artifact_path
from stateark_core.model.file_names import plain_name
from stateark_core.model.project_names import name_key
from stateark_core.model.records import JOURNAL, STATE_PAGE
from stateark_core.model.results import Problem, Progress, Verification
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import count, listing, time_for_a_name
from stateark_core.model.versions import numbers
from stateark_core.upkeep.chat_faults import chat_faults
from stateark_core.upkeep.in_git import left_out_by_git, why_missing
from stateark_core.upkeep.remnants import remnants
from stateark_core.upkeep.repair import AdoptCopy, Fault, Repair
from stateark_core.upkeep.sharing import share_copies
from stateark_core.upkeep.untangle import ids_in
from stateark_core.write.locking import lock_folder

_CONFLICT_COPY = "A cloud drive made this copy when two machines wrote at once."


def verify(
    context: Context, folders: Sequence[ProjectFolder], adopt_copy: AdoptCopy | None, progress: Progress
) -> Verification:
    """Given `adopt_copy`, it repairs too."""
    indexes = [(folder, index) for folder in folders if (index := folder.index()).versions]
    total = sum(len(index.versions) for _, index in indexes)
    tally = _Tally(total, progress)
    problems = [*_links_problem(context, adopt_copy is not None), *_twin_projects([index for _, index in indexes])]
    freed = 0
    for folder, _ in indexes:
        faults = list(_Inspection(context, folder, tally).faults())
        if faults:
            # A writer may have been at work. Under the lock, what is still wrong is really wrong.
            problems += (found := _look_again(context, folder, faults, adopt_copy))
        problems += _remnant_problem(context, folder)
        if adopt_copy and context.settings.carry == "auto" and (not faults or all(each.repaired for each in found)):
            with suppress_and_log(StateArkError, OSError), lock_folder(context, folder) as writer:
                freed += share_copies(writer)
    return Verification(
        projects=len(indexes), versions=total, files=tally.files, problems=tuple(problems), freed_bytes=freed
    )


def _look_again(
    context: Context, folder: ProjectFolder, seen: Sequence[Fault], adopt_copy: AdoptCopy | None
) -> list[Problem]:
    def inspect() -> list[Fault]:
        return list(_Inspection(context, folder, _Tally(0, lambda *_: None)).faults())

    if adopt_copy is None:
        with suppress_and_log(StateArkError, OSError), context.locks.hold(folder.slug):
            finish_revisions(folder, folder.index().other_names)
            seen = inspect()
        return [_problem(folder, fault) for fault in seen]
    problems: dict[tuple[str, str], Problem] = {}
    with lock_folder(context, folder) as writer:
        mender = Repair(writer, adopt_copy)
        # Mending a manifest can bring its files into question, so this goes on until nothing is new.
        faults = [fault for fault in seen if fault.code == "abandoned_staging"] + inspect()
        while new := [fault for fault in faults if (fault.code, fault.place) not in problems]:
            for fault, outcome in mender.mend(new):
                problems[fault.code, fault.place] = _problem(folder, fault, outcome)
            faults = inspect()
        change = writer.change("repair")
    context.announce(change)
    remaining = {(fault.code, fault.place) for fault in faults}
    return [evolve(problem, repaired=key not in remaining) for key, problem in problems.items()]


def _problem(folder: ProjectFolder, fault: Fault, outcome: str = "") -> Problem:
    return Problem(
        code=fault.code, place=f"projects/{folder.slug}/{fault.place}", message=f"{fault.message} {outcome}".strip()
    )


class _Tally:
    def __init__(self, total: int, progress: Progress) -> None:
        self._total = total
        self._progress = progress
        self._done = 0
        self.files = 0

    def start(self, name: str) -> None:
        self._progress(self._done, self._total, name)
        self._done += 1


class _Inspection:
    def __init__(self, context: Context, folder: ProjectFolder, tally: _Tally) -> None:
        self._context = context
        self._folder = folder
        self._tally = tally
        # Linked copies are one file, so each is hashed once.
        self._measured: dict[tuple[int, int], tuple[str, int] | None] = {}

    def faults(self) -> Iterator[Fault]:
        index = self._folder.true_index()
        for label in index.versions:
            self._tally.start(f"{index.name} {label}")
            yield from self._version_faults(label, index)
        yield from self._project_faults(index)

    def _version_faults(self, label: str, index: VersionIndex) -> Iterator[Fault]:
        folder, reading = self._folder, self._folder.read(label)
        path = folder.version_path(label)
        copies = sorted(filter(is_conflict_copy, folder.disk.names_in(path)))
        if not fs.isdir(path):
            yield Fault("stray_file", label, "It has a version's name, but is not a folder.")
        elif copies and len(ids_in(folder, label)) > 1:
            yield Fault(
                "conflict_copy", label, "A cloud drive poured two machines' savepoints into this folder.", label
            )
            return
        elif reading.faults:
            yield Fault("unreadable_record", label, f"{reading.fault_text}.", label)
        elif reading.altered:
            yield Fault("fingerprint_mismatch", label, "Its records were edited after it was saved.", label)
        if reading.faults or reading.altered or label in unfinished_revisions(index.other_names):
            return
        if folder.page_was_edited(label):
            yield Fault("edited_page", f"{label}/{STATE_PAGE}", "It was edited by hand, which changes no state.", label)
        yield from self._file_faults(reading.savepoint)
        yield from (Fault("conflict_copy", f"{label}/{name}", _CONFLICT_COPY) for name in copies)

    def _file_faults(self, savepoint: Savepoint) -> Iterator[Fault]:
        label, path = savepoint.version, self._folder.version_path(savepoint.version)
        for entry in savepoint.files:
            if not entry.pending and (flaw := self._flaw(stored_path(path, artifact_path(entry.name)), entry)):
                yield Fault("damaged_file", f"{label}/{entry.relative_path}", flaw, label, entry)
        stored = {entry.name for entry in savepoint.files if not entry.pending}
        others = [name for name in walk_files(f"{path}/{ARTIFACTS}") if name not in stored]
        listed = set(map(plain_name, stored if others else ()))
        for name in others:
            if plain_name(name) not in listed and not is_litter(name.rpartition("/")[2]):
                yield Fault(
                    "stray_file",
                    f"{label}/{artifact_path(name)}",
                    "It is not in the manifest: a conflict copy, or added by hand.",
                )

    def _flaw(self, path: str, entry: FileEntry) -> str | None:
        self._tally.files += 1
        try:
            status = fs.stat(path)
        except OSError:
            return why_missing(self._folder, path)
        key = (status.st_dev, status.st_ino)
        if key not in self._measured or not status.st_ino:
            self._measured[key] = self._folder.disk.measure(path)
        return None if self._measured[key] == (entry.sha256, entry.size_bytes) else "It does not match its SHA-256."

    def _project_faults(self, index: VersionIndex) -> Iterator[Fault]:
        folder = self._folder
        # Parents first, for those that are versions to take in.
        for name in sorted(filter(is_conflict_copy, index.other_names), key=_copied_number):
            yield Fault("conflict_copy", name, _CONFLICT_COPY)
        yield from self._unfinished_work(index)
        if ignored := left_out_by_git(folder):
            message = f"git leaves out {listing(ignored)}, so a clone would lack them. Add them with `git add --force`."
            yield Fault("ignored_by_git", ignored[0], message)
        for name in leftovers(folder, index.other_names, self._context.settings.lock_stale_ms):
            yield Fault("abandoned_staging", name, "An interrupted save left it behind.")
        if fs.isdir(f"{folder.path}/{JOURNAL}"):
            yield Fault("stray_file", JOURNAL, "It is a folder, so no note can be written.")
        if fragments := Journal(folder).fragments():
            yield Fault("broken_journal", JOURNAL, f"{count(len(fragments), 'line')} cannot be read.")
        yield from itertools.starmap(Fault, chat_faults(folder))
        try:
            folder.purged()
        except DamagedError:
            yield Fault("unreadable_file", PURGED_FILE, "It cannot be read, so purged content could be pulled back.")
        for label in index.missing:
            yield Fault("missing_version", label, "Its folder is gone.")
        if not _agrees(StoredIndex.decode(folder.disk.read(f"{folder.path}/{INDEX_FILE}")), index):
            yield Fault("stale_index", INDEX_FILE, "It does not agree with the version folders.")

    def _unfinished_work(self, index: VersionIndex) -> Iterator[Fault]:
        for label in unfinished_revisions(index.other_names):
            message = "A change to it cannot be finished. Close any program that has one of its files open."
            yield Fault("unfinished_revision", label, message)
        for name in (name for name in index.other_names if name.startswith(PURGING_PREFIX)):
            places = (
                (self._folder.disk.read(f"{self._folder.path}/{name}") or b"").decode(errors="replace").splitlines()
            )
            where = f"is still in {listing(places, 5)}" if places else "may still be there"
            yield Fault("unfinished_purge", name, f"A purge did not finish, and its content {where}. Purge it again.")


def _copied_number(name: str) -> tuple[int, int]:
    return numbers(copied_label(name)) if is_copied_version(name) else (0, 0)


def _agrees(stored: StoredIndex, index: VersionIndex) -> bool:
    # Rows from the TypeScript StateArk have no id, and say less.
    rows = [info for info in stored.versions if info.id and info.version in index.versions]
    same_rows = all(info == index.versions[info.version] or not index.versions[info.version].id for info in rows)
    return not index.stale and same_rows and stored.latest_version == index.latest


def _links_problem(context: Context, repair: bool) -> Iterator[Problem]:
    try:
        context.links.all()
    except DamagedError:
        message = "It cannot be read."
        if repair:
            context.disk.move(f"{context.root}/links.json", f"{context.root}/links.{time_for_a_name()}.broken")
            message += " It was set aside; link your folders again."
        yield Problem(code="unreadable_file", place="links.json", message=message, repaired=repair)


def _remnant_problem(context: Context, folder: ProjectFolder) -> Iterator[Problem]:
    if places := remnants(context, folder):
        message = f"A text that was purged is in {listing(places, 5)}. If it should not be, purge it again."
        yield _problem(folder, Fault("unfinished_purge", places[0], message))


def _twin_projects(indexes: Sequence[VersionIndex]) -> Iterator[Problem]:
    first: dict[str, VersionIndex] = {}
    for index in indexes:
        if (original := first.setdefault(name_key(index.name), index)) is not index:
            message = (
                f"It has the same name as projects/{original.slug}, so it is probably a cloud drive's copy. "
                f'Tell them apart with `stateark rename "{index.slug}" NEW-NAME`.'
            )
            yield Problem(code="conflict_copy", place=f"projects/{index.slug}", message=message)
