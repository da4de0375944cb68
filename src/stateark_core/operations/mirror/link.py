"""A store's connection to its mirror, as the commit path sees it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from stateark_core.disk.folder import ProjectFolder
from stateark_core.model.savepoint import Savepoint

if TYPE_CHECKING:
    from stateark_core.operations.context import Context


class MirrorLink:
    def __init__(self, context: "Context") -> None:
        self._context = context

    @property
    def configured(self) -> bool:
        return False

    def after_write(self, folder: ProjectFolder, savepoints: Sequence[Savepoint]) -> list[Savepoint]:
        """Called outside the lock with new or revised versions. Returns them with their status now."""
        return list(savepoints)
