"""Telling the mirror a project's name, pending notes and purges."""

import contextlib
from collections.abc import Iterator

from attrs import evolve, frozen

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.journal import Journal
from stateark_core.mirror.documents import ProjectInfo
from stateark_core.mirror.ledger import Ledger
from stateark_core.mirror.remote import Remote
from stateark_core.mirror.status import meta_of
from stateark_core.model.marks import Marks
from stateark_core.write.locking import CREATION_LOCK, lock_folder


@frozen
class Announcement:
    """A project as it stood at one moment under its lock."""

    folder: ProjectFolder
    index: VersionIndex
    ledger: Ledger
    marks: Marks
    info: ProjectInfo

    @classmethod
    def of(cls, context: Context, folder: ProjectFolder, *, in_trash: bool = False) -> "Announcement":
        with _locked(context, folder, in_trash):
            index, notes = Journal(folder).pending()
            ledger = Ledger.read(folder).for_project(index)
            marks = ledger.marks(folder)
            # What was noted on top of a local-only version is as private as that version.
            sinces = {note.since_version for note in notes} | {index.newest}
            private = {x for x in sinces if x in index.versions and not meta_of(folder, x).sync_to_cloud}
            shared = (note for note in notes if note.since_version not in private)
            info = ProjectInfo(
                project_ids=ledger.project_ids,
                name=index.name,
                former_names=index.former_names,
                renames=ledger.renames,
                description=None if index.newest in private else index.description,
                trashed=in_trash,
                notes=tuple(sorted(shared, key=lambda note: note.at)),
                purged=marks.parts,
            )
            ledger = evolve(ledger, infos=tuple(sorted({*ledger.infos, info.digest})))
            ledger.write(folder)
        return cls(folder, index, ledger, marks, info)

    def publish(self, remote: Remote) -> None:
        key = remote.info_key(self.ledger.project_ids[0], self.info.digest)
        if not remote.exists(key):
            remote.put(key, self.info)

    def withdraw_earlier(self, context: Context, remote: Remote) -> None:
        if earlier := set(self.ledger.infos) - {self.info.digest}:
            for project_id in self.ledger.project_ids:
                for digest in earlier:
                    remote.delete(remote.info_key(project_id, digest))
            with _locked(context, self.folder, self.info.trashed):
                ledger = Ledger.read(self.folder)
                evolve(ledger, infos=tuple(x for x in ledger.infos if x not in earlier)).write(self.folder)


@contextlib.contextmanager
def _locked(context: Context, folder: ProjectFolder, in_trash: bool) -> Iterator[None]:
    with context.locks.hold(CREATION_LOCK) if in_trash else lock_folder(context, folder):
        yield


def announce_moved_projects(context: Context, remote: Remote) -> None:
    """Mirrored projects that were renamed or trashed. Neither of those pushes by itself."""
    for _, folder in context.catalog.trashed():
        if Ledger.read(folder).project_ids:
            announcement = Announcement.of(context, folder, in_trash=True)
            announcement.publish(remote)
            announcement.withdraw_earlier(context, remote)
    for folder in context.catalog.all_folders():
        ledger = Ledger.read(folder)
        if ledger.project_ids and (index := folder.index()).versions:
            # With an earlier announcement still standing, the latest may never have got through.
            is_unfinished = ledger.renames and len(ledger.infos) > 1
            if is_unfinished or ledger.for_project(index) != ledger:
                Announcement.of(context, folder).publish(remote)
