"""A store's connection to its mirror, as the commit path sees it."""

import contextlib
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from attrs import evolve

from stateark_core.disk.folder import ProjectFolder
from stateark_core.model.savepoint import Savepoint

if TYPE_CHECKING:
    from stateark_core.operations.context import Context
    from stateark_core.operations.mirror.background import Pusher

URL_VARIABLE = "STATEARK_SYNC_URL"
SUPABASE_VARIABLES = ("SUPABASE_URL", "SUPABASE_SECRET_KEY", "STATEARK_OWNER_ID")
SUPABASE_URL = "supabase:"
_REPLY_WAIT_SECONDS = 2.5


class MirrorLink:
    def __init__(self, context: "Context") -> None:
        self._context = context
        self._starting = threading.Lock()
        self._pusher: Pusher | None = None

    @property
    def url(self) -> str | None:
        get = self._context.settings.get
        return get(URL_VARIABLE) or (SUPABASE_URL if all(map(get, SUPABASE_VARIABLES)) else None)

    @property
    def configured(self) -> bool:
        return self.url is not None

    def after_write(self, folder: ProjectFolder, savepoints: Sequence[Savepoint]) -> list[Savepoint]:
        """Called outside the lock with new or revised versions. Returns them with their status now."""
        # The versions are durable and say "pending", so no fault here may reach the caller.
        with contextlib.suppress(Exception):
            if self.configured:
                self._started().add(folder, [each.version for each in savepoints]).wait(_REPLY_WAIT_SECONDS)
                return [_as_on_disk(folder, savepoint) for savepoint in savepoints]
        return list(savepoints)

    def wait(self, seconds: float | None) -> bool:
        return self._pusher is None or self._pusher.idle.wait(seconds)

    def _started(self) -> "Pusher":
        from stateark_core.operations.mirror.background import Pusher

        with self._starting:
            self._pusher = self._pusher or Pusher(self._context)
            return self._pusher


def _as_on_disk(folder: ProjectFolder, savepoint: Savepoint) -> Savepoint:
    meta = folder.reader.meta(folder.version_path(savepoint.version)) or savepoint
    return evolve(savepoint, cloud_sync=meta.cloud_sync, cloud_sync_error=meta.cloud_sync_error)
