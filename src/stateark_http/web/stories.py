"""What happened to an item or a file over the versions, and all that was retired."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, TypeVar

from attrs import frozen

from stateark_core import FileEntry, Item, Retired, Savepoint, Unconfirmed
from stateark_http.web.labels import LIST_FIELDS, REJECTED
from stateark_http.web.versions import Versions

T = TypeVar("T")
# An item's field and text.
Wording = tuple[str, str]


@frozen
class ItemEvent:
    """`item` is as it stood after the event, or last stood if the event ended it."""

    kind: Literal["came", "noted", "doubted", "confirmed", "reworded", "retired", "left"]
    version: str
    item: Item
    reason: str = ""

    @property
    def is_end(self) -> bool:
        return self.kind in ("retired", "left")


@frozen
class FileEvent:
    version: str
    before: FileEntry | None
    after: FileEntry | None


def listed_items(savepoint: Savepoint, fields: Sequence[str] = LIST_FIELDS) -> Iterator[Item]:
    for field in fields:
        for each in getattr(savepoint.state, field):
            yield Item(field, each.approach, each.reason) if field == REJECTED else Item(field, each)


def retired_items(savepoint: Savepoint) -> Iterator[Item]:
    return (Item(each.field, each.item) for each in savepoint.retired)


def item_story(versions: Versions, label: str, item: Item) -> list[ItemEvent]:
    """Oldest first, under all its wordings, up to the newest version that follows from `label`."""
    line = list(versions.up_to(versions.tip_of(label)))
    wordings = _wordings(line, versions.ancestors(label), item)
    fields = [field for field in LIST_FIELDS if field in {field for field, _ in wordings}]

    def standing(savepoint: Savepoint) -> Item | None:
        items = [*listed_items(savepoint, fields), *savepoint.unconfirmed]
        return next((each for each in items if (each.field, each.text) in wordings), None)

    changes = {savepoint.version: (old, new) for savepoint, old, new in _changes(versions, line, standing)}
    events = []
    for savepoint in line:
        before, after = changes.get(savepoint.version, (None, None))
        if after:
            events.append(ItemEvent(_arrival(before, after), savepoint.version, after))
        elif retired := next((each for each in savepoint.retired if (each.field, each.item) in wordings), None):
            ended = before or Item(retired.field, retired.item)
            events.append(ItemEvent("retired", savepoint.version, ended, retired.reason))
        elif before:
            events.append(ItemEvent("left", savepoint.version, before))
    return events


def _wordings(line: Sequence[Savepoint], earlier: set[str], item: Item) -> set[Wording]:
    # A note that is confirmed takes its detail into its text.
    back = {(item.field, item.text), (item.field, str(item))}
    forth = set(back)
    for savepoint in reversed(line):
        if savepoint.version in earlier:
            back |= {(pair.old_field, pair.old) for pair in savepoint.reworded if (pair.field, pair.new) in back}
    for savepoint in line:
        if savepoint.version not in earlier:
            forth |= {(pair.field, pair.new) for pair in savepoint.reworded if (pair.old_field, pair.old) in forth}
    return back | forth


def _arrival(before: Item | None, after: Item) -> Literal["came", "noted", "doubted", "confirmed", "reworded"]:
    if isinstance(after, Unconfirmed):
        return "noted" if after.origin == "journal" else "doubted"
    if before is None:
        return "came"
    return "confirmed" if isinstance(before, Unconfirmed) else "reworded"


def file_story(versions: Versions, label: str, name: str) -> list[FileEvent]:
    """The versions up to `label` that added, changed or removed the file, oldest first."""
    line = list(versions.up_to(label))
    entries = {each.version: next((entry for entry in each.files if entry.name == name), None) for each in line}

    def content(savepoint: Savepoint) -> str | None:
        entry = entries[savepoint.version]
        return (entry.sha256 or "pending") if entry else None

    events = []
    for savepoint, _, _ in _changes(versions, line, content):
        parent = next(iter(versions.by_label[savepoint.version].parent_versions), "")
        events.append(FileEvent(savepoint.version, entries.get(parent), entries[savepoint.version]))
    return events


def _changes(
    versions: Versions, line: Sequence[Savepoint], value_in: Callable[[Savepoint], T | None]
) -> Iterator[tuple[Savepoint, T | None, T | None]]:
    """The versions whose value no parent had, with the first parent's and their own. A merge only passes one on."""
    values: dict[str, T | None] = {}
    for savepoint in line:
        value = values[savepoint.version] = value_in(savepoint)
        parents = versions.by_label[savepoint.version].parent_versions
        inherited = [values[parent] for parent in parents if parent in values] or [None]
        if value not in inherited:
            yield savepoint, inherited[0], value


def retirements(versions: Versions) -> list[tuple[str, Item, Retired]]:
    """What main has retired, newest first, each with the version that last did so."""
    found: dict[str, tuple[str, Item, Retired]] = {}
    for savepoint in reversed(list(versions.up_to(versions.latest))):
        for item, retired in zip(retired_items(savepoint), savepoint.retired, strict=True):
            found.setdefault(item.id, (savepoint.version, item, retired))
    return list(found.values())
