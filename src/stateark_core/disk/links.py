"""`links.json`: the folders on this machine that the user has tied to projects."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from attrs import evolve, frozen

from stateark_core.disk.files import Disk
from stateark_core.disk.locks import Locks
from stateark_core.errors import DamagedError
from stateark_core.model import codec


@frozen
class Link:
    """`project` is a slug, or `trash/<entry>` while the project is in the trash."""

    project: str
    folder: str
    autosave: bool = False
    # The ids of the places that the folder was moved from.
    earlier_ids: tuple[str, ...] = ()


class Links:
    def __init__(self, root: str, disk: Disk, locks: Locks) -> None:
        self._path = os.path.join(root, "links.json")
        self._disk = disk
        self._locks = locks

    def all(self) -> list[Link]:
        data = self._disk.read(self._path)
        try:
            return list(codec.structure(codec.parse(data), tuple[Link, ...])) if data else []
        except codec.MalformedError as error:
            raise DamagedError(
                f"The store's links.json cannot be read: {error}. Correct it, or run `stateark verify --repair`."
            ) from error

    def folders_of(self, slug: str, *, autosave: bool = False) -> list[Path]:
        links = (link for link in self.all() if link.project == slug and (link.autosave or not autosave))
        return [Path(link.folder) for link in links if os.path.isabs(link.folder)]

    def update(self, change: Callable[[list[Link]], list[Link]]) -> None:
        with self._locks.hold(".links"):
            before = self.all()
            after = list(dict.fromkeys(change(before)))
            if after != before:
                self._disk.replace(self._path, [codec.encode([codec.as_row(link) for link in after])])

    def copy(self, old: str, new: str) -> None:
        """Give `new` exactly the folders of `old`."""
        self.update(
            lambda links: [
                *(link for link in links if link.project != new),
                *(evolve(link, project=new) for link in links if link.project == old),
            ]
        )

    def forget(self, slug: str) -> None:
        """A new project must not inherit the folders of a deleted one with the same slug."""
        with contextlib.suppress(DamagedError):
            if self.folders_of(slug):
                self.update(lambda links: [link for link in links if link.project != slug])
