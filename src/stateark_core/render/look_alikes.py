"""A new file beside one that it may have been meant to replace. Both may be wanted, so this is no warning."""

from collections.abc import Iterator

from stateark_core.model.savepoint import Savepoint, Snapshot


def look_alikes(before: Snapshot, saved: Savepoint) -> Iterator[str]:
    new = {entry.name for entry in saved.files if "/" not in entry.name and entry.name not in before.files}
    namesakes: dict[str, list[str]] = {}
    for entry in saved.files if new else ():
        if (bare := entry.name.rpartition("/")[2]) in new and entry.carried_forward_from:
            namesakes.setdefault(bare, []).append(entry.name)
    for bare, names in namesakes.items():
        if len(names) == 1:
            yield f"{bare} is new, and {names[0]} is unchanged. If you meant that file, send it by its whole path."
