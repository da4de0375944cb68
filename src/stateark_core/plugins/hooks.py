"""The core's hooks. Register a module that implements some in the entry-point group `stateark`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

from stateark_core.model.artifacts import InputProblem
from stateark_core.model.candidate import Candidate
from stateark_core.model.change import Change
from stateark_core.model.importing import SaveCall
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.plugins.backend import MirrorBackend
from stateark_core.plugins.embedder import Embedder
from stateark_core.plugins.importer import Importer
from stateark_core.settings import Settings

if TYPE_CHECKING:
    import click

PROJECT = "stateark"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def stateark_check_savepoint(candidate: Candidate) -> Iterable[Finding] | None:
    """Return or yield warnings about a savepoint that is being written. They never block it."""


@hookspec
def stateark_sync_backends() -> Iterable[type[MirrorBackend]] | None:
    """Return subclasses of `MirrorBackend`. The scheme of `STATEARK_SYNC_URL` chooses among them."""


@hookspec
def stateark_transports() -> "Iterable[click.Command] | None":
    """Return commands for `stateark serve NAME`."""


@hookspec
def stateark_commands() -> "Iterable[click.Command] | None":
    """Return more commands for `stateark`."""


@hookspec
def stateark_after_save(savepoint: Savepoint) -> None:
    """Hear of each new version, once it is durable and the lock is released."""


@hookspec
def stateark_after_change(change: Change) -> None:
    """Hear of every write to a project, once it is durable and the lock is released."""


@hookspec
def stateark_embedder(settings: Settings) -> Embedder | None:
    """Return an `Embedder`, without loading it, or None. The last one that is given serves."""


@hookspec
def stateark_importers() -> Iterable[Importer] | None:
    """Return an `Importer` for each format that `stateark import` should understand."""


@hookspec
def stateark_read_reply(text: str) -> Iterable[SaveCall | InputProblem] | None:
    """Return the savepoint call that a chat wrote into `text`, or the problem with it. The MCP plugin does this."""


@hookspec
def stateark_hookspecs() -> Iterable[object] | None:
    """Return modules whose `@hookspec` functions declare hooks of this plugin's own."""
