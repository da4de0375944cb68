"""Holding a project for writing, and the one way in which a version is published."""

import contextlib
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from attrs import evolve

from stateark_core.disk.carry import Carrier, Holdings
from stateark_core.disk.contents import Incoming, read_verified
from stateark_core.disk.folder import NAMES_FILE, Names, ProjectFolder
from stateark_core.disk.index import Index
from stateark_core.disk.journal import Journal
from stateark_core.disk.revision import commit_revision, finish_revisions, unfinished_revisions
from stateark_core.disk.staging import Staging, leftovers
from stateark_core.errors import BusyError, DamagedError, NotFoundError
from stateark_core.model import records
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.journal import JournalEntry
from stateark_core.model.project_names import slugs_for
from stateark_core.model.savepoint import Finding, Savepoint, Snapshot
from stateark_core.model.text import as_text, timestamp
from stateark_core.operations.context import Context
from stateark_core.render.savepoint import state_page

CREATION_LOCK = ".create"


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
            self.index = Index(name=name, slug=folder.slug, other_names=self.index.other_names)
        self.published: list[Savepoint] = []
        self.revised: list[Savepoint] = []
        # Filled once the lock is released.
        self.late_warnings: list[Finding] = []
        self.mirrored: list[Savepoint] = []
        # A caller that does its own pushing turns this off.
        self.pushes_afterwards = True

    def read(self, entry: FileEntry, likely: Sequence[str]) -> bytes:
        data = self.incoming.read(entry.sha256 or "")
        return read_verified(self.folder, entry, likely)[0] if data is None else data

    def read_text(self, entry: FileEntry, likely: Sequence[str]) -> str | None:
        try:
            return as_text(self.read(entry, likely))
        except DamagedError:
            return None

    def new_among(self, notes: Collection[JournalEntry]) -> list[JournalEntry]:
        """Those that neither wait here nor are in any version."""
        folders = map(self.folder.version_path, self.index.versions if notes else ())
        known = {note.id for journal in [self.notes, *map(self.folder.reader.journal, folders)] for note in journal}
        return [note for note in notes if note.id not in known]

    def carrier(self, staging: Staging, parents: Sequence[str], likely: Sequence[str] = ()) -> Carrier:
        def holdings(label: str) -> tuple[str, Holdings]:
            return label, Snapshot.of(self.folder.read(label).savepoint).files

        def grandparents() -> list[tuple[str, Holdings]]:
            return list(map(holdings, [*self.index.versions[parents[0]].parent_versions, *parents[1:]]))

        return Carrier(
            self.folder,
            staging,
            self.incoming,
            parent=holdings(parents[0]) if parents else None,
            grandparents=grandparents,
            likely=[*parents, *likely],
            may_link=self.context.settings.carry == "auto",
        )

    def records_of(self, savepoint: Savepoint) -> dict[str, bytes]:
        page = state_page(savepoint, self.context.settings.reply_max_bytes)
        return records.encode_records(savepoint) | {records.STATE_PAGE: page.encode("utf-8", "replace")}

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
        with contextlib.suppress(OSError):
            self.journal.trim({note.id for note in self.notes})
        self.index = self.index.with_version(savepoint)
        self.folder.write_index(self.index)

    def revise(self, staging: Staging, savepoint: Savepoint, removals: Collection[str] = ()) -> Savepoint:
        """Give an existing version new content: the staged files and these records, all or nothing."""
        status = self.sync_status(savepoint.sync_to_cloud)
        revised = records.sealed(evolve(savepoint, revised_at=timestamp(), cloud_sync=status, cloud_sync_error=None))
        for name, data in self.records_of(revised).items():
            staging.write(name, data)
        commit_revision(self.folder, revised.version, staging, removals)
        self.revised.append(revised)
        return revised

    def sync_status(self, sync_to_cloud: bool) -> str:
        return "pending" if sync_to_cloud and self.context.mirror.configured else "disabled"

    def as_it_stands(self, savepoint: Savepoint) -> Savepoint:
        """A version that this writer wrote, with the outcome of its push once the lock is released."""
        return next((each for each in self.mirrored if each.id == savepoint.id), savepoint)

    def reindex(self) -> None:
        """After a revision that may have changed what the index quotes."""
        self.index = self.folder.true_index()
        self.folder.write_index(self.index)


def writing(context: Context, name: str, *, create: bool = False) -> contextlib.AbstractContextManager[Writer]:
    """Lock the project with this exact name. Afterwards, tell the plugins what was published."""
    return _writing(context, name, lambda locks: _lock(context, name, locks, create=create))


def holding(context: Context, folder: ProjectFolder) -> contextlib.AbstractContextManager[Writer]:
    """Like `writing`, for a folder that is already known."""

    def lock(locks: contextlib.ExitStack) -> ProjectFolder:
        locks.enter_context(context.locks.hold(folder.slug))
        if not folder.index().versions:
            raise NotFoundError(f"The project {folder.slug} was renamed or trashed just now. Try again.")
        return folder

    return _writing(context, folder.slug, lock)


def founding(context: Context, name: str, wished_slug: str) -> contextlib.AbstractContextManager[Writer]:
    """Like `writing`, for a new project from elsewhere. It keeps its slug if that is free and well formed."""

    def lock(locks: contextlib.ExitStack) -> ProjectFolder:
        locks.enter_context(context.locks.hold(CREATION_LOCK))
        if context.catalog.named(name):
            raise BusyError("A project of that name was created just now. Try again.")
        return _new_folder(context, name, locks, wished_slug if next(slugs_for(wished_slug)) == wished_slug else "")

    return _writing(context, name, lock)


@contextlib.contextmanager
def _writing(context: Context, name: str, lock: Callable[[contextlib.ExitStack], ProjectFolder]) -> Iterator[Writer]:
    with contextlib.ExitStack() as locks:
        folder = lock(locks)
        context.furnish()
        writer = Writer(context, folder, name)
        locks.callback(writer.incoming.discard)
        for leftover in leftovers(folder, writer.index.other_names, context.settings.lock_stale_ms):
            with contextlib.suppress(OSError):
                context.disk.remove(f"{folder.path}/{leftover}")
        yield writer
    for savepoint in writer.published:
        _, failures = context.plugins.call("stateark_after_save", type(None), savepoint=savepoint)
        writer.late_warnings += failures
    unsent = [each for each in [*writer.published, *writer.revised] if each.cloud_sync == "pending"]
    if unsent and writer.pushes_afterwards:
        writer.mirrored = context.mirror.after_write(folder, unsent)


def _lock(context: Context, name: str, locks: contextlib.ExitStack, *, create: bool) -> ProjectFolder:
    catalog = context.catalog
    while True:
        folder = catalog.exact(name) if create else catalog.require(name)
        with contextlib.ExitStack() as attempt:
            attempt.enter_context(context.locks.hold(folder.slug if folder else CREATION_LOCK))
            # While this waited, the project may have been created, renamed or trashed.
            if catalog.exact(name) is not folder:
                continue
            folder = folder or _new_folder(context, name, attempt)
            locks.push(attempt.pop_all())
            return folder


def _new_folder(context: Context, name: str, locks: contextlib.ExitStack, wished_slug: str = "") -> ProjectFolder:
    """Call with the creation lock held. The folder goes again if no version lands in it."""
    folder = context.catalog.free_folder(name, wished_slug=wished_slug)
    locks.enter_context(context.locks.hold(folder.slug))
    locks.callback(_remove_if_empty, folder)
    context.links.forget(folder.slug)
    context.disk.remove(f"{folder.path}/{NAMES_FILE}")
    context.disk.make_folders(folder.path)
    return folder


def _remove_if_empty(folder: ProjectFolder) -> None:
    with contextlib.suppress(OSError):
        if folder.name() is None:
            folder.disk.remove(f"{folder.path}/{NAMES_FILE}")
            os.rmdir(folder.path)


def heal_index(context: Context, folder: ProjectFolder, index: Index) -> None:
    """A reader rewrites a stale project.json only if that needs no waiting, and the store allows it."""
    if index.stale and index.versions and os.access(folder.path, os.W_OK):
        with contextlib.suppress(BusyError, OSError), context.locks.hold(folder.slug, wait=False):
            if (current := folder.index()).versions:
                folder.write_index(current)
