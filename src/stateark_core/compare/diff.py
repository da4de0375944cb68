"""What differs between two versions, and what of it may be a loss."""

from collections.abc import Iterator, Mapping, Sequence

from stateark_core.compare.lines import EXACT_LINES, diff_lines, line_ending, with_line_ending
from stateark_core.compare.unified import unified
from stateark_core.language.wording import Statements
from stateark_core.model.artifacts import FileEntry, has_shrunk
from stateark_core.model.diff import FileChange, FileChanges, ListChange, TextChange
from stateark_core.model.savepoint import Snapshot
from stateark_core.model.state import GUARDED_LISTS, Item, Retired, item_key, item_label, list_items, text_key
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


def possible_losses(old: Snapshot, new: Snapshot, files: FileChanges, retired: Sequence[Retired]) -> Iterator[str]:
    explained = {(item.field, text_key(item.item)) for item in retired}
    for field in GUARDED_LISTS:
        before, after = ({item_key(item): item for item in list_items(s.state, field)} for s in (old, new))
        additions = Statements(item.text for key, item in after.items() if key not in before)
        for key, item in before.items():
            if key not in after and key not in explained and not additions.restates(item.text):
                yield f"The {item_label(field)} {quote(item.text)} is gone and was not retired."
    for name in files.removed:
        yield f"{name} was removed."
    for name in files.became_pending:
        yield f"{name} was stored and is now pending."
    for change in files.modified:
        if has_shrunk(change.from_size, change.to_size):
            sizes = f"from {change.from_size:,} to {change.to_size:,} bytes"
            yield f"{change.name} shrank by {change.shrink_pct}%, {sizes}."
