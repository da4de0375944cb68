"""Which imported items and files are new. What any version has held is not, so what the user took out stays out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stateark_core.checks.secrets import mask_secrets
from stateark_core.checks.state_rules import missing_file_ids
from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.folder import ProjectFolder
from stateark_core.folders.linking import working_folders
from stateark_core.folders.places import below, checkout_of, real_path
from stateark_core.model.artifacts import Artifact, Blob
from stateark_core.model.file_names import safe_name
from stateark_core.model.importing import PLATFORM, ImportedFile, ImportedItem
from stateark_core.model.purged import Eraser, Purged
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.state import (
    LIST_FIELDS,
    REJECTED,
    TEXT_FIELDS,
    Item,
    ItemKey,
    Retired,
    State,
    item_key,
    list_value,
    long_id,
    text_key,
    with_both_reasons,
)
from stateark_core.model.text import day_of, human_size, scrub
from stateark_core.read.head import branch_head
from stateark_core.read.origins import statements
from stateark_core.render.imported import file_groups, reading_request
from stateark_core.write.item_lookup import id_in, without_shown_date
from stateark_core.write.request import SaveRequest

_FOREIGN_FILES = "imported"


class _Past:
    """All that a project has ever held, on any branch."""

    def __init__(self, folder: ProjectFolder | None) -> None:
        self.head = branch_head(folder, folder.index()).savepoint if folder else Savepoint()
        self.purged = folder.purged() if folder else Purged()
        self.retired: set[ItemKey] = set()
        self.names: set[str] = set()
        self.contents: set[str | None] = set()
        self.imported_contents: set[str | None] = set()
        items: set[Item] = set()
        for savepoint in (folder.read(label).savepoint for label in folder.index().versions) if folder else ():
            items.update(statements(savepoint))
            self.retired.update((each.field, text_key(each.item)) for each in savepoint.retired)
            self.names.update(entry.name for entry in savepoint.files if not entry.pending)
            self.contents.update(entry.sha256 for entry in savepoint.files)
            if savepoint.source_platform == PLATFORM:
                self.imported_contents.update(each.sha256 for each in savepoint.files if not each.carried_forward_from)
        self.items = set(map(item_key, items)) | self.retired


class News:
    """Give it every part with `take`, then ask for the `request`. `found_in` is the folder of the files."""

    def __init__(self, context: Context, name: str, found_in: Path | None) -> None:
        self._context = context
        self._found_in = found_in
        self._folder = context.catalog.exact(name)
        self._past = _Past(self._folder)
        self._eraser = Eraser(purged=self._past.purged)
        self._current = {item_key(item): item for item in statements(self._past.head)}
        self._filled_texts = {field for field, _ in self._current if field in TEXT_FIELDS}
        self._deleted = self._past.names - {entry.name for entry in self._past.head.files}
        self._names_by_content = {entry.sha256: entry.name for entry in self._past.head.files}
        self._holding: set[ItemKey] = set()
        self._ended: dict[ItemKey, Retired] = {}
        self._added: dict[ItemKey, Item] = {}
        self.unread: dict[str, Sequence[str]] = {}
        self.days: dict[str, str] = {}
        self.files: dict[str, bytes] = {}
        self.problems: list[str] = []

    def take(self, part: ImportedItem | ImportedFile) -> None:
        if isinstance(part, ImportedItem):
            if not self._take_item(part):
                self.problems.append(f"The project has its own {part.field}, which was kept.")
            return
        without_room = [item.field for item in part.items if not self._take_item(item)]
        try:
            name = self._take_file(part.path)
        except OSError as error:
            self.problems.append(scrub(f"{part.path.name}: {error.strerror}"))
            return
        if name and (part.unread or without_room):
            self.unread[name] = [*map(self._clean, part.unread), *[""] * bool(without_room)]

    def _take_item(self, imported: ImportedItem) -> bool:
        """False for a new text whose field is taken: an import replaces nothing."""
        item = Item(imported.field, self._clean(imported.text), self._clean(imported.reason))
        if item.field != REJECTED:
            item = Item(item.field, str(item))
        if id_in(item.text):
            # A save would take it to mean one of the project's own items.
            item = Item(item.field, f'"{item.text}"', item.reason)
        key = item_key(item)
        if not item.text:
            return True
        if imported.retired is not None:
            # One that never was an item here has no other place for its date.
            dated = f" (it dates from {day_of(imported.at)})" if imported.at and key not in self._current else ""
            self._ended.setdefault(key, Retired(item.field, item.text, self._clean(imported.retired) + dated))
            return True
        self._holding.add(key)
        if key in self._past.items:
            return True
        if item.field in TEXT_FIELDS and key not in self._added:
            if item.field in self._filled_texts:
                return False
            self._filled_texts.add(item.field)
        self._added[key] = with_both_reasons(self._added.get(key, item), item)
        if imported.at:
            self.days.setdefault(long_id(item.field, item.text), day_of(imported.at))
        return True

    def _clean(self, text: str) -> str:
        # In this order, an item that was masked when it came in is known again after its key was purged.
        return without_shown_date(self._eraser.in_text(mask_secrets(text.strip())))

    def _take_file(self, path: Path) -> str | None:
        name, limit = self._name_for(path), self._context.settings.max_artifact_bytes
        if fs.getsize(path) > limit:
            self.problems.append(f"{name}: It is larger than the limit of {human_size(limit)}, so it was not kept.")
            return None
        original = fs.read_bytes(path)
        data = self._eraser.in_bytes(original) if self._eraser.active else original
        hashes = {Blob.of(original).sha256, Blob.of(data).sha256}
        # A file that a chat or a folder save brought has not been read for the state yet.
        own_name = self._names_by_content.get(Blob.of(data).sha256)
        if own_name and self._past.imported_contents.isdisjoint(hashes):
            self.files[own_name] = data
            return own_name
        is_purged = any(self._past.purged.has_file(name, each) for each in hashes)
        if is_purged or name in self._deleted or not self._past.contents.isdisjoint(hashes):
            return None
        self.files[name] = data
        return name

    def _name_for(self, path: Path) -> str:
        """A file of the project's own folder goes by its path there. Any other must not take that name."""
        linked = working_folders(self._context, self._folder, path.parent) if self._folder else []
        if not (name := next(filter(None, (below(path, base) for base in linked)), None)):
            checkout = checkout_of(path.parent)
            tops = [checkout and checkout.top, self._found_in and real_path(self._found_in), path.parent]
            name = next(Path(_FOREIGN_FILES, top.name, inner) for top in tops if top and (inner := below(path, top)))
        return safe_name(self._eraser.in_text(scrub(name.as_posix())))

    @property
    def added(self) -> list[Item]:
        # Resume opens with how to resume, but an import replaces no text.
        field = "next_steps" if "resume_instructions" in self._filled_texts else "resume_instructions"
        request = [Item(field, reading_request(self.unread, is_step=field == "next_steps"))] if self.unread else []
        return [*self._added.values(), *request]

    @property
    def retired(self) -> list[Retired]:
        """Those that the project holds and the source has ended, unless the user took one back after that."""
        ended = self._ended.keys() - self._holding - self._past.retired
        return [each for key, each in self._ended.items() if key in ended and key in self._current]

    @property
    def retired_before(self) -> list[Retired]:
        """Decisions that ended before they came in. They are kept for "why did we drop that?"."""
        unknown = self._ended.keys() - self._holding - self._past.items
        return [each for key, each in self._ended.items() if key in unknown and each.field == "decisions"]

    def request(self) -> SaveRequest | None:
        added, retired, retired_before = self.added, self.retired, self.retired_before
        if not (added or retired or retired_before or self.files):
            return None
        texts: dict[str, Any] = {item.field: item.text for item in added if item.field in TEXT_FIELDS}
        lists: dict[str, Any] = {
            field: list_value(field, [item for item in added if item.field == field]) for field in LIST_FIELDS
        }
        state, add = State(**texts), State(**lists)
        return SaveRequest(
            working_folder=str(self._found_in) if self._found_in else None,
            title=f"Imported {file_groups(self.files)}" if self.files else "Imported items",
            # Notes name the files of their repository, and nobody meant to hand those over.
            dismissed=[*missing_file_ids(state, {}).values(), *missing_file_ids(add, {}).values()],
            source_platform=PLATFORM,
            state=state,
            add=add,
            retire={Item(each.field, each.item).id: each.reason for each in retired},
            retired_before=retired_before,
            days=self.days,
            artifacts=[Artifact.binary(name, data) for name, data in self.files.items()],
            base=self._past.head.version or None,
        )
