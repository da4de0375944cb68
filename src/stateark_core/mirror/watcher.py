"""The listener that turns a change to a project into a push."""

import functools
import threading
from collections.abc import Iterable
from typing import TYPE_CHECKING

from stateark_core.context import Context
from stateark_core.mirror.address import mirror_url
from stateark_core.model.change import Change

if TYPE_CHECKING:
    from stateark_core.mirror.background import Pusher

_REPLY_WAIT_SECONDS = 2.5


class MirrorWatcher:
    """It imports the rest of the mirror's code only when there is something to push."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._starting = threading.Lock()
        self._pusher: Pusher | None = None

    @functools.cached_property
    def configured(self) -> bool:
        return mirror_url(self._context) is not None

    def on_change(self, change: Change) -> None:
        if change.kind != "pull" and self.configured:
            folder = self._context.catalog.folder(change.path.name)
            written = [*change.saved, *filter(None, map(folder.meta, change.revised))]
            if labels := [each.version for each in written if each.cloud_sync == "pending"]:
                self.push_soon(folder.slug, labels)

    def push_soon(self, slug: str, labels: Iterable[str]) -> None:
        """Push in the background, and wait only as long as a reply can."""
        from stateark_core.mirror.background import Pusher

        with self._starting:
            self._pusher = self._pusher or Pusher(self._context)
        self._pusher.add(slug, labels).wait(_REPLY_WAIT_SECONDS)

    def wait(self, seconds: float | None) -> bool:
        return self._pusher is None or self._pusher.idle.wait(seconds)
