"""What every operation on one store works with."""

import os
from collections.abc import Callable, Iterable

from stateark_core.disk import fs
from stateark_core.disk.catalog import Catalog
from stateark_core.disk.files import Disk
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.links import Links
from stateark_core.disk.locks import Locks
from stateark_core.disk.store_files import STORE_FILES
from stateark_core.errors import BusyError
from stateark_core.logs import logger, suppress_and_log
from stateark_core.model.change import Change
from stateark_core.model.savepoint import Finding
from stateark_core.plugins.manager import Plugins
from stateark_core.settings import Settings


class Context:
    def __init__(self, settings: Settings, plugins: Plugins) -> None:
        self.settings = settings
        self.plugins = plugins
        self.root = str(settings.root)
        self.inbox = os.path.join(self.root, "inbox")
        self.disk = Disk(settings.fs_retries)
        self.locks = Locks(settings, self.disk)
        self.catalog = Catalog(self.root, self.disk)
        self.links = Links(self.root, self.disk, self.locks)
        # `Store` sets these two, so that a writer need not know the rooms above it.
        self.listeners: list[Callable[[Change], None]] = []
        self.is_mirrored: Callable[[], bool] = lambda: False

    def announce(self, change: Change) -> Iterable[Finding]:
        """Call once the project's lock is released. Gives a warning for each plugin that failed."""
        logger.info("%s in %s: %s", change.kind, change.path.name, [each.version for each in change.saved])
        failures = []
        for savepoint in change.saved:
            failures += self.plugins.call("stateark_after_save", type(None), savepoint=savepoint)[1]
        failures += self.plugins.call("stateark_after_change", type(None), change=change)[1]
        for listener in self.listeners:
            # The change is durable, so no fault here may reach the caller.
            with suppress_and_log(Exception):
                listener(change)
        return dict.fromkeys(failures)

    def create_layout(self) -> None:
        """Give the store its folders, its README and its rules for git. Only writes do this."""
        self.disk.make_folders(self.catalog.path)
        self.disk.make_folders(self.inbox)
        for name, text in STORE_FILES.items():
            if not fs.lexists(f"{self.root}/{name}"):
                self.disk.replace(f"{self.root}/{name}", [text.encode()])

    def heal_index(self, folder: ProjectFolder, index: VersionIndex) -> None:
        """A reader rewrites a stale or older project.json only if that needs no waiting, and the store allows it."""
        if (index.stale or index.from_first_release) and index.versions and fs.access(folder.path, os.W_OK):
            with suppress_and_log(BusyError, OSError), self.locks.hold(folder.slug, wait=False):
                if (current := folder.index()).versions:
                    folder.write_index(current)
                    if current.options:
                        self.catalog.note_changed_options()
