"""Erasing a file or a text from a project's whole history. Every step can be run again."""

import contextlib
import functools
import os
import re
from collections.abc import Iterator
from typing import Any

from attrs import evolve
from blake3 import blake3

from stateark_core.chats.erasing import erasures, forget_places
from stateark_core.chats.files import SUFFIX, ChatFolder
from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.contents import STAGING_PREFIX
from stateark_core.disk.files import TEMPORARY_PREFIX, random_suffix, walk_files
from stateark_core.disk.folder import NAMES_FILE, PURGED_FILE, PURGING_PREFIX, SET_ASIDE, Names
from stateark_core.disk.index import INDEX_FILE
from stateark_core.disk.purge_marks import DONE_FILE, note_as_done
from stateark_core.disk.revision import finish_revision, unfinished_revisions
from stateark_core.disk.staging import Staging
from stateark_core.errors import InvalidInputError, StorageError
from stateark_core.model import codec, records
from stateark_core.model.artifacts import ARTIFACTS, Blob, FileEntry
from stateark_core.model.chats import CHATS
from stateark_core.model.file_names import plain_name
from stateark_core.model.purged import PLACEHOLDER, Eraser, Purged
from stateark_core.model.records import JOURNAL, KEPT, MANIFEST, META, STATE, STATE_PAGE, UNUSED_INPUT
from stateark_core.model.savepoint import Savepoint, Snapshot
from stateark_core.model.text import listing
from stateark_core.search.cache_files import erase_search_caches, is_search_cache
from stateark_core.upkeep.erasure import Erasure
from stateark_core.write.locking import lock_project
from stateark_core.write.writer import Writer

_SHORTEST_TEXT = 4
_DISPOSABLE = (STAGING_PREFIX, TEMPORARY_PREFIX)


def purge(context: Context, name: str, *, file: str | None, text: str | None, dry_run: bool) -> list[str]:
    """The places, relative to the project's folder, that held it."""
    if (file is None) == (text is None) or not (file or text):
        raise InvalidInputError("purge takes either a file's name or a text.")
    if text is not None and (len(text.strip()) < _SHORTEST_TEXT or text in PLACEHOLDER):
        raise InvalidInputError(
            f"The text needs {_SHORTEST_TEXT} characters or more, and cannot be part of {PLACEHOLDER}."
        )
    with lock_project(context, name) as writer:
        if text and any(text in label for label in (writer.index.name, writer.folder.slug)):
            raise InvalidInputError("The project's name holds that text. Rename the project first.")
        if not dry_run:
            # Even if the versions no longer hold it, an index that is out of date may.
            erase_search_caches(writer.folder)
            ChatFolder(writer.folder).forget_outlines()
        # Looking comes first, so that a purge which finds nothing leaves no mark.
        places = _Purge(writer, file, text, dry_run=True).run()
        purge = _Purge(writer, file, text, dry_run=False) if not dry_run else None
        if not (purge and (places or purge.was_interrupted)):
            return places
        purge.run()
        change = writer.change("purge")
    context.announce(change)
    if purge.stuck:
        raise StorageError(
            f"The purge is not finished: {listing(purge.stuck, 5)} in {change.path} could not be changed. "
            "Close any program that has it open, then purge again."
        )
    return places


class _Purge:
    def __init__(self, writer: Writer, file: str | None, text: str | None, *, dry_run: bool) -> None:
        self._writer = writer
        self._folder = writer.folder
        self._disk = writer.folder.disk
        self._text = text
        self._dry_run = dry_run
        self._wanted = plain_name(file or "")
        self._places: list[str] = []
        # The places that the filesystem would not let go of.
        self.stuck: list[str] = []
        entries = {entry for label in writer.index.versions for entry in self._folder.read(label).savepoint.files}
        # An encoding that any version states holds for the file's earlier and kept copies too.
        self._eraser = Eraser([text] if text else [], encodings=filter(None, {entry.encoding for entry in entries}))
        self._dropped = {(entry.name, entry.sha256 or "") for entry in entries if self._is_wanted(entry)}
        self._names = {name for name, _ in self._dropped} | {self._wanted} - {""}

    @property
    def _marker(self) -> str:
        target = f"{self._folder.purged().salt} {self._text or self._wanted}"
        return f"{self._folder.path}/{PURGING_PREFIX}{blake3(target.encode()).hexdigest(8)}"

    @property
    def was_interrupted(self) -> bool:
        return any(name.startswith(PURGING_PREFIX) for name in self._writer.index.other_names) and fs.exists(
            self._marker
        )

    @contextlib.contextmanager
    def _going_on_if_stuck(self, place: str) -> Iterator[None]:
        """One file that another program holds must not keep all the others from being purged."""
        try:
            yield
        except PermissionError as error:
            held = os.path.relpath(error.filename, self._folder.path).replace(os.sep, "/") if error.filename else place
            self.stuck = list(dict.fromkeys([*self.stuck, self._eraser.in_text(held)]))

    def run(self) -> list[str]:
        if not self._dry_run:
            self._remember()
            self._disk.replace(self._marker, [])
            for name in self._disk.names_in(self._folder.path):
                if name.startswith(_DISPOSABLE):
                    with self._going_on_if_stuck(name):
                        self._disk.remove(f"{self._folder.path}/{name}")
        keep = (lambda data: Blob("", len(data))) if self._dry_run else self._writer.incoming.add
        erasure = Erasure(self._eraser, self._is_wanted, keep)
        handled = {INDEX_FILE, NAMES_FILE, PURGED_FILE, DONE_FILE, JOURNAL}
        for label in self._writer.index.versions:
            if not (reading := self._folder.read(label)).faults:
                with self._going_on_if_stuck(label):
                    self._version(reading.savepoint, erasure)
                handled |= {f"{label}/{name}" for name in (STATE, META, MANIFEST, JOURNAL)}
                if self._folder.page_was_edited(label) is False:
                    handled.add(f"{label}/{STATE_PAGE}")
        for label in () if self._dry_run else unfinished_revisions(self._disk.names_in(self._folder.path)):
            with self._going_on_if_stuck(label):
                finish_revision(self._folder, label)
        self._journal()
        handled |= self._chats()
        self._sweep(handled)
        self._names_and_index()
        if self.stuck:
            self._disk.replace(self._marker, ["\n".join(self.stuck).encode()])
        elif not self._dry_run:
            self._disk.remove(self._marker)
            self._disk.sync_folder(self._folder.path)
        return list(dict.fromkeys(self._places))

    def _is_wanted(self, entry: FileEntry) -> bool:
        return bool(self._wanted) and self._wanted in (plain_name(entry.name), plain_name(entry.original_name or ""))

    def _remember(self) -> None:
        """Marks that keep the content from coming back with a pull or an import."""
        purged = self._folder.purged()
        purged = evolve(purged, salt=purged.salt or random_suffix())
        kept = [
            (name, path) for path in walk_files(self._folder.path) if (name := self._copy_of(path)) and KEPT in path
        ]
        measured = [(name, (self._disk.measure(f"{self._folder.path}/{path}") or ("",))[0]) for name, path in kept]
        purged = purged.with_text(self._text) if self._text else purged.with_files([*self._dropped, *measured])
        self._disk.replace(f"{self._folder.path}/{PURGED_FILE}", [codec.encode(purged)])
        if self._text:
            note_as_done(self._folder, [Purged(purged.salt).with_text(self._text).texts[0].digest])

    def _version(self, old: Savepoint, erasure: Erasure) -> None:
        new = erasure.of(old, functools.partial(self._writer.read, look_in=[old.version]))
        old_records, new_records = records.encode_records(old), records.encode_records(new)
        changed_records = [name for name, data in new_records.items() if data != old_records[name]]
        if not changed_records:
            return
        before, after = Snapshot.of(old).files, Snapshot.of(new).files
        gone = [entry for name, entry in before.items() if name not in after and not entry.pending]
        changed = [e for name, e in after.items() if e.sha256 != (before[name].sha256 if name in before else None)]
        touched = [*(entry.relative_path for entry in [*gone, *changed]), *changed_records, STATE_PAGE]
        self._places += [f"{old.version}/{name}" for name in touched]
        if self._dry_run:
            return
        with Staging(self._folder) as staging:
            carrier = self._writer.carrier(staging, self._writer.index.versions[old.version].parent_versions)
            for entry in changed:
                carrier.place(entry)
            self._writer.revise(staging, new, [entry.relative_path or "" for entry in gone])
        self._writer.incoming.in_memory.clear()

    def _journal(self) -> None:
        data = self._disk.read(f"{self._folder.path}/{JOURNAL}") or b""
        entries, fragments = records.decode_journal(data)
        lines = records.encode_journal(map(self._eraser.in_note, entries))
        broken = "".join(f"{line}\n" for line in fragments).encode()
        if lines + self._eraser.in_bytes(broken) != records.encode_journal(entries) + broken:
            self._rewrite(JOURNAL, lines + self._eraser.in_bytes(broken))

    def _chats(self) -> set[str]:
        """The places that this has seen to. A chat holds no file's content, so only a text concerns it."""
        folder = ChatFolder(self._folder)
        with self._going_on_if_stuck(CHATS):
            for chat, erased in erasures(folder, self._eraser) if self._text else ():
                self._rewrite(f"{CHATS}/{chat.id}{SUFFIX}", erased)
            if self._text and not self._dry_run:
                forget_places(folder, self._eraser)
        return {f"{CHATS}/{place}" for place in folder.own_files()}

    def _sweep(self, handled: set[str]) -> None:
        """Kept copies, set-aside bytes, conflict copies and damaged files are searched as raw bytes."""
        clean: set[tuple[int, int]] = set()
        for place in list(walk_files(self._folder.path)):
            path = f"{self._folder.path}/{place}"
            is_own = place.startswith(PURGING_PREFIX) or is_search_cache(place.partition("/")[0])
            if place in handled or is_own or fs.islink(path):
                continue
            if self._copy_of(place):
                self._rewrite(place, None)
                continue
            status = fs.lstat(path)
            if (self._text or _quotes_files(place)) and (status.st_dev, status.st_ino) not in clean:
                with self._going_on_if_stuck(place):
                    data = self._disk.read(path) or b""
                    if (erased := self._erased(data)) != data:
                        self._rewrite(place, erased)
                    elif status.st_ino:
                        clean.add((status.st_dev, status.st_ino))
            self._rename_if_named_so(place)

    def _copy_of(self, place: str) -> str | None:
        """The purged file's name, if this place holds a copy of it."""
        match = re.search(rf"(?:^|/)(?:{ARTIFACTS}|{KEPT}/[^/]+)/(.+)", place)
        return match[1] if match and plain_name(match[1]) in self._names else None

    def _erased(self, data: bytes) -> bytes:
        if self._text:
            return self._eraser.in_bytes(data)
        try:
            remaining = self._without_file(value := codec.parse(data))
        except codec.MalformedError:
            # A state.md lists the file, and may quote it, each in a bullet of its own.
            names = b"|".join(re.escape(name.encode()) for name in self._names)
            return re.sub(rb"(?m)^- (?:\[\w+\] )?(?:\w+: )?(?:%b)(?![\w./-]).*\n(?:  .*\n)*" % names, b"", data)
        return data if remaining == value else codec.encode(remaining)

    def _without_file(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._without_file(item) for item in value]
        if not isinstance(value, dict):
            return value
        if any(
            isinstance(value.get(key), str) and plain_name(value[key]) in self._names
            for key in ("name", "path", "artifact")
        ):
            return PLACEHOLDER
        return {key: self._without_file(item) for key, item in value.items() if key not in self._names}

    def _rename_if_named_so(self, place: str) -> None:
        match = re.fullmatch(rf"(.*?(?:{ARTIFACTS}|{KEPT}/[^/]+)/)(.+)", place)
        if match and (name := self._eraser.in_text(match[2])) != match[2]:
            self._places.append(place)
            if not self._dry_run:
                target = f"{self._folder.path}/{match[1]}{random_suffix()}/{name}"
                self._disk.move(f"{self._folder.path}/{place}", target)
                self._remove_empty_folders(place)

    def _rewrite(self, place: str, data: bytes | None) -> None:
        self._places.append(place)
        if self._dry_run:
            return
        with self._going_on_if_stuck(place):
            if data is None:
                self._disk.remove(f"{self._folder.path}/{place}")
                self._remove_empty_folders(place)
            else:
                self._disk.replace(f"{self._folder.path}/{place}", [data])

    def _remove_empty_folders(self, place: str) -> None:
        self._disk.remove_empty_folders(self._folder.path, place.rpartition("/")[0])

    def _names_and_index(self) -> None:
        index, erase = self._writer.index, self._eraser.in_text
        former = tuple(name for name in index.former_names if erase(name) == name)
        if former != index.former_names:
            self._places.append(NAMES_FILE)
        quoted = [index.description, *index.aliases, *(info.title for info in index.versions.values())]
        if any(text and erase(text) != text for text in quoted):
            self._places.append(INDEX_FILE)
        if not self._dry_run:
            if former != index.former_names:
                self._folder.write_names(Names(index.name, former))
            fresh = self._folder.true_index()
            description = fresh.description and erase(fresh.description)
            cleaned = evolve(
                fresh, description=description, unknown_keys=self._eraser.in_json(dict(fresh.unknown_keys))
            )
            self._disk.replace(f"{self._folder.path}/{INDEX_FILE}", [cleaned.encode()])
            if cleaned.options != index.options:
                self._writer.context.catalog.note_changed_options()


def _quotes_files(place: str) -> bool:
    """Kept input, and records that were set aside, name files and may quote them."""
    is_record = place.endswith((f"/{MANIFEST}", f"/{META}", f"/{STATE_PAGE}"))
    is_old_record = place.startswith(f"{SET_ASIDE}/") and is_record
    return f"/{ARTIFACTS}/" not in place and (is_old_record or place.endswith(UNUSED_INPUT))
