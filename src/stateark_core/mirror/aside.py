"""Copies of what a pull is about to remove or rewrite, since the mirror is never the master."""

import itertools
import os
from collections.abc import Container, Iterable, Sequence

from stateark_core.disk import fs
from stateark_core.disk.files import chunks
from stateark_core.disk.folder import SET_ASIDE, ProjectFolder
from stateark_core.model import records
from stateark_core.model.journal import JournalEntry
from stateark_core.model.text import quote, time_for_a_name


class Aside:
    """One pull's folder in `set-aside/`. Each copy keeps its path, by which a local purge finds it."""

    def __init__(self) -> None:
        self.place = f"{SET_ASIDE}/{time_for_a_name()}"
        self.is_used = False
        self._contents: set[str] = set()

    def notice(self, project: str) -> list[str]:
        text = (
            f"What was removed or rewritten in {quote(project)} is in that project's {self.place}/. "
            "`stateark purge` on this machine erases it for good."
        )
        return [text] if self.is_used else []

    def keep_records(self, folder: ProjectFolder, places: Iterable[str]) -> None:
        for place in places:
            if fs.isfile(f"{folder.path}/{place}"):
                self._copy(folder, place)

    def keep_files(self, folder: ProjectFolder, places: Iterable[str], staying: Container[str]) -> bool:
        """The bytes that are there, whatever a manifest says, once each. False if all are `staying`."""
        leaving = False
        for place in places:
            measured = folder.disk.measure(f"{folder.path}/{place}")
            if measured and (sha256 := measured[0]) not in staying:
                leaving = True
                if sha256 not in self._contents:
                    self._copy(folder, place)
                    self._contents.add(sha256)
        return leaving

    def keep_notes(self, folder: ProjectFolder, notes: Sequence[JournalEntry]) -> None:
        if notes:
            self._write(folder, records.JOURNAL, [records.encode_journal(notes)])

    def _copy(self, folder: ProjectFolder, place: str) -> None:
        with folder.disk.open(f"{folder.path}/{place}") as stream:
            self._write(folder, place, chunks(stream))

    def _write(self, folder: ProjectFolder, place: str, content: Iterable[bytes]) -> None:
        # One pull can change a place twice, and the second copy must not replace the first.
        rounds = itertools.chain([""], (f"{number}/" for number in itertools.count(2)))
        targets = (f"{folder.path}/{self.place}/{each}{place}" for each in rounds)
        target = next(each for each in targets if _is_free(each))
        folder.disk.make_folders(os.path.dirname(target))
        folder.disk.replace(target, content)
        self.is_used = True


def _is_free(path: str) -> bool:
    """Nothing is there, and no file stands where one of its folders would."""
    nearest = path
    while not fs.lexists(nearest):
        nearest = os.path.dirname(nearest)
    return nearest != path and fs.isdir(nearest)
