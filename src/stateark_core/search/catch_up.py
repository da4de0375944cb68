"""Adding to an index what a project has said since the index was built."""

import itertools
import json
from datetime import UTC, datetime
from typing import Any

import attrs
from blake3 import blake3

from stateark_core.disk.files import random_suffix
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.journal import Journal
from stateark_core.errors import DamagedError
from stateark_core.logs import logger
from stateark_core.model import codec
from stateark_core.model.artifacts import FileEntry, artifact_path
from stateark_core.model.file_names import is_contained
from stateark_core.model.journal import JournalEntry
from stateark_core.model.state import text_key
from stateark_core.model.text import one_line
from stateark_core.read.head import branch_head
from stateark_core.search.entries import CODE, PROSE, Entry, Status
from stateark_core.search.freshness import Signature, times_text
from stateark_core.search.passages import passages, text_of
from stateark_core.search.versions import FileKey, Statement, file_key, said_in, statement_of, statements_of
from stateark_core.search.word_index import WordIndex

# Starts the keys of entries that no version holds: the project's name, and the notes that wait.
_PASSING = "\n"
# What a statement counts as, when it has had several origins. Another branch may still have a retired item.
_ORIGINS = ("journal", "state", "retired")


class WithdrawnError(Exception):
    """The index has words that the project no longer does. FTS5 keeps deleted words, so it must be built anew."""


def is_current(index: WordIndex, folder: ProjectFolder, signature: Signature) -> bool:
    facts = index.facts
    is_same = facts["signature"] == attrs.asdict(signature, recurse=False) and not signature.in_revision
    return is_same and _damage_is_as_it_was(facts, folder)


def can_be_extended(index: WordIndex, folder: ProjectFolder, signature: Signature) -> bool:
    """True when all that it was built from still stands."""
    known = index.facts["signature"]
    labels = list(known["versions"])
    if known["purges"] != signature.purges or labels != list(signature.versions)[: len(labels)]:
        return False
    # A push changes a version's times, and so does a copy of the store.
    touched = (label for label in labels if known["versions"][label] != signature.versions[label])
    is_unchanged = all(said_in(folder, label).digest == index.facts["digests"][label] for label in touched)
    return (
        is_unchanged
        and not (signature.in_revision or known["in_revision"])
        and _damage_is_as_it_was(index.facts, folder)
    )


def _damage_is_as_it_was(facts: dict[str, Any], folder: ProjectFolder) -> bool:
    return all(times == times_text(folder.path, [place]) for place, times in facts["damaged"].items())


class CatchUp:
    """Fills an `index` that is empty or `can_be_extended`."""

    def __init__(self, index: WordIndex, folder: ProjectFolder, signature: Signature) -> None:
        self._index = index
        self._folder = folder
        self._signature = signature
        self._digests: dict[str, str] = dict(index.facts.get("digests", {}))
        self._damaged: dict[str, str] = dict(index.facts.get("damaged", {}))
        self._entries = {entry.key: entry for entry in index.entries()}
        self._ids = itertools.count(max((entry.id for entry in self._entries.values()), default=0) + 1)
        self._known_files = index.files()
        self._new_files: list[tuple[int, str, str, str]] = []
        self._places: dict[FileKey, tuple[int, list[list[Any]]]] = {}
        # Statements whose words are not in the index as they now stand.
        self._unindexed: dict[str, Entry] = {}
        self._order = {label: place for place, label in enumerate(signature.versions)}
        self._times: dict[str, float | None] = {}

    def run(self) -> None:
        passing = [self._entries.pop(key) for key in list(self._entries) if key.startswith(_PASSING)]
        for entry in passing:
            self._index.remove_words(entry)
        self._take_versions([label for label in self._signature.versions if label not in self._digests])
        project, notes = Journal(self._folder).pending()
        if project.versions:
            self._set_statuses(project)
            self._take_passing(project, notes)
        if not all(map(self._is_still_said, passing)):
            raise WithdrawnError
        for entry in self._unindexed.values():
            self._index.add_words(entry, entry.whole_text)
        signature = attrs.asdict(self._signature, recurse=False)
        facts: dict[str, Any] = {
            "name": project.name,
            "signature": signature,
            "digests": self._digests,
            "damaged": self._damaged,
            # Two builds from the same versions may number their entries differently.
            "build": random_suffix(),
        }
        lengths = {entry.file: entry.siblings for entry in self._entries.values() if entry.end}
        facts["passages_per_file"] = sum(lengths.values()) / len(lengths) if lengths else 1
        self._index.finish(self._entries.values(), self._new_files, facts)

    def _is_still_said(self, passing: Entry) -> bool:
        heirs = map(self._entries.get, (passing.key, passing.key.removeprefix(_PASSING)))
        return any(heir and passing.reason in heir.reason for heir in heirs)

    def _take_versions(self, labels: list[str]) -> None:
        """Most of a version repeats the one before, so the work is done once for each distinct thing."""
        first: dict[Any, str] = {}
        last: dict[Any, str] = {}
        rows: dict[FileKey, dict[str, Any]] = {}
        for label in labels:
            said = said_in(self._folder, label, in_revision=label in self._signature.in_revision)
            self._digests[label], self._times[label] = said.digest, _seconds(said.created_at)
            known = len(last)
            last.update(dict.fromkeys(itertools.chain(said.statements, said.files), label))
            first.update(dict.fromkeys(reversed(list(itertools.islice(reversed(last), len(last) - known))), label))
            rows.update(said.files)
        for thing, label in first.items():
            if thing in rows:
                self._take_file(thing, rows[thing], label, last[thing])
            else:
                self._take_statement(thing, label, last[thing])

    def _take_statement(self, statement: Statement, first: str, last: str, key_start: str = "") -> Entry:
        origin, field, text, reason, noted_at = statement
        said_at = _seconds(noted_at) or self._times.get(first)
        key = key_start + _key(field, text)
        if (entry := self._entries.get(key)) is None:
            entry = Entry(next(self._ids), key, field, origin, first, last, said_at, text=text)
            self._entries[key] = self._unindexed[key] = entry
        else:
            entry.origin = max(entry.origin, origin, key=_ORIGINS.index)
            entry.last = max(entry.last, last, key=self._order.__getitem__)
            entry.said_at = min(filter(None, [entry.said_at, said_at]), default=None)
        if origin == "retired":
            entry.retired_at = self._times.get(last)
        if (
            reason
            and reason not in entry.reason
            and not (origin == "retired" and one_line(reason) in entry.retirements)
        ):
            if key not in self._unindexed:
                self._index.remove_words(entry)
                self._unindexed[key] = entry
            if origin == "retired":
                entry.retirements = f"{entry.retirements}\nretired in {first}: {one_line(reason)}".lstrip()
            else:
                entry.reason = f"{entry.reason} — {reason}" if entry.reason else reason
        return entry

    def _take_file(self, key: FileKey, row: dict[str, Any], first: str, last: str) -> None:
        if key not in self._known_files:
            self._read_file(key, row, first, last)
        for entry, place in self._passages_of(key):
            if self._order[last] >= self._order[entry.last]:
                entry.last = last
                entry.file, entry.start, entry.end, entry.line, entry.siblings = place

    def _read_file(self, key: FileKey, row: dict[str, Any], first: str, last: str) -> None:
        name, sha256 = key
        if not is_contained(name):
            return
        try:
            file = codec.structure(row, FileEntry)
            text = text_of(self._folder, file, last)
        except codec.MalformedError as error:
            logger.debug("%s of %s is not searched: %s", name, self._folder.slug, error)
            return
        except DamagedError as error:
            logger.debug("Only the name of a file of %s is searched: %s", self._folder.slug, error)
            text, place = "", f"{last}/{artifact_path(name)}"
            self._damaged[place] = times_text(self._folder.path, [place])
        origin, places = PROSE if file.kind == "document" else CODE, []
        for start, end, line in passages(text):
            # The name is found with the first passage.
            words = text[start:end] if start else f"{name}\n{text[:end]}"
            entry_key = blake3(f"{name}\0{words}".encode()).hexdigest(10)
            if entry_key not in self._entries:
                entry = Entry(next(self._ids), entry_key, "file", origin, first, last, self._times[first], name=name)
                self._entries[entry_key] = entry
                self._index.add_words(entry, words)
            places.append([entry_key, start, end, line])
        number = len(self._known_files) + 1
        self._known_files[key], self._places[key] = (number, ""), (number, places)
        self._new_files.append((number, name, sha256, json.dumps([row, places])))

    def _passages_of(self, key: FileKey) -> list[tuple[Entry, tuple[int, int, int, int, int]]]:
        if key not in self._places:
            number, stored = self._known_files.get(key, (0, "[{}, []]"))
            self._places[key] = number, json.loads(stored)[1]
        number, places = self._places[key]
        # Backwards, so that a passage which a file repeats is shown where it first stands.
        return [
            (self._entries[each], (number, start, end, line, len(places))) for each, start, end, line in places[::-1]
        ]

    def _set_statuses(self, project: VersionIndex) -> None:
        for entry in self._entries.values():
            entry.status = "retired" if entry.origin == "retired" else "past"
        try:
            head = branch_head(self._folder, project).savepoint
        except DamagedError as error:
            logger.debug("Nothing in %s counts as current: %s", self._folder.slug, error)
            return
        statuses: dict[str, Status] = {_key(item.field, item.text): "unconfirmed" for item in head.unconfirmed}
        statuses |= {_key(statement[1], statement[2]): "current" for statement in statements_of(head.state)}
        for key in statuses.keys() & self._entries.keys():
            self._entries[key].status = statuses[key]
        for file in head.files:
            for entry, place in self._passages_of(file_key(file.name, file.sha256, file.encoding)):
                entry.status = "current"
                entry.file, entry.start, entry.end, entry.line, entry.siblings = place

    def _take_passing(self, project: VersionIndex, notes: list[JournalEntry]) -> None:
        latest = project.latest
        self._order.setdefault(latest, len(self._order))
        for statement in map(statement_of, notes):
            saved = self._entries.get(_key(statement[1], statement[2]))
            if not (saved and saved.status in ("current", "unconfirmed") and statement[3] in saved.reason):
                self._take_statement(statement, latest, latest, _PASSING).status = "unconfirmed"
        names = project.name + "".join(f" (formerly {name})" for name in project.former_names)
        about = ("state", "project", names, project.description or "", project.created_at)
        self._take_statement(about, next(iter(project.versions)), latest, _PASSING).status = "current"


def _key(field: str, text: str) -> str:
    return blake3(f"{field}\n{text_key(text)}".encode()).hexdigest(10)


def _seconds(moment: str) -> float | None:
    if not moment:
        return None
    try:
        parsed = datetime.fromisoformat(moment)
    except ValueError:
        return None
    return (parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)).timestamp()
