"""The listener that turns a change to a project into a push."""

import functools
import threading
from typing import TYPE_CHECKING

from stateark_core.context import Context
from stateark_core.mirror.address import mirror_url
from stateark_core.model.change import Change

if TYPE_CHECKING:
    from stateark_core.mirror.background import Background


class MirrorWatcher:
    """It imports the rest of the mirror's code only when there is something to do."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._starting = threading.Lock()
        self._background: Background | None = None
        self._looking: threading.Thread | None = None

    @functools.cached_property
    def configured(self) -> bool:
        return mirror_url(self._context) is not None

    @property
    def background(self) -> "Background":
        from stateark_core.mirror.background import Background

        with self._starting:
            self._background = self._background or Background(self._context)
            return self._background

    def on_change(self, change: Change) -> None:
        if change.kind in ("pull", "chat") or not self.configured:
            return
        folder = self._context.catalog.folder(change.path.name)
        if change.kind == "note":
            # A note made on top of a local-only version is as private as that version.
            if (head := folder.meta(folder.index().latest)) and head.sync_to_cloud:
                self.background.push_later(folder.slug, [] if head.cloud_sync == "synced" else [head.version])
            return
        written = [*change.saved, *filter(None, map(folder.meta, change.revised))]
        labels = [each.version for each in written if each.cloud_sync == "pending"]
        if labels or change.kind == "purge":
            self.background.push(folder.slug, labels)

    def push_unsent(self) -> None:
        """Even finding out whether there is a mirror loads the plugins, which a server's start should not wait for."""

        def look() -> None:
            if self.configured:
                self.background.push_unsent()

        self._looking = threading.Thread(target=look, daemon=True)
        self._looking.start()

    def pull_before_resume(self, *names: str) -> str | None:
        """If the settings ask for it. Gives the reason if the store may be behind the mirror."""
        return self.background.pull(names) if self._context.settings.pulls_on_resume and self.configured else None

    def wait(self, seconds: float | None) -> bool:
        if self._looking:
            self._looking.join(seconds)
        return self._background is None or self._background.wait(seconds)
