"""One project's folder."""

import itertools
import os
import re
from collections.abc import Iterator, Sequence

from attrs import evolve, frozen

from stateark_core.disk import fs
from stateark_core.disk.files import Disk, chunks, stored_path
from stateark_core.disk.index import INDEX_FILE, StoredIndex, VersionIndex, describe, remembered_labels
from stateark_core.disk.versions import Reading, VersionReader
from stateark_core.errors import DamagedError
from stateark_core.logs import suppress_and_log
from stateark_core.model import codec, records
from stateark_core.model.journal import JournalEntry
from stateark_core.model.purged import Purged
from stateark_core.model.savepoint import Savepoint, VersionInfo, options_of
from stateark_core.model.tending import ProjectOptions, Tending, later_options
from stateark_core.model.text import scrub
from stateark_core.model.versions import is_label, numbers

NAMES_FILE = "names.json"
PURGED_FILE = "purged.json"
SET_ASIDE = "set-aside"
# Followed by a hash of what is being purged. It is there from the start of a purge to its end.
PURGING_PREFIX = ".purging-"


@frozen
class Names:
    """`names.json`, written by a rename. Versions keep the name that they were saved under."""

    name: str
    former_names: tuple[str, ...] = ()


@frozen
class _Seen:
    """An index, with everything that it was worked out from."""

    listing: list[str]
    stored: bytes | None
    names: bytes | None
    index: VersionIndex


@frozen
class _Named:
    """A name, the files that gave it, and a version whose folder shows that the project exists."""

    signature: tuple[object, ...]
    name: str
    version: str


class ProjectFolder:
    def __init__(self, path: str, disk: Disk, reader: VersionReader) -> None:
        self.path = path
        self.slug = os.path.basename(path)
        self.disk = disk
        self.reader = reader
        # For the last version that had to get its dates from its history: its id, and those.
        self.worked_out_tending: tuple[str, Tending] | None = None
        self._seen: _Seen | None = None
        self._named: _Named | None = None
        self._journal_seen: tuple[bytes, list[JournalEntry], list[str]] = (b"", [], [])

    def version_path(self, label: str) -> str:
        return f"{self.path}{os.sep}{label}"

    def read(self, label: str) -> Reading:
        return self.reader.read(self.version_path(label))

    def load(self, label: str) -> Savepoint:
        return self.read(label).whole()

    def meta(self, label: str) -> Savepoint | None:
        """A version without its state, files and journal, or None when its meta.json cannot be read."""
        return self.reader.meta(self.version_path(label))

    def page_was_edited(self, label: str) -> bool | None:
        """Whether a version's state.md is not as it was written. None when the version does not record that."""
        meta, page = self.reader.files(self.version_path(label), (records.META, records.STATE_PAGE))
        return page is not None and records.page_was_edited(meta or b"", page)

    def copy_aside(self, relative: str, occasion: str) -> str:
        """Like `set_aside`, but the file stays where it is too."""
        place = f"{SET_ASIDE}/{occasion}/{relative}"
        self.disk.make_folders(os.path.dirname(f"{self.path}/{place}"))
        with self.disk.open(stored_path(self.path, relative)) as stream:
            self.disk.replace(f"{self.path}/{place}", chunks(stream))
        return place

    def with_sync_status(self, savepoint: Savepoint) -> Savepoint:
        """A version that was just written, with what a push has since recorded in its meta.json."""
        meta = (savepoint.cloud_sync == "pending" and self.meta(savepoint.version)) or savepoint
        return evolve(savepoint, cloud_sync=meta.cloud_sync, cloud_sync_error=meta.cloud_sync_error)

    def index(self) -> VersionIndex:
        """The versions that are on disk now. project.json only spares reading each one's meta.json."""
        # Read before the listing, so that it never names a version that the listing lacks.
        stored = self.disk.read(f"{self.path}/{INDEX_FILE}")
        listing = self.disk.names_in(self.path)
        names = self.disk.read(f"{self.path}/{NAMES_FILE}") if NAMES_FILE in listing else None
        seen = self._seen
        if seen and (seen.stored, seen.names) == (stored, names) and seen.listing == listing:
            return seen.index
        index = self._build(listing, StoredIndex.decode(stored), names)
        if all(info.id for info in index.versions.values()):
            self._seen = _Seen(listing, stored, names, index)
        return index

    def name(self) -> str | None:
        """The project's name, or None when the folder holds no version. It costs the same for any history."""
        named, signature = self._named, self._name_signature()
        if named and named.signature == signature and fs.lexists(self.version_path(named.version)):
            return named.name
        index = self.index()
        self._named = _Named(signature, index.name, index.newest) if index.newest and signature[0] else None
        return index.name if index.newest else None

    def _name_signature(self) -> tuple[object, ...]:
        return _identity(f"{self.path}/{INDEX_FILE}"), _identity(f"{self.path}/{NAMES_FILE}")

    def may_have_options(self) -> bool:
        """A quick look that spares parsing the index. Only one that this release wrote last can say no."""
        data = self.disk.read(f"{self.path}/{INDEX_FILE}") or b""
        return b'"options"' in data or not re.search(rb'"highest_version": (".+"),\s+"options_through": \1', data)

    def true_index(self) -> VersionIndex:
        """The index as the version folders give it, taking only names and lost numbers from the cache."""
        stored = StoredIndex.decode(self.disk.read(f"{self.path}/{INDEX_FILE}"))
        distrusted = evolve(stored, options=None, versions=tuple(evolve(info, id="") for info in stored.versions))
        names = self.disk.read(f"{self.path}/{NAMES_FILE}")
        return self._build(self.disk.names_in(self.path), distrusted, names)

    def write_index(self, index: VersionIndex) -> None:
        """Call with the lock held. A cache that cannot be written is simply rebuilt next time."""
        with suppress_and_log(OSError):
            data = index.encode()
            self.disk.replace(f"{self.path}/{INDEX_FILE}", [data], durable=False)
            listing = self.disk.names_in(self.path)
            others = set(listing).difference(index.versions)
            self._seen = None
            if len(listing) - len(others) == len(index.versions) and not any(map(is_label, others)):
                names = self.disk.read(f"{self.path}/{NAMES_FILE}") if NAMES_FILE in others else None
                written = evolve(index, other_names=tuple(sorted(others)), stale=False, from_first_release=False)
                self._seen = _Seen(listing, data, names, written)
                self._named = _Named(self._name_signature(), index.name, index.newest or "")

    def parsed_journal(self) -> tuple[list[JournalEntry], list[str]]:
        """The journal's entries and broken lines. It mostly grows, so only its new lines are parsed."""
        data = self.disk.read(f"{self.path}/{records.JOURNAL}") or b""
        seen, entries, fragments = self._journal_seen
        if not (seen.endswith(b"\n") and data.startswith(seen)):
            seen, entries, fragments = b"", [], []
        new_entries, new_fragments = records.decode_journal(data[len(seen) :])
        self._journal_seen = data, entries + new_entries, fragments + new_fragments
        return entries + new_entries, fragments + new_fragments

    def write_names(self, names: Names) -> None:
        self.disk.replace(f"{self.path}/{NAMES_FILE}", [codec.encode(codec.as_row(names))])

    def purged(self) -> Purged:
        data = self.disk.read(f"{self.path}/{PURGED_FILE}")
        try:
            return codec.structure(codec.parse(data), Purged) if data else Purged()
        except codec.MalformedError as error:
            raise DamagedError(f"{PURGED_FILE} cannot be read: {error}. Run `stateark verify --repair`.") from error

    def set_aside(self, relative: str, occasion: str) -> str:
        """Move something out of the way without discarding it. Returns its new place."""
        place = f"{SET_ASIDE}/{occasion}/{relative}"
        self.disk.move(f"{self.path}/{relative}", f"{self.path}/{place}")
        return place

    def _build(self, listing: list[str], stored: StoredIndex, names_data: bytes | None) -> VersionIndex:
        labels = sorted(filter(is_label, listing), key=numbers)
        missing = sorted(remembered_labels(stored).difference(labels), key=numbers)
        versions, options = self._describe_all(labels, stored.versions)
        names = _decode_names(names_data)
        name, description = stored.name.strip(), stored.description
        stale = not name or [info.version for info in stored.versions] != labels
        if stale and (newest := self._newest_meta(labels)):
            name, description = name or newest.project_name.strip(), newest.project_description or description
        return VersionIndex(
            options=later_options(stored.options, *options, *self._options_after(stored.options_through, labels)),
            name=names.name if names else name or scrub(self.slug),
            slug=self.slug,
            description=description,
            created_at=stored.created_at or (versions[labels[0]].created_at if labels else ""),
            former_names=names.former_names if names else (),
            versions=versions,
            missing=tuple(missing),
            highest_remembered=stored.highest_version if is_label(stored.highest_version) else None,
            other_names=tuple(sorted(set(listing).difference(labels))),
            stale=stale,
            from_first_release=stored.options_through != stored.highest_version,
            unknown_keys=stored.unknown_keys,
        )

    def _describe_all(
        self, labels: Sequence[str], cached: Sequence[VersionInfo]
    ) -> tuple[dict[str, VersionInfo], list[ProjectOptions | None]]:
        """Each version's row, and the options of those whose meta.json had to be read for it."""
        options = []
        rows = {info.version: info for info in cached}
        versions: dict[str, VersionInfo] = {}
        labels_by_id: dict[str, str] = {}
        previous: tuple[str, ...] = ()
        for label in labels:
            info = rows.get(label)
            if not (info and info.id and all(parent in versions for parent in info.parent_versions)):
                if meta := self.meta(label):
                    unknown_keys = info.unknown_keys if info else {}
                    options.append(options_of(meta))
                    info = evolve(describe(meta, versions, labels_by_id), unknown_keys=unknown_keys)
                else:
                    # Without an id, the row is looked at again each time.
                    info = evolve(info or VersionInfo(version=label), id="", parent_versions=previous)
            versions[label], labels_by_id[info.id], previous = info, label, (label,)
        return versions, options

    def _options_after(self, through: str, labels: Sequence[str]) -> Iterator[ProjectOptions | None]:
        """The first release indexes the versions that it pulls or imports without their options."""
        for label in itertools.takewhile(lambda each: each != through, reversed(labels)):
            if b'"options"' in (self.reader.file(self.version_path(label), records.META) or b""):
                yield options_of(self.meta(label) or Savepoint())

    def _newest_meta(self, labels: Sequence[str]) -> Savepoint | None:
        return next(filter(None, map(self.meta, labels[::-1])), None)


def _identity(path: str) -> tuple[int, int, int] | None:
    try:
        status = fs.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def _decode_names(data: bytes | None) -> Names | None:
    try:
        names = codec.structure(codec.parse(data), Names) if data else None
    except codec.MalformedError:
        return None
    return names if names and names.name.strip() else None
