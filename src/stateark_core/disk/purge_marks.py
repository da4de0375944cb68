"""The marks of every purge that a project knows of, whichever machine made it."""

from attrs import frozen

from stateark_core.disk.folder import ProjectFolder
from stateark_core.logs import suppress_and_log
from stateark_core.model import codec
from stateark_core.model.marks import Marks
from stateark_core.model.purged import Purged

LEDGER_FILE = ".mirror.json"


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
