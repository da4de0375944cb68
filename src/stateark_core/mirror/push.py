"""Sending versions: first their contents, then their records, parents before children."""

import contextlib
import functools
import io
import itertools
from collections.abc import Iterable, Sequence

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.contents import Opener
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import (
    BusyError,
    DamagedError,
    InvalidInputError,
    MirrorError,
    MirrorUnavailableError,
    NotFoundError,
    StateArkError,
)
from stateark_core.exchange.adopt import VersionContent
from stateark_core.exchange.bundles import Packed, pack
from stateark_core.logs import suppress_and_log
from stateark_core.mirror.address import not_configured
from stateark_core.mirror.announce import Announcement, announce_moved_projects
from stateark_core.mirror.documents import CONTENTS, Record, revision_of
from stateark_core.mirror.ledger import Ledger
from stateark_core.mirror.purges import follow_purges_before_push
from stateark_core.mirror.remote import Remote, in_parallel, opened
from stateark_core.mirror.report import Report
from stateark_core.mirror.revisions import local_revision
from stateark_core.mirror.status import FAILED, PENDING, SYNCED, meta_of, set_status, with_status
from stateark_core.mirror.tidy import remove_replaced
from stateark_core.model.artifacts import Blob, artifact_path
from stateark_core.model.mirror import SyncResult
from stateark_core.model.records import META, RECORDS, STATE_PAGE
from stateark_core.model.results import Progress
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import as_text, one_line, quote
from stateark_core.write.locking import lock_folder


def push(
    context: Context,
    folder: ProjectFolder | None,
    labels: Sequence[str] | None,
    progress: Progress,
    *,
    after_save: bool = False,
) -> SyncResult:
    """With `labels` empty, only the project's info goes; with None, all that the mirror lacks.

    `after_save` trusts that the mirror still has the files of a parent that it has unchanged.
    """
    for label in labels if folder and labels else ():
        _require_shared(_folders(context, folder)[0], label)
    report = Report(progress)
    try:
        with opened(context, create=True) as remote:
            push_projects(context, remote, folder, labels, report, trusting=after_save)
    except MirrorError as error:
        for each in _folders(context, folder) if context.is_mirrored() else ():
            wanted = each.index().versions if labels is None else labels
            _mark_failed(context, each, [x for x in wanted if meta_of(each, x).cloud_sync != SYNCED], str(error))
        raise
    return report.result("Pushed", "The mirror has everything.")


def push_projects(
    context: Context,
    remote: Remote,
    folder: ProjectFolder | None,
    labels: Sequence[str] | None,
    report: Report,
    *,
    trusting: bool = False,
) -> None:
    present = set(remote.keys(CONTENTS)) if labels is None else None
    # A new project may have the former name of another, so the mirror hears of that one first.
    if folder is None or not Ledger.read(folder).project_ids:
        announce_moved_projects(context, remote)
    for each in _folders(context, folder):
        try:
            _ProjectPush(context, remote, each, report, present).run(labels, trusting=trusting)
        except (BusyError, DamagedError, NotFoundError) as error:
            report.problems.append(f"{each.slug} was not pushed whole: {error}")


def _folders(context: Context, folder: ProjectFolder | None) -> list[ProjectFolder]:
    return [folder] if folder else [each for each in context.catalog.all_folders() if each.index().versions]


def mark_pending(context: Context, folder: ProjectFolder, label: str) -> Savepoint:
    """Before a version is pushed again."""
    _require_shared(folder, label)
    if not context.is_mirrored():
        raise MirrorError(not_configured(context))
    with lock_folder(context, folder):
        set_status(folder, label, PENDING)
        return folder.load(label)


def _require_shared(folder: ProjectFolder, label: str) -> None:
    if not meta_of(folder, label).sync_to_cloud:
        raise InvalidInputError(f"{label} was saved as local only, so it stays on this machine.")


def _mark_failed(context: Context, folder: ProjectFolder, labels: Sequence[str], reason: str) -> None:
    if not fs.isdir(folder.path):  # Taking the lock would recreate a store that was deleted meanwhile.
        return
    with suppress_and_log(StateArkError, OSError), lock_folder(context, folder):
        for label in labels:
            if meta_of(folder, label).sync_to_cloud:
                set_status(folder, label, FAILED, reason)


class _ProjectPush:
    def __init__(
        self, context: Context, remote: Remote, folder: ProjectFolder, report: Report, present: set[str] | None
    ) -> None:
        self._context = context
        self._remote = remote
        self._folder = folder
        self._report = report
        # With a full listing, nothing needs to be asked for singly.
        self._listed = present is not None
        self._present = set() if present is None else present
        self._records: dict[str, list[str]] = {}
        self._replaced: dict[str, Record] = {}
        # The versions that the mirror has, among those that were looked at.
        self._mirrored: set[str] = set()
        self._refused: dict[str, MirrorError] = {}

    def run(self, labels: Sequence[str] | None, *, trusting: bool) -> None:
        if not any(meta_of(self._folder, x).sync_to_cloud for x in labels or self._folder.index().versions):
            return
        erased = follow_purges_before_push(self._context, self._remote, self._folder, self._report)
        announcement = Announcement.of(self._context, self._folder)
        self._index, self._ledger = announcement.index, announcement.ledger
        self._applied_purges, self._description = announcement.marks.digests, announcement.info.description
        announcement.publish(self._remote)
        for project_id in self._ledger.project_ids if self._listed else ():
            for project_keys in self._remote.keys_by_project(self._remote.project_key(project_id)).values():
                for name, keys in project_keys.records.items():
                    self._records.setdefault(name, []).extend(keys)
        wanted = (
            list(self._index.versions) if labels is None else self._with_unsent_ancestors([*labels, *erased], trusting)
        )
        wanted = [label for label in wanted if meta_of(self._folder, label).sync_to_cloud]
        for done, label in enumerate(wanted):
            self._progress = functools.partial(self._report.progress, done, len(wanted))
            self._progress(f"{self._index.name} {label}")
            self._try(label)
        remove_replaced(self._remote, self._replaced, self._applied_purges)
        # An earlier announcement is the mirror's only copy of the notes that an unsent version took in.
        newest_first = (meta_of(self._folder, label) for label in reversed(self._index.versions))
        unsent = itertools.takewhile(lambda meta: meta.cloud_sync != SYNCED, newest_first)
        if not any(meta.sync_to_cloud and self._folder.read(meta.version).savepoint.journal for meta in unsent):
            announcement.withdraw_earlier(self._context, self._remote)

    def _with_unsent_ancestors(self, labels: Sequence[str], trusting: bool) -> list[str]:
        wanted, waiting = set(labels), list(labels)
        while waiting:
            for parent in set(self._index.versions[waiting.pop()].parent_versions) - wanted - self._mirrored:
                savepoint = self._folder.read(parent).savepoint
                if savepoint.cloud_sync == SYNCED and self._record_keys(parent):
                    self._mirrored.add(parent)
                    if trusting and self._is_unchanged_there(parent):
                        hashes = filter(None, (entry.sha256 for entry in savepoint.files))
                        self._present.update(map(self._remote.content_key, hashes))
                else:
                    wanted.add(parent)
                    waiting.append(parent)
        return [label for label in self._index.versions if label in wanted]

    def _is_unchanged_there(self, label: str) -> bool:
        """Another revision may come from a purge, which deletes contents that this machine's still names."""
        keys = self._record_keys(label)
        return self._remote.among(keys, [local_revision(self._folder, self._index, label)]) == keys

    def _record_keys(self, label: str) -> list[str]:
        savepoint_id = self._index.versions[label].id
        name = self._remote.cipher.name(savepoint_id)
        if not self._listed and name not in self._records:
            prefixes = (self._remote.version_key(each, savepoint_id) for each in self._ledger.project_ids)
            self._records[name] = [key for prefix in prefixes for key in self._remote.keys(prefix)]
        return self._records.get(name, [])

    def _try(self, label: str) -> None:
        try:
            self._send(label)
        except MirrorUnavailableError:
            raise
        except (MirrorError, DamagedError) as error:
            self._report.problems.append(f"{one_line(self._index.name)} {label} was not pushed: {error}")
            _mark_failed(self._context, self._folder, [label], str(error))
            if self._record_keys(label):
                self._mirrored.add(label)

    def _send(self, label: str) -> None:
        packed = pack(self._folder, self._index, label, self._mirrored)
        record, openers = self._record_of(packed)
        self._upload(record.contents, openers)
        keys = self._record_keys(label)
        own_keys = self._remote.among(keys, [record.revision])
        replaced = self._included(packed, [key for key in keys if key not in own_keys])
        if not own_keys:
            record = evolve(record, replaces=tuple(sorted({each.revision for each in replaced.values()})))
            if record.revised:
                with lock_folder(self._context, self._folder):
                    Ledger.read(self._folder).having(record.revision).write(self._folder)
            self._show(packed, record)
            self._remote.put(self._remote.record_key(record), record)
            self._report.add(self._index.name, label, SYNCED)
        self._mirrored.add(label)
        self._replaced |= replaced
        if packed.savepoint.cloud_sync != SYNCED:
            with lock_folder(self._context, self._folder):
                # An attach may have come since, and then the version is rightly pending.
                if meta_of(self._folder, label).revised_at == packed.savepoint.revised_at:
                    set_status(self._folder, label, SYNCED)

    def _record_of(self, packed: Packed) -> tuple[Record, dict[str, Opener]]:
        """It holds meta.json as it will be once the push is done, so that a pull gives the same bytes."""
        files, openers, texts = dict(packed.bundle.files), dict(packed.openers), {}
        for name in filter(files.__contains__, RECORDS):
            with openers[files[name].sha256]() as stream:
                data = with_status(stream.read(), SYNCED) if name == META else stream.read()
            files[name] = Blob.of(data)
            openers[files[name].sha256] = functools.partial(io.BytesIO, data)
            if (text := as_text(data)) is not None:
                texts[name] = text
        record = Record(
            project_id=self._ledger.project_ids[0],
            revision=revision_of(VersionContent.of(packed.savepoint, packed.bundle)),
            revised=packed.savepoint.revised_at is not None,
            applied_purges=self._applied_purges,
            heeds_encodings=True,
            bundle=evolve(packed.bundle, files=files),
            texts=texts,
        )
        return record, openers

    def _upload(self, contents: dict[str, Blob], openers: dict[str, Opener]) -> None:
        def upload(path: str) -> None:
            blob, key = contents[path], self._remote.content_key(contents[path].sha256)
            if key in self._refused:
                raise self._refused[key]
            if self._listed or not self._remote.exists(key):
                self._progress(path)
                try:
                    self._remote.upload(blob.sha256, openers[blob.sha256])
                except MirrorError as error:
                    # Every later version that carries the file would be refused in the same way.
                    self._refused[key] = type(error)(f"{quote(path)}: {error}")
                    raise self._refused[key] from None
                self._report.sizes.append(blob.size)
            self._present.add(key)

        paths = {self._remote.content_key(blob.sha256): path for path, blob in contents.items()}
        in_parallel(upload, [path for key, path in paths.items() if key not in self._present])

    def _included(self, packed: Packed, keys: Iterable[str]) -> dict[str, Record]:
        """The other revisions that the local one includes. Another machine's is left for a pull."""
        included = {}
        # A salvaged version must not displace the record that still names its lost files.
        lacking = {artifact_path(entry.name) for entry in packed.savepoint.pending_files}
        for key in keys:
            with contextlib.suppress(DamagedError):
                record = self._remote.get(key, Record)
                if record is None or not lacking.isdisjoint(record.contents):
                    continue
                if not record.revised or record.revision in self._ledger.revisions:
                    included[key] = record
        return included

    def _show(self, packed: Packed, record: Record) -> None:
        if self._remote.cipher.encryption:
            return
        savepoint = evolve(
            packed.savepoint,
            project_name=self._index.name,
            project_description=packed.savepoint.project_description or self._description,
        )
        keys = {entry.name: self._remote.content_key(entry.sha256) for entry in savepoint.files if entry.sha256}
        page = ""
        # A page with a NUL in it is not among the record's texts.
        if blob := packed.bundle.files.get(STATE_PAGE):
            with packed.openers[blob.sha256]() as stream:
                page = stream.read().decode(errors="replace")
        self._remote.call(lambda backend: backend.show(savepoint, record.project_id, page, keys))
