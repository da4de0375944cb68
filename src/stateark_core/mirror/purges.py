"""Following another machine's purge. Without `aside`, what it takes out is gone for good."""

from attrs import evolve

from stateark_core.disk.folder import NAMES_FILE, Names
from stateark_core.disk.index import INDEX_FILE
from stateark_core.mirror.aside import Aside
from stateark_core.mirror.marks import Marks
from stateark_core.mirror.revisions import erase
from stateark_core.mirror.status import meta_of
from stateark_core.model.purged import Eraser
from stateark_core.search.cache import SEARCH_CACHE
from stateark_core.write.writer import Writer


def follow_purges(writer: Writer, marks: Marks, aside: Aside | None) -> list[str]:
    """The versions that it changed."""
    folder, eraser = writer.folder, Eraser(purged=marks)
    if (old := writer.index.description) and (description := eraser.in_text(old)) != old:
        if aside:
            # The file is a cache and may be stale, but its copy must hold the description.
            folder.write_index(writer.index)
            aside.keep_records(folder, [INDEX_FILE])
        writer.index = evolve(writer.index, description=description)
        folder.write_index(writer.index)
    shared = [label for label in writer.index.versions if meta_of(folder, label).sync_to_cloud]
    erased = [label for label in shared if erase(writer, label, marks, aside)]
    if (notes := list(map(eraser.in_note, writer.notes))) != writer.notes:
        if aside:
            aside.keep_notes(folder, [note for note in writer.notes if note not in notes])
        writer.journal.rewrite(notes)
    folder.disk.remove(f"{folder.path}/{SEARCH_CACHE}")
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
