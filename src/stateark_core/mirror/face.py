"""A store's mirror."""

from stateark_core.context import Context
from stateark_core.disk.files import explaining_os_errors
from stateark_core.errors import InvalidInputError
from stateark_core.mirror.watcher import MirrorWatcher
from stateark_core.model.mirror import MirrorStatus, SyncResult
from stateark_core.model.project_names import checked_name
from stateark_core.model.results import Progress, no_progress
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.versions import LATEST
from stateark_core.read.lookup import resolve_version


class Mirror:
    """Get it from `Store.mirror`.

    A mirror that cannot be used at all raises `MirrorError`. A single version that cannot travel
    is named in the result's `problems`, and the others go on.
    """

    def __init__(self, context: Context, watcher: MirrorWatcher) -> None:
        self._context = context
        self._watcher = watcher

    @property
    def configured(self) -> bool:
        """Whether the settings name a mirror. Until they do, nothing leaves the machine."""
        return self._watcher.configured

    @explaining_os_errors()
    def status(self, project: str | None = None) -> MirrorStatus:
        """Which versions of `project`, or of all projects, have reached the mirror. The network is not used."""
        from stateark_core.mirror.status import status

        catalog = self._context.catalog
        folders = catalog.all_folders() if project is None else [catalog.find(checked_name(project))]
        return status(self._context, folders)

    @explaining_os_errors()
    def check(self) -> str:
        """Prove that the mirror can write, read, list, create only once and delete. Returns a sentence."""
        from stateark_core.mirror.check import check

        return check(self._context)

    @explaining_os_errors()
    def check_deep(self, *, progress: Progress | None = None) -> SyncResult:
        """Read every object back, telling `progress`, and mend those that this store has a good copy of."""
        from stateark_core.mirror.audit import audit

        return audit(self._context, progress or no_progress)

    @explaining_os_errors()
    def push(
        self, project: str | None = None, version: str | None = None, *, progress: Progress | None = None
    ) -> SyncResult:
        """Send what the mirror lacks, telling `progress`: of all, of `project`, or of `version` and its ancestors."""
        from stateark_core.mirror.push import push

        if project is None and version is not None:
            raise InvalidInputError("To push one version, name its project too.")
        folder = None if project is None else self._context.catalog.require(checked_name(project))
        labels = [resolve_version(folder.index(), version)] if folder and version is not None else None
        return push(self._context, folder, labels, progress or no_progress)

    @explaining_os_errors()
    def pull(
        self, project: str | None = None, *, salvage: bool = False, progress: Progress | None = None
    ) -> SyncResult:
        """Take in what the store lacks of `project` or of all, verified, and merge work done side by side.

        `salvage` also takes versions that the mirror holds only in part, with the lost files pending.
        `progress` is told of each step.
        """
        from stateark_core.mirror.pull import pull

        name = None if project is None else checked_name(project)
        return pull(self._context, name, salvage=salvage, progress=progress or no_progress)

    @explaining_os_errors()
    def retry(self, project: str, version: str = LATEST) -> Savepoint:
        """Push `version` of `project` as a save does, waiting briefly. Its `cloud_sync` says how far that got."""
        from stateark_core.mirror.push import mark_pending

        folder = self._context.catalog.require(checked_name(project))
        savepoint = mark_pending(self._context, folder, resolve_version(folder.index(), version))
        self._watcher.background.push(folder.slug, [savepoint.version])
        return folder.with_sync_status(savepoint)

    def push_unsent(self) -> None:
        """Start pushing, in the background, what an earlier process left unsent. A server calls this as it starts."""
        self._watcher.push_unsent()

    def wait(self, seconds: float | None = None) -> bool:
        """Send waiting notes now, and wait for the background, `seconds` at most. False if time ran out."""
        return self._watcher.wait(seconds)
