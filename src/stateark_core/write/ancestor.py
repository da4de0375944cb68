"""What two sides of a merge both started from."""

import functools
from collections.abc import Sequence

from attrs import evolve

from stateark_core.compare.merge import merge_snapshots
from stateark_core.model.savepoint import Snapshot
from stateark_core.read.head import version_head
from stateark_core.write.attachments import as_both_saw_it, attached_for_both
from stateark_core.write.writer import Writer


def common_ancestor(writer: Writer, ours: Sequence[str], theirs: Sequence[str], look_in: list[str]) -> Snapshot:
    """The versions that hold its files are added to `look_in`.

    After machines have merged each other crosswise, there are several nearest ancestors. Any one of them lacks
    changes that both sides have, and would read undoing such a change as no change, so they are merged.
    """
    labels = list(dict.fromkeys([*writer.index.merge_bases(ours, theirs), *attached_for_both(writer, ours, theirs)]))
    common, read = Snapshot(), functools.partial(writer.read, look_in=look_in)
    for number, label in enumerate(labels):
        head = version_head(writer.folder, writer.index, label)
        look_in.extend(head.look_in)
        snapshot = evolve(head.snapshot, files=as_both_saw_it(writer, head.savepoint, ours, theirs))
        if number:
            earlier = common_ancestor(writer, labels[:number], [label], look_in)
            # A file that conflicts is left out, so the sides must agree on it or conflict in their turn.
            merged = merge_snapshots(
                earlier,
                common,
                snapshot,
                read,
                resolutions={},
                theirs_is_newer=True,
            )
            for data in merged.contents.values():
                writer.incoming.add(data)
            snapshot = merged.snapshot
        common = snapshot
    return common
