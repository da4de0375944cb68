"""The hooks. This module is imported on every save, so all else waits until it is asked for."""

from typing import TYPE_CHECKING

from stateark_core import MirrorBackend, hookimpl

if TYPE_CHECKING:
    import click


@hookimpl
def stateark_sync_backends() -> list[type[MirrorBackend]]:
    from stateark_sync.folder import FolderBackend
    from stateark_sync.s3 import S3Backend
    from stateark_sync.supabase.backend import SupabaseBackend

    return [FolderBackend, S3Backend, SupabaseBackend]


@hookimpl
def stateark_commands() -> "list[click.Command]":
    from stateark_sync.commands import sync

    return [sync]
