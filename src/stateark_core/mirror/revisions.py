"""Changing a version that is already here: for another machine's attach, or for its purge."""

import functools
from collections.abc import Mapping
from typing import IO

from attrs import evolve

from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.staging import Staging
from stateark_core.errors import DamagedError
from stateark_core.exchange.adopt import Fetch, VersionContent, open_bundle, stage, without_purged
from stateark_core.exchange.bundles import Packed, pack
from stateark_core.mirror.aside import Aside
from stateark_core.mirror.documents import Record, revision_of
from stateark_core.mirror.status import PENDING, SYNCED
from stateark_core.model import records
from stateark_core.model.artifacts import Blob, FileEntry, artifact_path, blob_of
from stateark_core.model.file_names import NameSpace
from stateark_core.model.marks import Marks
from stateark_core.model.records import JOURNAL, KEPT, RECORDS
from stateark_core.model.savepoint import Savepoint, Snapshot, lineage_of, options_of, tending_of
from stateark_core.write.writer import Writer

# What a purge can change and an attach cannot.
_STATEMENTS = (
    "title",
    "project_description",
    "source_platform",
    "state",
    "retired",
    "failed_retirements",
    "reworded",
    "unconfirmed",
    "git",
    "journal",
)


def local_revision(folder: ProjectFolder, index: VersionIndex, label: str) -> str:
    """A damaged version has none, and is reported when it is compared or sent."""
    try:
        packed = pack(folder, index, label, index.versions)
    except DamagedError:
        return ""
    return revision_of(VersionContent.of(packed.savepoint, packed.bundle))


def erase(writer: Writer, label: str, marks: Marks, aside: Aside | None, clean: set[str | None]) -> bool:
    """Take another machine's purge out of a version. True if it held any of it."""
    packed = pack(writer.folder, writer.index, label, writer.index.versions)
    ours, fetch = VersionContent.of(packed.savepoint, packed.bundle), functools.partial(_fetch_own, packed)
    cleaned = without_purged(writer, ours, fetch, marks, [label], clean)
    if cleaned == ours:
        return False
    if aside:
        _set_aside(aside, writer.folder, ours, cleaned, reworded=True)
    _lay_over(writer, ours, cleaned, fetch, writer.records_of(cleaned.savepoint))
    return True


def take_revision(writer: Writer, label: str, record: Record, fetch: Fetch, marks: Marks, aside: Aside) -> bool:
    """Combine the mirror's revision with the local one, losing neither's files. True if that changed it."""
    packed = pack(writer.folder, writer.index, label, writer.index.versions)
    ours = VersionContent.of(packed.savepoint, packed.bundle)
    original, written = open_bundle(record.bundle, fetch, writer.context.settings)
    theirs = without_purged(writer, VersionContent.of(original, record.bundle), fetch, marks, [label])
    joined = _joined(ours, theirs)
    if revision_of(joined) == revision_of(ours):
        return False
    status = SYNCED if revision_of(joined) == record.revision else PENDING
    savepoint = evolve(joined.savepoint, cloud_sync=status, cloud_sync_error=None)
    _set_aside(aside, writer.folder, ours, joined, reworded=_loses_words(ours.savepoint, savepoint))
    _lay_over(
        writer,
        ours,
        VersionContent(savepoint, joined.kept),
        lambda blob: _fetch_own(packed, blob) if blob.sha256 in packed.openers else fetch(blob),
        written if savepoint == original else writer.records_of(savepoint),
    )
    return True


def _fetch_own(packed: Packed, blob: Blob) -> IO[bytes]:
    return packed.openers[blob.sha256]()


def _loses_words(old: Savepoint, new: Savepoint) -> bool:
    notes = {entry.name: entry.note for entry in new.files}
    return any(getattr(old, name) != getattr(new, name) for name in _STATEMENTS) or any(
        entry.note and entry.note != notes.get(entry.name) for entry in old.files
    )


def _set_aside(
    aside: Aside, folder: ProjectFolder, old: VersionContent, new: VersionContent, *, reworded: bool
) -> None:
    """All that the new revision would discard. An ordinary attach discards nothing."""
    label, before, after = old.savepoint.version, _paths(old), _paths(new)
    touched = [f"{label}/{path}" for path in before | after if before.get(path) != after.get(path)]
    if aside.keep_files(folder, touched, staying=set(after.values())) or reworded:
        aside.keep_records(folder, [f"{label}/{name}" for name in RECORDS])


def _joined(ours: VersionContent, theirs: VersionContent) -> VersionContent:
    """The same on both machines, and unchanged by joining either side again. It keeps our place in history."""
    older, newer = sorted([ours, theirs], key=lambda side: (side.savepoint.revised_at or "", revision_of(side)))
    # Under one path, the shorter copy is the one that a purge has been through.
    both = sorted([*older.kept.items(), *newer.kept.items()], key=lambda item: (-item[1].size, item[1].sha256))
    kept, files = dict(both), dict(Snapshot.of(newer.savepoint).files)
    names = NameSpace(files)
    for entry in older.savepoint.files:
        rival = files.get(entry.name)
        if rival and rival.sha256 == entry.sha256:
            continue
        wins = _outlives(entry, older, rival, newer) if rival else names.claim(entry.name) == entry.name
        loser = rival if wins else entry
        if wins:
            files[entry.name] = entry
        if loser and loser.sha256 and not _keeps(kept, loser):
            kept[f"{KEPT}/{loser.sha256[:8]}/{loser.name}"] = blob_of(loser)
    source = newer.savepoint
    from_older = {entry.name for entry in set(files.values()).difference(source.files)}
    attachments = [*lineage_of(older.savepoint).attachments, *lineage_of(source).attachments]
    savepoint = evolve(
        ours.savepoint,
        **{name: getattr(source, name) for name in _STATEMENTS},
        revised_at=source.revised_at,
        tending=tending_of(source),
        options=options_of(source),
        lineage=evolve(lineage_of(ours.savepoint), attachments=tuple(dict.fromkeys(attachments))),
        files=tuple(files.values()),
        warnings=(
            *(finding for finding in source.warnings if finding.artifact not in from_older),
            *(finding for finding in older.savepoint.warnings if finding.artifact in from_older),
        ),
    )
    return VersionContent(records.sealed(savepoint), kept)


def _outlives(entry: FileEntry, side: VersionContent, rival: FileEntry, rival_side: VersionContent) -> bool:
    """Whether the older revision's file stays: the newer has no bytes, or those that this one replaced."""
    replaced_it = _keeps(side.kept, rival) and not _keeps(rival_side.kept, entry)
    return not entry.pending and (rival.pending or replaced_it)


def _keeps(kept: Mapping[str, Blob], entry: FileEntry) -> bool:
    return any(blob.sha256 == entry.sha256 and path.endswith(f"/{entry.name}") for path, blob in kept.items())


def _lay_over(
    writer: Writer, old: VersionContent, new: VersionContent, fetch: Fetch, written: Mapping[str, bytes]
) -> None:
    label, before, after = old.savepoint.version, _paths(old), _paths(new)
    changed = VersionContent(
        evolve(
            new.savepoint, files=tuple(e for e in new.savepoint.files if before.get(artifact_path(e.name)) != e.sha256)
        ),
        {path: blob for path, blob in new.kept.items() if before.get(path) != blob.sha256},
    )
    removals = [*(before.keys() - after.keys()), *({JOURNAL} - written.keys())]
    with Staging(writer.folder) as staging:
        stage(writer, staging, changed, fetch, writer.index.versions[label].parent_versions)
        writer.replace_files(staging, label, written, removals)
    writer.update_row(new.savepoint)
    if options_of(new.savepoint) != options_of(old.savepoint):
        writer.reindex()


def _paths(lock_folder: VersionContent) -> dict[str, str]:
    files = {artifact_path(entry.name): entry.sha256 for entry in lock_folder.savepoint.files if entry.sha256}
    return files | {path: blob.sha256 for path, blob in lock_folder.kept.items()}
