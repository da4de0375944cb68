"""What every operation on one store works with."""

import os

from stateark_core.disk.catalog import Catalog
from stateark_core.disk.files import Disk
from stateark_core.disk.links import Links
from stateark_core.disk.locks import Locks
from stateark_core.disk.store_readme import STORE_README
from stateark_core.operations.mirror.link import MirrorLink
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
        self.mirror = MirrorLink(self)

    def furnish(self) -> None:
        """Give the store its folders and its README. Only writes do this."""
        readme = os.path.join(self.root, "README.md")
        self.disk.make_folders(self.catalog.path)
        self.disk.make_folders(self.inbox)
        if not os.path.lexists(readme):
            self.disk.replace(readme, [STORE_README.encode()])
