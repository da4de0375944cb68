"""What happened to an item or a file over the versions, and all that was retired."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, TypeVar

from attrs import frozen

from stateark_core import FileEntry, Item, Rejected, Retired, Savepoint, Unconfirmed
from stateark_http.web.labels import LIST_FIELDS
from stateark_http.web.outlines import Outline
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
        yield from (_item(field, each) for each in getattr(savepoint.state, field))


def _item(field: str, listed: str | Rejected) -> Item:
    return Item(field, listed) if isinstance(listed, str) else Item(field, listed.approach, listed.reason)


def retired_items(savepoint: Savepoint | Outline) -> Iterator[Item]:
    return (Item(each.field, each.item) for each in savepoint.retired)


def item_story(versions: Versions, label: str, item: Item) -> list[ItemEvent]:
    """Oldest first, under all its wordings, up to the newest version that follows from `label`."""
    line = versions.up_to(versions.tip_of(label))
    wordings = _wordings(line, versions.ancestors(label), item)
    fields = [field for field in LIST_FIELDS if field in {field for field, _ in wordings}]

    def standing(outline: Outline) -> Item | None:
        for field in fields:
            for each in outline.lists[field]:
                if (field, each if isinstance(each, str) else each.approach) in wordings:
                    return _item(field, each)
        return next((each for each in outline.unconfirmed if (each.field, each.text) in wordings), None)

    changes = {outline.version: (old, new) for outline, old, new in _changes(versions, line, standing)}
    events = []
    for outline in line:
        before, after = changes.get(outline.version, (None, None))
        if after:
            events.append(ItemEvent(_arrival(before, after), outline.version, after))
        elif retired := next((each for each in outline.retired if (each.field, each.item) in wordings), None):
            ended = before or Item(retired.field, retired.item)
            events.append(ItemEvent("retired", outline.version, ended, retired.reason))
        elif before:
            events.append(ItemEvent("left", outline.version, before))
    return events


def _wordings(line: Sequence[Outline], earlier: set[str], item: Item) -> set[Wording]:
    # A note that is confirmed takes its detail into its text.
    back = {(item.field, item.text), (item.field, str(item))}
    forth = set(back)
    for outline in reversed(line):
        if outline.version in earlier:
            back |= {(pair.old_field, pair.old) for pair in outline.reworded if (pair.field, pair.new) in back}
    for outline in line:
        if outline.version not in earlier:
            forth |= {(pair.field, pair.new) for pair in outline.reworded if (pair.old_field, pair.old) in forth}
    return back | forth


def _arrival(before: Item | None, after: Item) -> Literal["came", "noted", "doubted", "confirmed", "reworded"]:
    if isinstance(after, Unconfirmed):
        return "noted" if after.origin == "journal" else "doubted"
    if before is None:
        return "came"
    return "confirmed" if isinstance(before, Unconfirmed) else "reworded"


def file_story(versions: Versions, label: str, name: str) -> list[FileEvent]:
    """The versions up to `label` that added, changed or removed the file, oldest first."""
    line = versions.up_to(label)
    entries = {each.version: next((entry for entry in each.files if entry.name == name), None) for each in line}

    def content(outline: Outline) -> str | None:
        entry = entries[outline.version]
        return (entry.sha256 or "pending") if entry else None

    events = []
    for outline, _, _ in _changes(versions, line, content):
        parent = next(iter(versions.by_label[outline.version].parent_versions), "")
        events.append(FileEvent(outline.version, entries.get(parent), entries[outline.version]))
    return events


def _changes(
    versions: Versions, line: Sequence[Outline], value_in: Callable[[Outline], T | None]
) -> Iterator[tuple[Outline, T | None, T | None]]:
    """The versions whose value no parent had, with the first parent's and their own. A merge only passes one on."""
    values: dict[str, T | None] = {}
    for outline in line:
        value = values[outline.version] = value_in(outline)
        parents = versions.by_label[outline.version].parent_versions
        inherited = [values[parent] for parent in parents if parent in values] or [None]
        if value not in inherited:
            yield outline, inherited[0], value


def retirements(versions: Versions) -> list[tuple[str, Item, Retired]]:
    """What main has retired, newest first, each with the version that last did so."""
    found: dict[str, tuple[str, Item, Retired]] = {}
    for outline in reversed(versions.up_to(versions.latest)):
        for item, retired in zip(retired_items(outline), outline.retired, strict=True):
            found.setdefault(item.id, (outline.version, item, retired))
    return list(found.values())
