"""The marks of every purge that a project knows of, whichever machine made it."""

from collections.abc import Collection

from attrs import frozen

from stateark_core.disk.folder import ProjectFolder
from stateark_core.logs import suppress_and_log
from stateark_core.model import codec
from stateark_core.model.marks import Marks
from stateark_core.model.purged import Purged

LEDGER_FILE = ".mirror.json"
# The digests of the marks whose text is known to be gone from this folder's search indexes, one a line.
DONE_FILE = ".purges-done"


@frozen
class _Heard:
    """The part of the mirror's ledger that tells of other machines' purges."""

    purged: tuple[Purged, ...] = ()


def all_marks(folder: ProjectFolder) -> Marks:
    heard = _Heard()
    with suppress_and_log(codec.MalformedError):
        if data := folder.disk.read(f"{folder.path}/{LEDGER_FILE}"):
            heard = codec.structure(codec.parse(data), _Heard)
    return Marks.of([folder.purged(), *heard.purged])


def unchecked_marks(folder: ProjectFolder) -> Marks:
    """Those that the first release made or followed here, or that came with a copy of the folder."""
    marks = all_marks(folder)
    return marks.beyond(_done(folder)) if marks.texts else Marks()


def note_as_done(folder: ProjectFolder, digests: Collection[str]) -> None:
    """Call with the lock held. Without the file, `verify` only erases the indexes once more."""
    if not (done := _done(folder)).issuperset(digests):
        with suppress_and_log(OSError):
            lines = (f"{digest}\n".encode() for digest in sorted(done.union(digests)))
            folder.disk.replace(f"{folder.path}/{DONE_FILE}", lines, durable=False)


def _done(folder: ProjectFolder) -> set[str]:
    return set((folder.disk.read(f"{folder.path}/{DONE_FILE}") or b"").decode(errors="replace").split())
