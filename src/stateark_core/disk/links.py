"""`links.json`: the folders on this machine that the user has tied to projects."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from attrs import evolve, frozen

from stateark_core.disk.files import Disk
from stateark_core.disk.locks import Locks
from stateark_core.errors import DamagedError
from stateark_core.model import codec

_AUTOSAVE = "autosave:"


@frozen
class Link:
    """`project` is a slug, or `trash/<entry>` while the project is in the trash."""

    project: str
    folder: str
    autosave: bool = False
    # The ids of the places that the folder was moved from.
    earlier_ids: tuple[str, ...] = ()


@frozen
class _Row:
    project: str
    folder: str
    autosave: bool | None = None
    earlier_ids: tuple[str, ...] = ()


def _rows_of(link: Link) -> Iterator[codec.JsonObject]:
    """The first release drops the keys that it does not know, but keeps the rows and their order.

    So a second row repeats `autosave`. It names no absolute folder, which makes that release pass over it.
    """
    yield codec.as_row(link)
    if link.autosave:
        yield {"project": link.project, "folder": _AUTOSAVE + link.folder}


def _links_in(rows: Sequence[_Row]) -> list[Link]:
    """A second row counts only right after its link. If the folder was unlinked and linked anew, it comes before."""
    links = []
    for row, following in itertools.zip_longest(rows, rows[1:]):
        if not row.folder.startswith(_AUTOSAVE):
            autosave = following == _Row(row.project, _AUTOSAVE + row.folder) if row.autosave is None else row.autosave
            links.append(Link(row.project, row.folder, autosave, row.earlier_ids))
    return links


class Links:
    def __init__(self, root: str, disk: Disk, locks: Locks) -> None:
        self._path = os.path.join(root, "links.json")
        self._disk = disk
        self._locks = locks

    def all(self) -> list[Link]:
        data = self._disk.read(self._path)
        try:
            return _links_in(codec.structure(codec.parse(data), tuple[_Row, ...])) if data else []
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
                self._disk.replace(self._path, [codec.encode([row for link in after for row in _rows_of(link)])])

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
