"""An attach changes a version in place, so another machine may have built on that version without it."""

from collections.abc import Iterable, Iterator, Sequence

from stateark_core.model.artifacts import FileEntry, with_content
from stateark_core.model.lineage import Attachment, file_id
from stateark_core.model.records import KEPT
from stateark_core.model.savepoint import Savepoint, Snapshot, lineage_of
from stateark_core.read.head import Head
from stateark_core.write.commit import commit
from stateark_core.write.plan import Plan
from stateark_core.write.request import SaveRequest
from stateark_core.write.writer import Writer


def as_both_saw_it(writer: Writer, savepoint: Savepoint, *sides: Sequence[str]) -> dict[str, FileEntry]:
    """A version's files, less the attachments that one of the sides was saved without."""
    files = dict(Snapshot.of(savepoint).files)
    if not lineage_of(savepoint).attachments:
        return files
    children = set(writer.index.children(savepoint.version))
    unseen: set[Attachment] = set()
    for side in sides:
        if savepoint.version not in side:
            unseen.update(_unseen(writer, savepoint, children & writer.index.ancestors(*side)))
    by_id = {file_id(name): entry for name, entry in files.items()}
    for attachment in reversed(lineage_of(savepoint).attachments):
        if attachment in unseen and (entry := by_id.get(attachment.file)):
            files.pop(entry.name, None)
            kept = f"{savepoint.path}/{KEPT}/{attachment.replaced}/{entry.name}"
            if (attachment.replaced or "").isalnum() and (data := writer.folder.disk.read(kept)) is not None:
                blob = writer.incoming.add(data)
                files[entry.name] = with_content(entry, blob.sha256, blob.size)
    return files


def attached_for_both(writer: Writer, ours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """The versions with an attach that each side took up on its own. Each is a common ancestor as it stands now."""
    index = writer.index
    one, other = index.ancestors(*ours), index.ancestors(*theirs)

    def parents_seen_attached(labels: set[str]) -> set[str]:
        metas = filter(None, map(writer.folder.meta, labels))
        takers = (meta.version for meta in metas if lineage_of(meta).seen_attachments)
        return {parent for label in takers for parent in index.versions[label].parent_versions} & one & other

    if found := parents_seen_attached(other - one):
        found &= parents_seen_attached(one - other)
    return sorted(found, key=index.age_order)


def branch_off_unseen_attachments(writer: Writer) -> None:
    """Give each attach that the next versions were saved without a side line, for an ordinary merge to carry on."""
    for label, info in list(writer.index.versions.items()):
        meta = writer.folder.meta(label)
        if not (meta and lineage_of(meta).attachments):
            continue
        target, versions = info.merges_into or info.branch, writer.index.versions
        children = [x for x in writer.index.children(label) if target in (versions[x].branch, versions[x].merges_into)]
        reading = writer.folder.read(label)
        if children and not (reading.faults or reading.altered) and any(_unseen(writer, reading.savepoint, children)):
            head = Head(reading.savepoint)
            request = SaveRequest(title="Attached on another machine", sync_to_cloud=meta.sync_to_cloud)
            line = writer.index.side_line([], target)
            commit(
                writer, Plan(snapshot=head.snapshot), request, [head], line, merges_into=target, id_from_content=True
            )


def _unseen(writer: Writer, savepoint: Savepoint, children: Iterable[str]) -> Iterator[Attachment]:
    seen: set[str] = set()
    held: set[tuple[str, str | None]] = set()
    for child in (writer.folder.read(label).savepoint for label in children):
        seen.update(lineage_of(child).seen_attachments)
        # A release that does not record what it saw still shows it by having the file.
        held.update((entry.name, entry.sha256) for entry in child.files)
    missing = {file_id(e.name) for e in savepoint.files if (e.name, e.sha256) not in held}
    return (each for each in lineage_of(savepoint).attachments if each.id not in seen and each.file in missing)
