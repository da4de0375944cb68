"""What differs between two versions, and what of it may be a loss."""

from collections.abc import Iterator, Mapping, Sequence

from stateark_core.compare.lines import EXACT_LINES, diff_lines, line_ending, with_line_ending
from stateark_core.compare.pairing import pair_up
from stateark_core.compare.unified import unified
from stateark_core.model.artifacts import FileEntry, has_shrunk
from stateark_core.model.diff import FileChange, FileChanges, ListChange, TextChange
from stateark_core.model.savepoint import Snapshot
from stateark_core.model.state import (
    GUARDED_LISTS,
    Item,
    Retired,
    Reworded,
    all_items,
    item_key,
    item_label,
    text_key,
)
from stateark_core.model.text import quote, split_lines

_ENDINGS = {"\n": "LF", "\r\n": "CRLF", None: "mixed"}


def text_change(old: str, new: str) -> TextChange:
    old_lines, new_lines = old.splitlines(), new.splitlines()
    hunks = diff_lines(old_lines, new_lines).hunks
    added = tuple(line for hunk in hunks for line in new_lines[hunk.new_start : hunk.new_end])
    removed = tuple(line for hunk in hunks for line in old_lines[hunk.old_start : hunk.old_end])
    return TextChange(old != new, added, removed)


def list_change(old: Sequence[Item], new: Sequence[Item]) -> ListChange:
    before, after = dict.fromkeys(map(str, old)), dict.fromkeys(map(str, new))
    added = tuple(text for text in after if text not in before)
    return ListChange(added, tuple(text for text in before if text not in after), len(after) - len(added))


def file_changes(old: Mapping[str, FileEntry], new: Mapping[str, FileEntry]) -> FileChanges:
    both = [(old[name], entry) for name, entry in new.items() if name in old]
    unchanged = [after for before, after in both if before.sha256 == after.sha256]
    changed = [(before, after) for before, after in both if before.sha256 != after.sha256]
    return FileChanges(
        added=tuple(name for name in new if name not in old),
        removed=tuple(name for name in old if name not in new),
        modified=tuple(_file_change(before, after) for before, after in changed if not after.pending),
        unchanged=tuple(entry.name for entry in unchanged),
        carried_forward=tuple(entry.name for entry in unchanged if entry.carried_forward_from),
        became_pending=tuple(after.name for _, after in changed if after.pending),
    )


def _file_change(before: FileEntry, after: FileEntry) -> FileChange:
    was, now = before.size_bytes or 0, after.size_bytes or 0
    shrink = round(100 * (was - now) / was) if now < was else 0
    return FileChange(after.name, before.size_bytes, after.size_bytes, before.sha256, after.sha256, shrink)


def patch(old: str, new: str, old_label: str, new_label: str) -> str:
    notices = []
    if "\n" in old and (ending := line_ending(new)) and ending != line_ending(old):
        notices.append(f"Line endings changed from {_ENDINGS[line_ending(old)]} to {_ENDINGS[ending]}.\n")
        old = with_line_ending(old, ending)
    old_lines, new_lines = split_lines(old), split_lines(new)
    hunks, exact = diff_lines(old_lines, new_lines)
    if not exact:
        notices.append(f"Approximate: past {EXACT_LINES:,} lines, unchanged lines may show as changed.\n")
    return f"{''.join(notices)}--- {old_label}\n+++ {new_label}\n{unified(old_lines, new_lines, hunks)}"


def trace_items(
    old: Snapshot, new: Snapshot, retired: Sequence[Retired], recorded: Sequence[Reworded]
) -> tuple[list[Reworded], list[Item]]:
    """Of the items that are gone and were not retired: those that stand in other words, and the rest.

    `recorded` are the pairs that the saves in between made, oldest first. Earlier releases recorded none.
    """
    before, after = ({item_key(item): item for item in all_items(s.state, GUARDED_LISTS)} for s in (old, new))
    explained = {(item.field, text_key(item.item)) for item in retired}
    gone = [item for key, item in before.items() if key not in after and key not in explained]
    now = {item_key(item): item for item in gone}
    origin = {key: key for key in now}
    for pair in recorded:
        if first := origin.pop((pair.old_field, text_key(pair.old)), None):
            now[first] = Item(pair.field, pair.new)
            origin[item_key(now[first])] = first
    pairs = {before[key]: item for key, item in now.items() if item_key(item) in after or item_key(item) in explained}
    doubted, taken = set(map(item_key, new.unconfirmed)), set(map(item_key, pairs.values()))
    unpaired = [item for item in gone if item not in pairs and item_key(item) not in doubted]
    added = [item for key, item in after.items() if key not in before and key not in taken]
    pairs |= pair_up(unpaired, added, [item for key, item in after.items() if key in before])
    reworded = [Reworded(item.field, was.text, item.text, was.field) for was, item in pairs.items()]
    return reworded, [item for item in gone if item not in pairs]


def possible_losses(items: Sequence[Item], files: FileChanges) -> Iterator[str]:
    for item in items:
        yield f"The {item_label(item.field)} {quote(item.text)} is gone and was not retired."
    for name in files.removed:
        yield f"{name} was removed."
    for name in files.became_pending:
        yield f"{name} was stored and is now pending."
    for change in files.modified:
        if has_shrunk(change.from_size, change.to_size):
            sizes = f"from {change.from_size:,} to {change.to_size:,} bytes"
            yield f"{change.name} shrank by {change.shrink_pct}%, {sizes}."
