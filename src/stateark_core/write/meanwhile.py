"""What other chats did to a branch after a chat's base.

The chat may have read the branch at any moment since, and nothing says when. So this states only what is on record.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator

from attrs import evolve

from stateark_core.compare.merge_state import without_items
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.lineage import file_id
from stateark_core.model.savepoint import Snapshot
from stateark_core.model.state import Item, ItemKey, all_items, item_key, text_key
from stateark_core.model.text import quote
from stateark_core.model.versions import numbers
from stateark_core.read.head import Head, version_head
from stateark_core.write.plan import Plan
from stateark_core.write.request import stays_retired
from stateark_core.write.writer import Writer

# Among a file's lines, this stands for its being there at all. No line holds a line break.
_EXISTS = "\n"


def disputing(plan: Plan, names: Iterable[str]) -> Plan:
    disputed = sorted({*plan.lineage.disputed_files, *map(file_id, names)})
    return evolve(plan, lineage=evolve(plan.lineage, disputed_files=tuple(disputed)))


class Meanwhile:
    def __init__(self, writer: Writer, base: Head, head: Head) -> None:
        self.base = base
        self.head = head
        self._writer = writer
        self._own = writer.index.ancestors(base.savepoint.version)
        self._others = sorted(writer.index.ancestors(head.savepoint.version) - self._own, key=numbers)

    @functools.cached_property
    def told(self) -> Head:
        """The branch as the chat's last reply described it."""
        index, label = self._writer.index, self.base.savepoint.version
        merges = [child for child in index.children(label) if label in index.versions[child].parent_versions[1:]]
        known = merges or index.merge_bases([label], [self.head.savepoint.version])
        return version_head(self._writer.folder, index, known[-1]) if known else self.base

    @property
    def is_one_step(self) -> bool:
        """Whether the head is all that the chat can have read beside its base."""
        return len(self._others) == 1

    @property
    def items(self) -> list[Item]:
        return [*all_items(self.head.savepoint.state), *self.head.savepoint.unconfirmed]

    @functools.cached_property
    def retirements(self) -> dict[ItemKey, str]:
        """For each item that others retired and did not add again, where and why."""
        metas = filter(None, map(self._writer.folder.meta, self._others))
        reasons = {
            (each.field, text_key(each.item)): meta.version + (f" ({quote(each.reason)})" if each.reason else "")
            for meta in metas
            for each in meta.retired
        }
        current = set(map(item_key, all_items(self.head.savepoint.state))) if reasons else set()
        return {key: reason for key, reason in reasons.items() if key not in current}

    def guarded(self, side: Plan) -> Plan:
        """The chat's side, kept from undoing what others did: such files are disputed, such items left out.

        It covers all that the side changed since it was last merged, because a conflict may have held it back.
        """
        before, files = self._last_merged.files, side.snapshot.files
        changed = (name for name in files if name not in before or before[name].sha256 != files[name].sha256)
        side = disputing(side, [name for name in changed if self._would_undo(name, files[name])])
        held = set(map(item_key, all_items(self._last_merged.state))) if self.retirements else set()
        items = all_items(side.snapshot.state) if self.retirements else ()
        stale = [item for item in items if item_key(item) in self.retirements and item_key(item) not in held]
        warnings = [stays_retired(item, self.retirements[item_key(item)]) for item in stale]
        snapshot = without_items(side.snapshot, {item.id for item in stale})
        return evolve(side, snapshot=snapshot, warnings=[*side.warnings, *warnings])

    @functools.cached_property
    def _last_merged(self) -> Snapshot:
        labels = self._writer.index.merge_bases([self.base.savepoint.version], [self.head.savepoint.version])
        return version_head(self._writer.folder, self._writer.index, labels[-1]).snapshot if labels else Snapshot()

    def _would_undo(self, name: str, sent: FileEntry) -> bool:
        """Whether `sent` changes a line that others have changed and changed back, or added and removed.

        The base and the head then agree on that line, so a merge would let a copy that was read in between win.
        """
        changes = list(self._changes_to(name))
        if not changes:
            return False
        removed = set().union(*(self._lines(before) - self._lines(after) for before, after in changes))
        base, head = (self._lines(side.files.get(name)) for side in (self._last_merged, self.head.snapshot))
        return bool((self._lines(sent) ^ base) & removed - (head ^ base))

    def was_told_of(self, name: str) -> bool:
        """Whether a reply has named this file, and it has been the same ever since it was added."""
        return name in self.told.snapshot.files and len(list(self._changes_to(name))) == 1

    def _changes_to(self, name: str) -> Iterator[tuple[FileEntry | None, FileEntry | None]]:
        for before, after in self._steps:
            old, new = before.files.get(name), after.files.get(name)
            if (old and (old.sha256 or "pending")) != (new and (new.sha256 or "pending")):
                yield old, new

    @functools.cached_property
    def _steps(self) -> list[tuple[Snapshot, Snapshot]]:
        """Each move of the branch's head, but for the merges of this chat's own side."""
        versions, branch = self._writer.index.versions, self.head.savepoint.branch
        shared = [label for label in self._own if versions[label].branch == branch]
        heads = [*sorted(shared, key=numbers)[-1:], *(x for x in self._others if versions[x].branch == branch)]
        snapshots = {label: Snapshot.of(self._writer.folder.read(label).savepoint) for label in heads}
        own_side = self._own.difference(shared)
        return [
            (snapshots[before], snapshots[after])
            for before, after in itertools.pairwise(heads)
            if own_side.isdisjoint(versions[after].parent_versions[1:])
        ]

    def _lines(self, entry: FileEntry | None) -> set[str]:
        """A file that is not text counts as one line."""
        if entry is None:
            return set()
        text = None if entry.pending else self._writer.read_text(entry, [*self.head.look_in, *self.base.look_in])
        return {_EXISTS, *([entry.sha256 or ""] if text is None else map(str.strip, text.split("\n")))} - {""}
