"""The version to continue from, even when the newest folders are damaged or gone."""

from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from stateark_core.disk import fs
from stateark_core.disk.files import walk_files
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.journal import Journal
from stateark_core.disk.strays import is_conflict_copy, is_litter
from stateark_core.disk.versions import Reading
from stateark_core.model.artifacts import ARTIFACTS, FileEntry, artifact_path, guess_kind, with_content
from stateark_core.model.file_names import FileFinder, safe_name
from stateark_core.model.journal import as_unconfirmed
from stateark_core.model.records import MANIFEST, STATE, STATE_PAGE
from stateark_core.model.savepoint import Finding, Savepoint, Snapshot
from stateark_core.model.state import Item, State, Unconfirmed, all_items, item_key, text_items, text_key
from stateark_core.model.text import count, listing, normalized, scrub
from stateark_core.model.versions import MAIN, numbers

_REPAIR = "`stateark verify --repair` can mend it."


@frozen
class Head:
    """`savepoint` includes what was recovered from `recovered_from`; `notices` say so."""

    savepoint: Savepoint
    notices: tuple[Finding, ...] = ()
    recovered_from: tuple[str, ...] = ()
    # An earlier version from which only some files were recovered.
    files_from: tuple[str, ...] = ()

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot.of(self.savepoint)

    @property
    def look_in(self) -> list[str]:
        """The versions whose folders should hold its files."""
        return [*self.stands_for, *self.files_from]

    @property
    def stands_for(self) -> list[str]:
        return [self.savepoint.version, *self.recovered_from]


def branch_head(folder: ProjectFolder, index: VersionIndex, branch: str = MAIN) -> Head:
    label = index.heads.get(branch) or index.latest
    head = _with_what_typescript_dropped(folder, index, version_head(folder, index, label))
    if gone := [missing for missing in index.missing if numbers(missing) > numbers(label)]:
        message = f"The folder of {listing(gone)} is gone, so this continues from {head.savepoint.version}."
        return evolve(head, notices=(_damage(message), *head.notices))
    return head


def version_head(folder: ProjectFolder, index: VersionIndex, label: str) -> Head:
    """The version, or its nearest readable ancestor plus all that can be recovered from those between."""
    unreadable: list[Reading] = []
    reading = folder.read(label)
    while reading.faults:
        if reading.newer_format:
            reading.whole()
        unreadable.append(reading)
        parents = index.versions[reading.savepoint.version].parent_versions
        if not parents:
            break
        reading = folder.read(parents[0])
    if not (unreadable or reading.altered):
        return Head(reading.savepoint)

    savepoint, notices = reading.savepoint, []
    if reading.altered:
        savepoint = _with_what_edits_removed(folder, index, savepoint)
        notices.append(_damage(f"The records of {savepoint.version} were edited after it was saved. {_REPAIR}"))
    for damaged in reversed(unreadable):
        savepoint = _with_remains_of(folder, savepoint, damaged)
        fallback = f"This falls back to {savepoint.version}, with what could be recovered."
        notices.append(_damage(f"In {damaged.savepoint.version}, {damaged.fault_text}. {fallback} {_REPAIR}"))
    return Head(savepoint, tuple(notices), tuple(damaged.savepoint.version for damaged in unreadable))


def _with_what_typescript_dropped(folder: ProjectFolder, index: VersionIndex, head: Head) -> Head:
    """The TypeScript StateArk, whose versions have no fingerprint, carries no file that lies in a folder."""
    last: Savepoint | None = head.savepoint
    while last and not last.fingerprint:
        last = next(map(folder.meta, index.versions[last.version].parent_versions), None)
    if last is None or last is head.savepoint:
        return head
    finder = FileFinder(head.snapshot.files)
    dropped = [
        each for each in folder.read(last.version).savepoint.files if "/" in each.name and not finder.exact(each.name)
    ]
    if not dropped:
        return head
    message = (
        f"The TypeScript StateArk's {head.savepoint.version} dropped {listing(each.name for each in dropped)}. "
        f"They come back from {last.version}; delete any that you no longer want."
    )
    savepoint, notices = _with(head.savepoint, dropped, ()), (*head.notices, _damage(message))
    return evolve(head, savepoint=savepoint, notices=notices, files_from=(last.version,))


def edited_page_notices(folder: ProjectFolder, label: str) -> Iterator[Finding]:
    if folder.page_was_edited(label):
        yield _damage(
            f"{label}/{STATE_PAGE} was edited by hand, but it is only a copy of the state. The edit stays in that "
            "file; ask the user what it says, and save that."
        )


def project_notices(folder: ProjectFolder, index: VersionIndex, label: str) -> Iterator[Finding]:
    yield from edited_page_notices(folder, label)
    if any(map(is_conflict_copy, folder.disk.names_in(folder.version_path(label)))):
        yield _damage(f"A cloud drive left conflict copies in {label}, which may be another machine's save. {_REPAIR}")
    if copies := list(filter(is_conflict_copy, index.other_names)):
        yield _damage(f"A cloud drive left conflict copies: {listing(copies, 5)}. Their notes are included. {_REPAIR}")
    if fragments := Journal(folder).fragments():
        yield _damage(f"{count(len(fragments), 'line')} of the journal cannot be read, and may be a note. {_REPAIR}")


def files_in_folder(folder: ProjectFolder, label: str, known: Sequence[FileEntry]) -> Iterator[FileEntry]:
    """Manifest rows for the files that lie in a version's folder, with details from `known`."""
    details = {entry.name: entry for entry in known}
    version_path = folder.version_path(label)
    for spelled in walk_files(f"{version_path}/{ARTIFACTS}"):
        path, name = f"{version_path}/{artifact_path(spelled)}", normalized("NFC", spelled)
        if is_litter(name.rpartition("/")[2]) or safe_name(scrub(name)) != name or fs.islink(path):
            continue
        if measured := folder.disk.measure(path):
            yield with_content(details.get(name) or FileEntry(name, guess_kind(name)), *measured)


def _with_remains_of(folder: ProjectFolder, savepoint: Savepoint, damaged: Reading) -> Savepoint:
    remains = damaged.savepoint
    files = files_in_folder(folder, remains.version, savepoint.files) if MANIFEST in damaged.faults else remains.files
    items: list[Item] = list(remains.unconfirmed)
    items += map(as_unconfirmed, remains.journal) if STATE in damaged.faults else _statements(remains.state)
    return _with(savepoint, list(files), items)


def _with_what_edits_removed(folder: ProjectFolder, index: VersionIndex, savepoint: Savepoint) -> Savepoint:
    listed = {entry.name for entry in savepoint.files}
    files = [entry for entry in files_in_folder(folder, savepoint.version, ()) if entry.name not in listed]
    retired = {(item.field, text_key(item.item)) for item in savepoint.retired}
    parents = (folder.read(label).savepoint for label in index.versions[savepoint.version].parent_versions[:1])
    items = [item for parent in parents for item in all_items(parent.state) if item_key(item) not in retired]
    return _with(savepoint, files, items)


def _statements(state: State) -> list[Item]:
    return [*text_items(state), *all_items(state)]


def _with(savepoint: Savepoint, files: Sequence[FileEntry], items: Sequence[Item]) -> Savepoint:
    known = set(map(item_key, [*_statements(savepoint.state), *savepoint.unconfirmed]))
    recovered = {
        item_key(item): Unconfirmed(item.field, item.text, item.reason, "damaged")
        for item in items
        if item_key(item) not in known
    }
    all_files = {entry.name: entry for entry in [*savepoint.files, *files]}
    return evolve(savepoint, files=tuple(all_files.values()), unconfirmed=(*savepoint.unconfirmed, *recovered.values()))


def _damage(message: str) -> Finding:
    return Finding("artifact_damaged", message)
