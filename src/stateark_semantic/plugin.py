"""The hooks. This module is imported on every save, so all else waits until it is asked for."""

from typing import TYPE_CHECKING

from stateark_core import Embedder, Settings, hookimpl
from stateark_semantic.model_folder import ModelFolder

if TYPE_CHECKING:
    import click


# First, so that any other plugin's embedder takes its place.
@hookimpl(tryfirst=True)
def stateark_embedder(settings: Settings) -> Embedder | None:
    folder = ModelFolder.of(settings)
    if not folder.is_in_use():
        return None
    from stateark_semantic.embedder import OnnxEmbedder

    return OnnxEmbedder(folder)


@hookimpl
def stateark_commands() -> "list[click.Command]":
    from stateark_semantic.commands import semantic

    return [semantic]
