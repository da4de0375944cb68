"""Following another machine's purge. Without `aside`, what it takes out is gone for good."""

from attrs import evolve

from stateark_core.chats.erasing import erasures
from stateark_core.chats.files import SUFFIX, ChatFolder
from stateark_core.context import Context
from stateark_core.disk.folder import NAMES_FILE, PURGED_FILE, Names, ProjectFolder
from stateark_core.disk.index import INDEX_FILE
from stateark_core.disk.purge_marks import note_as_done
from stateark_core.errors import DamagedError
from stateark_core.logs import suppress_and_log
from stateark_core.mirror.aside import Aside
from stateark_core.mirror.documents import ProjectInfo
from stateark_core.mirror.ledger import Ledger
from stateark_core.mirror.remote import Remote
from stateark_core.mirror.report import Report
from stateark_core.mirror.revisions import erase
from stateark_core.mirror.status import meta_of
from stateark_core.model import codec
from stateark_core.model.chats import CHATS
from stateark_core.model.marks import Marks
from stateark_core.model.purged import Eraser, Purged
from stateark_core.model.text import listing, quote
from stateark_core.search.cache_files import erase_search_caches
from stateark_core.write.locking import lock_folder
from stateark_core.write.writer import Writer


def follow_purges_before_push(context: Context, remote: Remote, folder: ProjectFolder, report: Report) -> list[str]:
    """So that a machine which has not pulled does not send purged content again. Gives the versions that changed."""
    if not (index := folder.index()).versions:
        return []
    ledger = Ledger.read(folder).for_project(index)
    keys = [key for each in ledger.project_ids for key in remote.keys(remote.infos_key(each))]
    marks: list[Purged] = []
    for key in set(keys).difference(remote.among(keys, ledger.infos)):
        with suppress_and_log(DamagedError):
            marks += info.purged if (info := remote.get(key, ProjectInfo)) else ()
    if not Marks.of(marks).beyond(ledger.marks(folder).digests).parts:
        return []
    aside = Aside()
    with lock_folder(context, folder) as writer:
        # Only a key proves that a purge is the owner's.
        erased, notice = take_in_purges(writer, Marks.of(marks), None if remote.cipher.encryption else aside)
        change = writer.change("pull")
    context.announce(change)
    report.notices += [*filter(None, [notice]), *aside.notice(index.name)]
    return erased


def take_in_purges(writer: Writer, marks: Marks, aside: Aside | None) -> tuple[list[str], str | None]:
    """Follow those of `marks` that are new here. Gives the versions that this changed, and a notice if any were new."""
    folder, ledger = writer.folder, Ledger.read(writer.folder)
    new = marks.beyond(ledger.marks(folder).digests)
    if not new.parts:
        return [], None
    erased = _follow(writer, new, aside)
    remember_purges(writer, ledger, new)
    note_as_done(folder, new.digests)
    return erased, (
        f"The mirror tells of a purge of {quote(writer.index.name)}, which changed "
        f"{listing(erased) or 'no version'} here. Local-only versions and set-aside/ are not purged."
    )


def remember_purges(writer: Writer, ledger: Ledger, marks: Marks) -> None:
    folder = writer.folder
    foreign = Marks.of([*ledger.purged, *marks.beyond(ledger.marks(folder).digests).parts])
    evolve(ledger, purged=foreign.parts).write(folder)
    # Imports heed this file too.
    if foreign.parts and not folder.purged().salt:
        folder.disk.replace(f"{folder.path}/{PURGED_FILE}", [codec.encode(foreign.parts[0])])


def _follow(writer: Writer, marks: Marks, aside: Aside | None) -> list[str]:
    """The versions that it changed."""
    folder, eraser = writer.folder, Eraser(purged=marks)
    erase_search_caches(folder)
    if (old := writer.index.description) and (description := eraser.in_text(old)) != old:
        if aside:
            # The file is a cache and may be stale, but its copy must hold the description.
            folder.write_index(writer.index)
            aside.keep_records(folder, [INDEX_FILE])
        writer.index = evolve(writer.index, description=description)
        folder.write_index(writer.index)
    shared = [label for label in writer.index.versions if meta_of(folder, label).sync_to_cloud]
    clean: set[str | None] = set()
    erased = [label for label in shared if erase(writer, label, marks, aside, clean)]
    if (notes := list(map(eraser.in_note, writer.notes))) != writer.notes:
        if aside:
            aside.keep_notes(folder, [note for note in writer.notes if note not in notes])
        writer.journal.rewrite(notes)
    for chat, without in erasures(ChatFolder(folder), eraser):
        if aside:
            aside.keep_records(folder, [f"{CHATS}/{chat.id}{SUFFIX}"])
        chat.replace([without])
    return erased


def settle_former_names(writer: Writer, theirs: tuple[str, ...], marks: Marks, aside: Aside | None) -> None:
    """Both sides' former names, less those that hold a purged text."""
    index, eraser = writer.index, Eraser(purged=marks)
    both = dict.fromkeys([*theirs, *index.former_names])
    former = tuple(name for name in both if name != index.name and eraser.in_text(name) == name)
    if former != index.former_names:
        if aside and not set(former).issuperset(index.former_names):
            aside.keep_records(writer.folder, [NAMES_FILE])
        writer.folder.write_names(Names(index.name, former))
