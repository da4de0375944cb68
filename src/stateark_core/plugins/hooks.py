"""The five hooks. Register a module that implements some in the entry-point group `stateark`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

from stateark_core.model.candidate import Candidate
from stateark_core.model.mirror import MirrorBackend
from stateark_core.model.savepoint import Finding, Savepoint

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
