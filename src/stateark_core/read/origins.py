"""Where each statement of a version came from. Versions that do not record it get it from their history, once."""

import bisect
import contextlib
import functools
import itertools
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from attrs import evolve, frozen

from stateark_core.disk import fs
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.logs import suppress_and_log
from stateark_core.model import codec, records
from stateark_core.model.journal import is_routine
from stateark_core.model.results import DatedItem
from stateark_core.model.savepoint import Savepoint, tending_of
from stateark_core.model.state import Item, all_items, long_id, text_items
from stateark_core.model.tending import Origin, Tending, decode_origins, encode_origins, short_id
from stateark_core.model.text import day_of
from stateark_core.model.versions import numbers
from stateark_core.render.savepoint import GO_STALE, age_text

_CACHE = ".origins-cache.json"
# A shorter walk is quicker than a file is worth.
_CACHED_FROM_VERSIONS = 10
_NEW_ITEMS_FOR_A_REVIEW = 15


@frozen
class _Cached:
    version_id: str
    tending: Tending


def statements(savepoint: Savepoint) -> Iterator[Item]:
    yield from text_items(savepoint.state)
    yield from all_items(savepoint.state)
    yield from savepoint.unconfirmed


def origin_in(savepoint: Savepoint) -> Origin:
    return Origin(day_of(savepoint.created_at), short_id(savepoint.id))


def complete_tending(
    folder: ProjectFolder, index: VersionIndex, savepoint: Savepoint
) -> tuple[Tending, dict[str, Origin]]:
    """A version's tending, and the origin of each of its statements by long id."""
    wanted = {long_id(item.field, item.text) for item in statements(savepoint)}
    for tending in _known_tendings(folder, savepoint):
        if wanted <= (origins := decode_origins(tending)).keys():
            return tending, origins
    tending, origins, walked = _from_history(folder, index, savepoint, wanted)
    tending = evolve(tending, origins=encode_origins(origins))
    folder.worked_out_tending = savepoint.id, tending
    if walked >= _CACHED_FROM_VERSIONS and savepoint.version == index.latest and fs.access(folder.path, os.W_OK):
        with suppress_and_log(OSError):
            folder.disk.replace(
                f"{folder.path}/{_CACHE}", [codec.encode(_Cached(savepoint.id, tending))], durable=False
            )
    return tending, origins


def _known_tendings(folder: ProjectFolder, savepoint: Savepoint) -> Iterator[Tending]:
    yield from filter(None, [tending_of(savepoint)])
    if folder.worked_out_tending and folder.worked_out_tending[0] == savepoint.id:
        yield folder.worked_out_tending[1]
    with contextlib.suppress(codec.MalformedError):
        cached = codec.structure(codec.parse(folder.disk.read(f"{folder.path}/{_CACHE}") or b""), _Cached)
        if cached.version_id == savepoint.id:
            yield cached.tending


@frozen
class _Passed:
    """What the walk through history needs of a version."""

    origin: Origin
    tending: Tending | None
    ids: set[str]

    @classmethod
    def of(cls, savepoint: Savepoint) -> Self:
        ids = {long_id(item.field, item.text) for item in statements(savepoint)}
        return cls(origin_in(savepoint), tending_of(savepoint), ids)

    @classmethod
    def read(cls, folder: ProjectFolder, label: str) -> Self:
        """An upgrade walks a year of versions at the first Resume, so this builds no more of each than it must."""
        path = folder.version_path(label)
        meta, state = folder.reader.files(path, (records.META, records.STATE))
        try:
            bare, unconfirmed = records.decode_meta_apart(meta or b"", Path(path))
            passed = cls.of(evolve(bare, state=records.decode_state(state or b"")))
        except codec.MalformedError:
            return cls.of(folder.read(label).savepoint)
        passed.ids.update(itertools.starmap(long_id, unconfirmed))
        return passed


def _from_history(
    folder: ProjectFolder, index: VersionIndex, savepoint: Savepoint, wanted: set[str]
) -> tuple[Tending, dict[str, Origin], int]:
    """Follow each statement back through the versions that hold it, to one that records its origin or brought it."""
    origins: dict[str, Origin] = {}
    nearest, walked = None, 0
    waiting = [(savepoint.version, _Passed.of(savepoint), wanted)]
    while waiting:
        label, version, ids = waiting.pop()
        nearest, walked = nearest or version.tending, walked + 1
        recorded = decode_origins(version.tending or Tending())
        origins |= {each: recorded[each] for each in ids & recorded.keys()}
        ids = ids - recorded.keys()
        for earlier in index.versions[label].parent_versions if ids and label in index.versions else ():
            parent = _Passed.read(folder, earlier)
            if held := ids & parent.ids:
                waiting.append((earlier, parent, held))
                ids = ids - held
        origins |= dict.fromkeys(ids, version.origin)
    return nearest or Tending(), origins, walked


class Dates:
    """The dates of one version's statements."""

    def __init__(self, folder: ProjectFolder, index: VersionIndex, savepoint: Savepoint) -> None:
        self._index = index
        self._savepoint = savepoint
        self.tending, self._origins = complete_tending(folder, index, savepoint)
        self._last_review = index.labels_by_short_id.get(self.tending.last_review or "")

    def of(self, item: Item) -> DatedItem:
        date, label = self._date_and_version(item)
        return DatedItem(
            item=item,
            date=date,
            version=label,
            source_platform=self._index.versions[label].source_platform if label else None,
            saves_unchanged=self._saves_unchanged(label),
        )

    def knows(self, item: Item) -> bool:
        return long_id(item.field, item.text) in self._origins

    def age(self, item: Item) -> str:
        date, label = self._date_and_version(item)
        return age_text(date, label, self._saves_unchanged(label) if item.field in GO_STALE else 0)

    def _date_and_version(self, item: Item) -> tuple[str, str | None]:
        date, version_id = self._origins.get(long_id(item.field, item.text)) or origin_in(self._savepoint)
        return date, self._index.labels_by_short_id.get(version_id)

    @functools.cached_property
    def due_for_review(self) -> int:
        """How many items came in since the last review or the first save, or 0 while they are few."""
        if len(self._origins) < _NEW_ITEMS_FOR_A_REVIEW:
            return 0
        items = [*all_items(self._savepoint.state), *itertools.filterfalse(is_routine, self._savepoint.unconfirmed)]
        labels = self._index.labels_by_short_id
        # The first save is the first that said anything, which the one from `init` does not.
        brought = (labels.get(each.version_id) for each in self._origins.values())
        places = {label: place for place, label in enumerate(self._index.versions)}
        since = (
            places[self._last_review]
            if self._last_review
            else min(map(places.__getitem__, filter(None, brought)), default=0)
        )
        sources = (labels.get(self._origins[long_id(item.field, item.text)].version_id) for item in items)
        new = sum(places[label] > since for label in sources if label)
        return new if new >= _NEW_ITEMS_FOR_A_REVIEW else 0

    def _saves_unchanged(self, label: str | None) -> int:
        """The saves on this branch since the version `label`, or since a later review."""
        if (since := max(map(numbers, filter(None, [label, self._last_review])), default=None)) is None:
            return 0
        own = bisect.bisect(self._branch, numbers(self._savepoint.version), key=numbers)
        return max(own - bisect.bisect(self._branch, since, key=numbers), 0)

    @functools.cached_property
    def _branch(self) -> list[str]:
        return [label for label, info in self._index.versions.items() if info.branch == self._savepoint.branch]
