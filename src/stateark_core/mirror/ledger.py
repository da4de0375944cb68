"""`.mirror.json`: what a project remembers of the mirror. It moves with a rename and into the trash."""

from attrs import evolve, field, frozen
from blake3 import blake3

from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.purge_marks import LEDGER_FILE
from stateark_core.model import codec
from stateark_core.model.marks import Marks
from stateark_core.model.project_names import name_key
from stateark_core.model.purged import Purged


@frozen(kw_only=True)
class Ledger:
    """Without it, a project is found again by its name, and what it has seen is compared once more."""

    project_ids: tuple[str, ...] = ()
    # A digest of the name as last seen, and how often it has changed. The machine with more renames wins.
    named: str = ""
    renames: int = 0
    # The documents whose content this project includes, and which it may therefore replace.
    infos: tuple[str, ...] = field(default=(), metadata={"key": "abouts"})
    revisions: tuple[str, ...] = ()
    # Purges made on other machines.
    purged: tuple[Purged, ...] = ()

    @classmethod
    def read(cls, folder: ProjectFolder) -> "Ledger":
        try:
            return codec.structure(codec.parse(folder.disk.read(f"{folder.path}/{LEDGER_FILE}") or b""), cls)
        except codec.MalformedError:
            return cls()

    def write(self, folder: ProjectFolder) -> None:
        """Call with the lock held."""
        if self != self.read(folder):
            folder.disk.replace(f"{folder.path}/{LEDGER_FILE}", [codec.encode(self)])

    def for_project(self, index: VersionIndex) -> "Ledger":
        """With an id for a project that has none, and with a rename counted."""
        # A copy that was imported under another name has the same versions, but is another project.
        origin = f"{next(iter(index.versions.values())).id} {name_key(index.name)}"
        return evolve(
            self.with_name(index.name, self.renames + (self.named not in ("", _digest(index.name)))),
            project_ids=self.project_ids or (_digest(origin),),
        )

    def with_name(self, name: str, renames: int) -> "Ledger":
        return evolve(self, named=_digest(name), renames=renames)

    def having(self, *revisions: str) -> "Ledger":
        return evolve(self, revisions=tuple(sorted({*self.revisions, *revisions})))

    def marks(self, folder: ProjectFolder) -> Marks:
        return Marks.of([folder.purged(), *self.purged])


def _digest(text: str) -> str:
    return blake3(text.encode()).hexdigest(16)
