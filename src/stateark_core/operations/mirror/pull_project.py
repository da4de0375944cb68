"""Pulling one project: its purges first, then its versions, then its notes and its name."""

import contextlib
import functools
import tempfile
from collections.abc import Iterator, Sequence

from attrs import evolve

from stateark_core.disk.contents import Blob
from stateark_core.disk.folder import PURGED_FILE, ProjectFolder
from stateark_core.disk.index import Index
from stateark_core.errors import DamagedError, InvalidInputError
from stateark_core.model import codec
from stateark_core.model.artifacts import artifact_path
from stateark_core.model.journal import JournalEntry
from stateark_core.model.project_names import name_key
from stateark_core.model.purged import Eraser
from stateark_core.model.records import state_object
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import count, listing, one_line, quote
from stateark_core.model.versions import numbers
from stateark_core.operations.adopt import adopt, open_bundle, reconcile
from stateark_core.operations.context import Context
from stateark_core.operations.mirror.arrivals import Arrival, Downloads, parents_first
from stateark_core.operations.mirror.aside import Aside
from stateark_core.operations.mirror.documents import Record
from stateark_core.operations.mirror.ledger import Ledger
from stateark_core.operations.mirror.marks import Marks
from stateark_core.operations.mirror.purges import follow_purges, settle_former_names
from stateark_core.operations.mirror.remote import Remote, in_parallel
from stateark_core.operations.mirror.report import Report
from stateark_core.operations.mirror.revisions import local_revision, take_revision
from stateark_core.operations.mirror.status import meta_of
from stateark_core.operations.mirror.survey import MirroredProject
from stateark_core.operations.rename import rename
from stateark_core.operations.writing import Writer, founding, holding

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
        self._marks = Marks.of(marks for about in project.abouts for marks in about.purged)
        # For a version that is here under another id, or was left out: the ids that stand in for it.
        self._stand_ins: dict[str, tuple[str, ...]] = {}
        self._renumbered: list[str] = []
        self._aside = Aside()
        # Only a key proves that a purge is the owner's.
        self._aside_for_purges = None if remote.cipher.encryption else self._aside

    def run(self, legacy: Sequence[Arrival]) -> None:
        try:
            self._pull(legacy)
        finally:
            if self._aside.is_used:
                self._report.notices.append(
                    f"What this pull removed or rewrote in {quote(self._name)} is in that project's "
                    f"{self._aside.place}/. `stateark purge` on this machine erases it for good."
                )

    def _pull(self, legacy: Sequence[Arrival]) -> None:
        problems = len(self._report.problems)
        if self._folder:
            with self._writing() as writer:
                self._follow_purges(writer)
        arrivals = parents_first([*self._unseen(), *legacy])
        for done, arrival in enumerate(arrivals):
            self._progress = functools.partial(self._report.progress, done, len(arrivals))
            self._progress(f"{self._name} {arrival.bundle.version}")
            try:
                self._take(arrival)
            except DamagedError as error:
                self._problem(f"{arrival.bundle.version:.40} was not pulled: {error}")
                if self._salvage:
                    self._stand_ins[arrival.bundle.id] = self._parents_here(arrival)
        if len(self._report.problems) > problems and not self._salvage:
            self._report.notices.append(_WAYS_OUT)
        if self._folder:
            with self._writing() as writer:
                self._merge(writer)
                self._take_notes(writer)
            self._follow_rename(writer.folder)

    @property
    def _index(self) -> Index:
        return self._folder.index() if self._folder else Index(name=self._name, slug="")

    def _problem(self, text: str) -> None:
        self._report.problems.append(one_line(f"{self._name}: {text}"))

    @contextlib.contextmanager
    def _writing(self, slug: str = "") -> Iterator[Writer]:
        """`slug` is the folder's name, should the project be new here."""
        context, about, folder = self._context, self._project.newest, self._folder
        with holding(context, folder) if folder else founding(context, self._name, slug) as writer:
            writer.pushes_afterwards = False
            if not folder:
                writer.index = evolve(writer.index, description=about.description)
            yield writer
            if not folder:
                self._folder = writer.folder
                self._remember(writer, Ledger().with_name(about.name, max(about.renames, 0)))

    def _remember(self, writer: Writer, ledger: Ledger) -> None:
        folder = writer.folder
        ids = tuple(sorted(self._project.ids.union(ledger.project_ids)))
        foreign = Marks.of([*ledger.purged, *self._marks.beyond(ledger.marks(folder).digests).parts])
        ledger = evolve(ledger, project_ids=ids, purged=foreign.parts)
        (ledger if ledger.named else ledger.for_project(writer.index)).write(folder)
        # Imports heed this file too.
        if foreign.parts and not folder.purged().salt:
            folder.disk.replace(f"{folder.path}/{PURGED_FILE}", [codec.encode(foreign.parts[0])])

    def _follow_purges(self, writer: Writer) -> None:
        folder, ledger = writer.folder, Ledger.read(writer.folder)
        own = ledger.marks(folder)
        new, self._marks = self._marks.beyond(own.digests), Marks.of([*own.parts, *self._marks.parts])
        if new.parts:
            erased = follow_purges(writer, new, self._aside_for_purges)
            self._report.notices.append(
                f"The mirror tells of a purge of {quote(self._name)}, which changed "
                f"{listing(erased) or 'no version'} here. Local-only versions and set-aside/ are not purged."
            )
        self._remember(writer, ledger)

    def _unseen(self) -> list[Arrival]:
        remote, index = self._remote, self._index
        labels = {remote.cipher.name(info.id): label for label, info in index.versions.items()}
        seen = set(map(remote.cipher.name, Ledger.read(self._folder).revisions if self._folder else ()))
        keys = []
        for name, filed in self._project.records.items():
            skipped = {*seen, self._own_revision(index, labels[name])} if name in labels else set()
            keys += [key for key in filed if key.rpartition("/")[2] not in skipped]
        found = list(filter(None, in_parallel(self._record, keys)))
        replaced = {revision for record in found for revision in record.replaces}
        return [Arrival.of(remote, record) for record in found if record.revision not in replaced]

    def _own_revision(self, index: Index, label: str) -> str:
        """As the mirror names it."""
        return self._remote.cipher.name(local_revision(self._require_folder(), index, label))

    def _record(self, key: str) -> Record | None:
        try:
            return self._remote.get(key, Record)
        except DamagedError as error:
            self._problem(str(error))
            return None

    def _parents_here(self, arrival: Arrival) -> tuple[str, ...]:
        index = self._index
        parents = [x for parent in arrival.bundle.parents for x in self._stand_ins.get(parent, (parent,))]
        if arrival.is_legacy:
            # Such a history is a single line, of which a push may have taken over any part.
            before = [label for label in index.versions if numbers(label) < numbers(arrival.bundle.version)]
            parents = parents or [index.versions[label].id for label in before[-1:]]
        if all(parent in index.labels_by_id for parent in parents):
            return tuple(parents)
        if not self._salvage:
            raise DamagedError("it builds on a version that is missing or damaged in the mirror.")
        known = tuple(parent for parent in parents if parent in index.labels_by_id)
        return known or ((index.versions[index.latest].id,) if index.versions else ())

    def _take(self, arrival: Arrival) -> None:
        def arrived(path: str, blob: Blob) -> None:
            self._report.sizes.append(blob.size)
            self._progress(path)

        with tempfile.TemporaryDirectory(prefix="stateark-pull-") as scratch:
            downloads = Downloads(arrival, scratch, arrived)
            savepoint, _ = open_bundle(arrival.bundle, downloads.fetch_for(arrival.record), self._context.settings)
            marks = self._marks.beyond(arrival.record.heeds)
            label = self._index.labels_by_id.get(savepoint.id)
            if label and (arrival.is_legacy or not meta_of(self._require_folder(), label).sync_to_cloud):
                return
            if not label and (twin := self._twin(savepoint, marks)):
                self._stand_ins[savepoint.id] = (twin,)
                return
            parents = (savepoint.id,) if label else self._parents_here(arrival)
            downloads.gather(self._needed(arrival, parents, marks))
            for error in downloads.lost.values():
                if label or not self._salvage:
                    raise error
                self._problem(f"{savepoint.version} was pulled without {error}")
            record = (arrival.without(savepoint, downloads.lost) if downloads.lost else arrival).record
            record = evolve(record, bundle=evolve(record.bundle, parents=parents))
            is_renamed = name_key(savepoint.project_name) != name_key(self._name)
            with self._writing("" if is_renamed else savepoint.project_slug) as writer:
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
        if label is None:
            savepoint = adopt(writer, record.bundle, fetch, purged=marks)
            self._report.add(self._name, savepoint.version, savepoint.cloud_sync)
            if savepoint.version != record.bundle.version:
                self._renumbered.append(f"{record.bundle.version} is {savepoint.version}")
        elif take_revision(writer, label, record, fetch, marks, self._aside):
            self._report.add(self._name, label, meta_of(writer.folder, label).cloud_sync)
        if (label or record.revised) and not downloads.lost:
            Ledger.read(writer.folder).having(record.revision).write(writer.folder)

    def _needed(self, arrival: Arrival, parents: Sequence[str], marks: Marks) -> list[Blob]:
        """All but what the first parent has here, and what was purged."""
        labels = (self._index.labels_by_id[parent] for parent in parents[:1])
        files = (entry for label in labels for entry in self._require_folder().read(label).savepoint.files)
        held = {artifact_path(entry.name): entry.sha256 for entry in files}
        return [
            blob
            for path, blob in arrival.record.contents.items()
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
        abouts = [about for about in self._project.abouts if about.digest not in ledger.abouts]
        for about in abouts:
            eraser = Eraser(purged=self._marks.beyond(Marks.of(about.purged).digests))
            notes |= {note.id: eraser.in_note(note) for note in about.notes}
        if new := writer.new_among(notes.values()):
            writer.journal.append(new)
            self._report.notices.append(f"{quote(self._name)} has {count(len(new), 'new pending note')}.")
        # Word that another machine trashed the project is that machine's to take back.
        included = {about.digest for about in abouts if not about.trashed or self._project.trashed}
        evolve(ledger, abouts=tuple(sorted({*ledger.abouts, *included}))).write(folder)

    def _follow_rename(self, folder: ProjectFolder) -> None:
        about, index = self._project.newest, folder.index()
        is_current = (about.renames, about.name) >= (Ledger.read(folder).for_project(index).renames, index.name)
        if is_current and about.name != index.name:
            try:
                rename(self._context, index.name, about.name)
            except InvalidInputError as error:
                is_current = False
                self._report.notices.append(
                    f"{quote(index.name)} was renamed on another machine, but not here. {error}"
                )
            else:
                self._report.notices.append(f"{quote(index.name)} is now called {quote(about.name)}.")
                self._name, folder = about.name, self._context.catalog.require(about.name)
        with holding(self._context, folder) as writer:
            theirs = about.former_names if is_current else ()
            settle_former_names(writer, theirs, self._marks, self._aside_for_purges)
            if is_current:
                Ledger.read(folder).with_name(about.name, about.renames).write(folder)
