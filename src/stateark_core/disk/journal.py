"""The project's journal of notes that no version has taken in yet."""

import itertools
from collections.abc import Collection, Sequence

from stateark_core.disk import fs
from stateark_core.disk.folder import SET_ASIDE, ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.strays import conflicted_journals
from stateark_core.model import records
from stateark_core.model.journal import JournalEntry
from stateark_core.model.records import JOURNAL
from stateark_core.model.versions import is_label, numbers


class Journal:
    def __init__(self, folder: ProjectFolder) -> None:
        self._folder = folder
        self._disk = folder.disk
        self._path = f"{folder.path}/{JOURNAL}"

    def pending(self) -> tuple[VersionIndex, list[JournalEntry]]:
        """The notes that are waiting, with the index that they were judged against."""
        # A save publishes and then trims, so reading in the other order misses no note.
        entries = self._entries()
        index = self._folder.index()
        if copies := conflicted_journals(index.other_names):
            for name in copies:
                entries += records.decode_journal(self._disk.read(f"{self._folder.path}/{name}") or b"")[0]
            entries.sort(key=lambda entry: entry.at)
        taken = self._taken_ids(index, entries)
        return index, list({entry.id: entry for entry in entries if entry.id not in taken}.values())

    def append(self, entries: Sequence[JournalEntry]) -> None:
        data = self._disk.read(self._path) or b""
        if b"\0" in data[:4]:  # An editor saved it as UTF-16, which cannot be appended to.
            self.rewrite([*self._entries(), *entries])
        else:
            after_half_a_line = b"\n" if data and not data.endswith(b"\n") else b""
            self._disk.append(self._path, after_half_a_line + records.encode_journal(entries))

    def trim(self, waiting_ids: Collection[str]) -> None:
        """Keep only the notes that still wait. Call once the version with the others is durable."""
        entries, fragments = self._folder.parsed_journal()
        remaining = [entry for entry in entries if entry.id in waiting_ids]
        if fragments or (remaining and len(remaining) < len(entries)):
            self.rewrite(remaining)
        elif entries and not remaining:
            self._disk.retrying(fs.truncate, self._path, 0)

    def rewrite(self, entries: Sequence[JournalEntry]) -> None:
        """Replace the journal. Lines that are not entries are set aside, not dropped."""
        if fragments := self.fragments():
            self._disk.make_folders(f"{self._folder.path}/{SET_ASIDE}")
            text = "".join(f"{line}\n" for line in fragments)
            self._disk.append(f"{self._folder.path}/{SET_ASIDE}/journal-fragments.txt", text.encode())
        self._disk.replace(self._path, [records.encode_journal(entries)])

    def fragments(self) -> list[str]:
        return self._folder.parsed_journal()[1]

    def _entries(self) -> list[JournalEntry]:
        return self._folder.parsed_journal()[0]

    def _taken_ids(self, index: VersionIndex, entries: Sequence[JournalEntry]) -> set[str]:
        """A crash may leave notes behind that a version already holds. Only later versions can."""
        if not entries:
            return set()
        sinces = {entry.since_version or "" for entry in entries}
        oldest = min(numbers(since) if is_label(since) else (0, 0) for since in sinces)
        later = itertools.takewhile(lambda label: numbers(label) > oldest, reversed(index.versions))
        folders = map(self._folder.version_path, {*later, *filter(None, [index.newest])})
        return {entry.id for folder in folders for entry in self._folder.reader.journal(folder)}
