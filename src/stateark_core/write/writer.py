"""A locked project, and the one way in which a version is published or revised."""

import functools
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk.carry import Carrier, VersionFiles
from stateark_core.disk.contents import Incoming, read_verified
from stateark_core.disk.folder import Names, ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.journal import Journal
from stateark_core.disk.revision import commit_revision, finish_revisions, unfinished_revisions
from stateark_core.disk.staging import Staging
from stateark_core.errors import DamagedError
from stateark_core.logs import suppress_and_log
from stateark_core.model import records
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.change import Change, ChangeKind
from stateark_core.model.encodings import editable_text
from stateark_core.model.journal import JournalEntry
from stateark_core.model.savepoint import Savepoint, Snapshot
from stateark_core.model.text import time_for_a_name, timestamp
from stateark_core.render.savepoint import state_page
from stateark_core.write.plan import Plan, make_plan
from stateark_core.write.request import OtherChats, SaveRequest


class Writer:
    """A locked project."""

    def __init__(self, context: Context, folder: ProjectFolder, name: str) -> None:
        self.context = context
        self.folder = folder
        self.journal = Journal(folder)
        self.incoming = Incoming(folder)
        self.index, self.notes = self.journal.pending()
        if unfinished_revisions(self.index.other_names):
            finish_revisions(folder, self.index.other_names)
            self.reindex()
        if not self.index.versions:
            self.index = VersionIndex(name=name, slug=folder.slug, other_names=self.index.other_names)
        self.published: list[Savepoint] = []
        self.revised: list[str] = []

    def change(self, kind: ChangeKind) -> Change:
        """What was written so far, for `Context.announce`."""
        saved, revised = tuple(self.published), tuple(dict.fromkeys(self.revised))
        return Change(kind=kind, project=self.index.name, path=Path(self.folder.path), saved=saved, revised=revised)

    def read(self, entry: FileEntry, look_in: Sequence[str]) -> bytes:
        data = self.incoming.read(entry.sha256 or "")
        return read_verified(self.folder, entry, look_in)[0] if data is None else data

    def plan(
        self,
        parent: Snapshot,
        request: SaveRequest,
        look_in: Sequence[str],
        *,
        keep_notes: bool,
        notes: Sequence[JournalEntry] | None = None,
        others: OtherChats | None = None,
    ) -> Plan:
        """`make_plan` with this project's notes, files and limits. The bytes that edits make wait for the commit."""
        content_of, limit = functools.partial(self.read, look_in=look_in), self.context.settings.max_artifact_bytes
        plan = make_plan(
            parent,
            request,
            self.notes if notes is None else notes,
            content_of,
            max_file_bytes=limit,
            keep_notes=keep_notes,
            others=others,
        )
        for data in plan.contents:
            self.incoming.add(data)
        return plan

    def read_text(self, entry: FileEntry, look_in: Sequence[str]) -> str | None:
        try:
            return editable_text(self.read(entry, look_in), entry.encoding)
        except DamagedError:
            return None

    def new_among(self, notes: Collection[JournalEntry]) -> list[JournalEntry]:
        """Those that neither wait here nor are in any version."""
        folders = map(self.folder.version_path, self.index.versions if notes else ())
        known = {note.id for journal in [self.notes, *map(self.folder.reader.journal, folders)] for note in journal}
        return [note for note in notes if note.id not in known]

    def carrier(self, staging: Staging, parents: Sequence[str], look_in: Sequence[str] = ()) -> Carrier:
        def holdings(label: str) -> VersionFiles:
            return label, Snapshot.of(self.folder.read(label).savepoint).files

        def grandparents() -> list[VersionFiles]:
            return list(map(holdings, [*self.index.versions[parents[0]].parent_versions, *parents[1:]]))

        return Carrier(
            self.folder,
            staging,
            self.incoming,
            parent=holdings(parents[0]) if parents else None,
            grandparents=grandparents,
            look_in=[*parents, *look_in],
            may_hard_link=self.context.settings.carry == "auto",
        )

    def records_of(self, savepoint: Savepoint) -> dict[str, bytes]:
        page = state_page(savepoint, self.context.settings.reply_max_bytes)
        return records.encode_records(savepoint, page.encode())

    def publish(self, staging: Staging, savepoint: Savepoint, written: Mapping[str, bytes]) -> None:
        """Write the records and rename the version into place. All that follows can be redone."""
        for name, data in written.items():
            staging.write(name, data)
        if not self.index.versions and savepoint.project_name != self.index.name:
            # Otherwise a crash would leave the project under the name that it has in another store.
            self.folder.write_names(Names(self.index.name))
        staging.publish(str(savepoint.path))
        self.published.append(savepoint)
        self.folder.reader.remember(savepoint, dict(written))
        taken = {entry.id for entry in savepoint.journal}
        self.notes = [note for note in self.notes if note.id not in taken]
        with suppress_and_log(OSError):
            self.journal.trim({note.id for note in self.notes})
        options, self.index = self.index.options, self.index.with_version(savepoint)
        self.folder.write_index(self.index)
        if self.index.options != options:
            with suppress_and_log(OSError):
                self.context.catalog.note_changed_options()

    def revise(self, staging: Staging, savepoint: Savepoint, removals: Collection[str] = ()) -> Savepoint:
        """Give an existing version new content: the staged files and these records, all or nothing."""
        status = self.sync_status(savepoint.sync_to_cloud)
        revised = records.sealed(evolve(savepoint, revised_at=timestamp(), cloud_sync=status, cloud_sync_error=None))
        self.replace_files(staging, revised.version, self.records_of(revised), removals)
        return revised

    def replace_files(
        self, staging: Staging, label: str, written: Mapping[str, bytes], removals: Collection[str]
    ) -> None:
        """Lay the staged files and the `written` records over a version, and delete `removals` from it."""
        if records.STATE_PAGE in written and self.folder.page_was_edited(label):
            self.folder.copy_aside(f"{label}/{records.STATE_PAGE}", time_for_a_name())
        for name, data in written.items():
            staging.write(name, data)
        commit_revision(self.folder, label, staging, removals)
        self.revised.append(label)

    def sync_status(self, sync_to_cloud: bool) -> str:
        return "pending" if sync_to_cloud and self.context.is_mirrored() else "disabled"

    def update_row(self, revised: Savepoint) -> None:
        """After a revision of one version, which may have changed what project.json quotes of it."""
        old = self.index.versions[revised.version]
        if (new := evolve(old, title=revised.title, source_platform=revised.source_platform)) != old:
            self.index = evolve(self.index, versions=self.index.versions | {new.version: new}, encoded_versions=b"")
            self.folder.write_index(self.index)

    def reindex(self) -> None:
        """After a revision that may have changed what the index quotes."""
        self.index = self.folder.true_index()
        self.folder.write_index(self.index)
