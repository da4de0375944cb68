"""Pulling one project: its purges first, then its versions, then its notes and its name."""

import contextlib
import functools
import tempfile
from collections.abc import Iterator, Sequence

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.purge_marks import note_as_done
from stateark_core.errors import DamagedError, InvalidInputError
from stateark_core.exchange.adopt import adopt, open_bundle, reconcile
from stateark_core.mirror.aside import Aside
from stateark_core.mirror.documents import Record
from stateark_core.mirror.incoming import Downloads, IncomingVersion, parents_first
from stateark_core.mirror.ledger import Ledger
from stateark_core.mirror.purges import remember_purges, settle_former_names, take_in_purges
from stateark_core.mirror.remote import Remote, in_parallel
from stateark_core.mirror.report import Report
from stateark_core.mirror.revisions import local_revision, take_revision
from stateark_core.mirror.status import meta_of
from stateark_core.mirror.survey import MirroredProject
from stateark_core.model.artifacts import Blob, artifact_path
from stateark_core.model.journal import JournalEntry
from stateark_core.model.marks import Marks
from stateark_core.model.project_names import name_key
from stateark_core.model.purged import Eraser
from stateark_core.model.records import state_object
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import count, listing, one_line, quote
from stateark_core.model.versions import numbers
from stateark_core.upkeep.rename import rename
from stateark_core.write.locking import lock_folder, lock_new_project
from stateark_core.write.writer import Writer

_WAYS_OUT = (
    "To mend the mirror, delete any damaged object there and push from a machine that has the project. "
    "If none has, `stateark sync pull --salvage` takes what is left."
)


class ProjectPull:
    def __init__(
        self,
        context: Context,
        remote: Remote,
        project: MirroredProject,
        folder: ProjectFolder | None,
        report: Report,
        *,
        salvage: bool,
    ) -> None:
        self._context = context
        self._remote = remote
        self._project = project
        self._folder = folder
        self._report = report
        self._salvage = salvage
        self._name = folder.index().name if folder else project.newest.name
        self._marks = Marks.of(marks for info in project.infos for marks in info.purged)
        # For a version that is here under another id, or was left out: the ids that stand in for it.
        self._stand_ins: dict[str, tuple[str, ...]] = {}
        self._renumbered: list[str] = []
        # Revisions that this store includes. The ledger spares the next pull working them out.
        self._confirmed: list[str] = []
        self._aside = Aside()
        # Only a key proves that a purge is the owner's.
        self._aside_for_purges = None if remote.cipher.encryption else self._aside

    def run(self, legacy: Sequence[IncomingVersion]) -> None:
        try:
            self._pull(legacy)
        finally:
            self._report.notices += self._aside.notice(self._name)

    def _pull(self, legacy: Sequence[IncomingVersion]) -> None:
        problems = len(self._report.problems)
        if self._folder:
            with self._locked() as writer:
                self._follow_purges(writer)
        versions = parents_first([*self._unseen(), *legacy])
        for done, incoming in enumerate(versions):
            self._progress = functools.partial(self._report.progress, done, len(versions))
            self._progress(f"{self._name} {incoming.bundle.version}")
            try:
                self._take(incoming)
            except DamagedError as error:
                self._problem(f"{incoming.bundle.version:.40} was not pulled: {error}")
                if self._salvage:
                    self._stand_ins[incoming.bundle.id] = self._parents_here(incoming)
        if len(self._report.problems) > problems and not self._salvage:
            self._report.notices.append(_WAYS_OUT)
        if self._folder:
            with self._locked() as writer:
                self._merge(writer)
                self._take_notes(writer)
            self._follow_rename(writer.folder)

    @property
    def _index(self) -> VersionIndex:
        return self._folder.index() if self._folder else VersionIndex(name=self._name, slug="")

    def _problem(self, text: str) -> None:
        self._report.problems.append(one_line(f"{self._name}: {text}"))

    @contextlib.contextmanager
    def _locked(self, slug: str = "") -> Iterator[Writer]:
        """`slug` is the folder's name, should the project be new here."""
        context, info, folder = self._context, self._project.newest, self._folder
        with lock_folder(context, folder) if folder else lock_new_project(context, self._name, slug) as writer:
            if not folder:
                writer.index = evolve(writer.index, description=info.description)
            notes = writer.notes
            yield writer
            if not folder:
                self._folder = writer.folder
                self._remember(writer, Ledger().with_name(info.name, max(info.renames, 0)))
                note_as_done(writer.folder, self._marks.digests)
            change = writer.change("pull")
            has_changed = change.saved or change.revised or writer.journal.pending()[1] != notes
        if has_changed:
            context.announce(change)

    def _remember(self, writer: Writer, ledger: Ledger) -> None:
        ledger = evolve(ledger, project_ids=tuple(sorted(self._project.ids.union(ledger.project_ids))))
        remember_purges(writer, ledger if ledger.named else ledger.for_project(writer.index), self._marks)

    def _follow_purges(self, writer: Writer) -> None:
        _, notice = take_in_purges(writer, self._marks, self._aside_for_purges)
        self._report.notices += filter(None, [notice])
        ledger = Ledger.read(writer.folder)
        self._marks = ledger.marks(writer.folder)
        self._remember(writer, ledger)

    def _unseen(self) -> list[IncomingVersion]:
        remote, index = self._remote, self._index
        labels = {remote.cipher.name(info.id): label for label, info in index.versions.items()}
        seen = set(map(remote.cipher.name, Ledger.read(self._folder).revisions if self._folder else ()))
        keys = []
        for name, version_keys in self._project.records.items():
            unknown = [key for key in version_keys if name not in labels or key.rpartition("/")[2] not in seen]
            if unknown and name in labels:
                own = local_revision(self._require_folder(), index, labels[name])
                same = remote.among(unknown, [own])
                self._confirmed += [own] if same else []
                unknown = [key for key in unknown if key not in same]
            keys += unknown
        found = list(filter(None, in_parallel(self._record, keys)))
        replaced = {revision for record in found for revision in record.replaces}
        return [IncomingVersion.of(remote, record) for record in found if record.revision not in replaced]

    def _record(self, key: str) -> Record | None:
        try:
            return self._remote.get(key, Record)
        except DamagedError as error:
            self._problem(str(error))
            return None

    def _parents_here(self, incoming: IncomingVersion) -> tuple[str, ...]:
        index = self._index
        parents = [x for parent in incoming.bundle.parents for x in self._stand_ins.get(parent, (parent,))]
        if incoming.is_legacy:
            # Such a history is a single line, of which a push may have taken over any part.
            before = [label for label in index.versions if numbers(label) < numbers(incoming.bundle.version)]
            parents = parents or [index.versions[label].id for label in before[-1:]]
        if all(parent in index.labels_by_id for parent in parents):
            return tuple(parents)
        if not self._salvage:
            raise DamagedError("it builds on a version that is missing or damaged in the mirror.")
        known = tuple(parent for parent in parents if parent in index.labels_by_id)
        return known or ((index.versions[index.latest].id,) if index.versions else ())

    def _take(self, incoming: IncomingVersion) -> None:
        def arrived(path: str, blob: Blob) -> None:
            self._report.sizes.append(blob.size)
            self._progress(path)

        with tempfile.TemporaryDirectory(prefix="stateark-pull-") as scratch:
            downloads = Downloads(incoming, scratch, arrived)
            savepoint, _ = open_bundle(incoming.bundle, downloads.fetch_for(incoming.record), self._context.settings)
            marks = self._marks.beyond(incoming.record.applied_purges)
            label = self._index.labels_by_id.get(savepoint.id)
            if label and (incoming.is_legacy or not meta_of(self._require_folder(), label).sync_to_cloud):
                return
            if not label and (twin := self._twin(savepoint, marks)):
                self._stand_ins[savepoint.id] = (twin,)
                return
            parents = (savepoint.id,) if label else self._parents_here(incoming)
            downloads.gather(self._needed(incoming, parents, marks))
            for error in downloads.lost.values():
                if label or not self._salvage:
                    raise error
                self._problem(f"{savepoint.version} was pulled without {error}")
            record = (incoming.without(savepoint, downloads.lost) if downloads.lost else incoming).record
            record = evolve(record, bundle=evolve(record.bundle, parents=parents))
            is_renamed = name_key(savepoint.project_name) != name_key(self._name)
            with self._locked("" if is_renamed else savepoint.project_slug) as writer:
                self._keep_misquoted_notes(writer, savepoint, marks)
                self._commit(writer, record, downloads, marks)

    def _keep_misquoted_notes(self, writer: Writer, savepoint: Savepoint, marks: Marks) -> None:
        """A pending note goes once a version has its id, whatever that version says under the id."""
        eraser = Eraser(purged=marks)
        quoted = {note.id: eraser.in_note(note) for note in savepoint.journal}
        self._aside.keep_notes(writer.folder, [x for x in writer.notes if quoted.get(x.id, x) != x])

    def _require_folder(self) -> ProjectFolder:
        return self._folder or self._context.catalog.require(self._name)

    def _commit(self, writer: Writer, record: Record, downloads: Downloads, marks: Marks) -> None:
        fetch, label = downloads.fetch_for(record), writer.index.labels_by_id.get(record.bundle.id)
        # A revision must not undo a purge here. A new version may have been saved after it, so that stays as it is.
        in_revision = marks if record.heeds_encodings else evolve(marks, outside_utf8=self._marks)
        if label is None:
            savepoint = adopt(writer, record.bundle, fetch, purged=marks)
            self._report.add(self._name, savepoint.version, savepoint.cloud_sync)
            if savepoint.version != record.bundle.version:
                self._renumbered.append(f"{record.bundle.version} is {savepoint.version}")
        elif take_revision(writer, label, record, fetch, in_revision, self._aside):
            self._report.add(self._name, label, meta_of(writer.folder, label).cloud_sync)
        if (label or record.revised) and not downloads.lost:
            self._confirmed.append(record.revision)

    def _needed(self, incoming: IncomingVersion, parents: Sequence[str], marks: Marks) -> list[Blob]:
        """All but what the first parent has here, and what was purged."""
        labels = (self._index.labels_by_id[parent] for parent in parents[:1])
        files = (entry for label in labels for entry in self._require_folder().read(label).savepoint.files)
        held = {artifact_path(entry.name): entry.sha256 for entry in files}
        return [
            blob
            for path, blob in incoming.record.contents.items()
            if held.get(path) != blob.sha256 and not marks.has_file(path.partition("/")[2], blob.sha256)
        ]

    def _twin(self, savepoint: Savepoint, marks: Marks) -> str | None:
        """The TypeScript StateArk gave no ids, so its store and its mirror name one version differently."""
        if savepoint.parents or savepoint.version not in self._index.versions:
            return None
        own = self._require_folder().read(savepoint.version).savepoint
        theirs = Eraser(purged=marks).in_json(state_object(savepoint.state))
        is_legacy = not own.parents and None in (own.fingerprint, savepoint.fingerprint)
        return own.id if is_legacy and Eraser().in_json(state_object(own.state)) == theirs else None

    def _merge(self, writer: Writer) -> None:
        self._report.conflicts += reconcile(writer)
        if self._renumbered:
            self._report.notices.append(f"In {quote(self._name)}, the mirror's {listing(self._renumbered, 5)} here.")
        if merges := [savepoint.version for savepoint in writer.published]:
            self._report.notices.append(f"Both sides' work on {quote(self._name)} is merged in {listing(merges)}.")

    def _take_notes(self, writer: Writer) -> None:
        folder = writer.folder
        notes: dict[str, JournalEntry] = {}
        ledger = Ledger.read(folder)
        infos = [info for info in self._project.infos if info.digest not in ledger.infos]
        for info in infos:
            eraser = Eraser(purged=self._marks.beyond(Marks.of(info.purged).digests))
            notes |= {note.id: eraser.in_note(note) for note in info.notes}
        if new := writer.new_among(notes.values()):
            writer.journal.append(new)
            self._report.notices.append(f"{quote(self._name)} has {count(len(new), 'new pending note')}.")
        # Word that another machine trashed the project is that machine's to take back.
        included = {info.digest for info in infos if not info.trashed or self._project.trashed}
        evolve(ledger.having(*self._confirmed), infos=tuple(sorted({*ledger.infos, *included}))).write(folder)

    def _follow_rename(self, folder: ProjectFolder) -> None:
        info, index = self._project.newest, folder.index()
        is_current = (info.renames, info.name) >= (Ledger.read(folder).for_project(index).renames, index.name)
        if is_current and info.name != index.name:
            try:
                rename(self._context, index.name, info.name)
            except InvalidInputError as error:
                is_current = False
                self._report.notices.append(
                    f"{quote(index.name)} was renamed on another machine, but not here. {error}"
                )
            else:
                self._report.notices.append(f"{quote(index.name)} is now called {quote(info.name)}.")
                self._name, folder = info.name, self._context.catalog.require(info.name)
        with lock_folder(self._context, folder) as writer:
            theirs = info.former_names if is_current else ()
            settle_former_names(writer, theirs, self._marks, self._aside_for_purges)
            if is_current:
                Ledger.read(folder).with_name(info.name, info.renames).write(folder)
