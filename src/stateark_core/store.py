"""A folder of projects."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

from attrs import evolve

from stateark_core import operations
from stateark_core.disk.files import explaining_os_errors
from stateark_core.disk.folder import ProjectFolder
from stateark_core.mirror import Mirror
from stateark_core.model import strict
from stateark_core.model.project_names import checked_name, name_key
from stateark_core.model.results import (
    Import,
    Listing,
    PluginInfo,
    Progress,
    ProjectSummary,
    SearchHit,
    Verification,
    no_progress,
)
from stateark_core.operations.context import Context
from stateark_core.plugins.manager import Plugins
from stateark_core.project import Project
from stateark_core.render.lists import hits_text, projects_text
from stateark_core.settings import DEFAULT_ROOT, Settings


class Store:
    """Opening a store touches nothing; its first save creates it. Safe to share between threads.

    `plugins` are objects or modules with hook implementations. `discover` also loads the installed ones.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | Settings = DEFAULT_ROOT,
        *,
        plugins: Iterable[object] = (),
        discover: bool = True,
    ) -> None:
        settings = root if isinstance(root, Settings) else Settings(root)
        self._context = Context(settings, Plugins(tuple(plugins), discover=discover))

    @classmethod
    def from_env(
        cls,
        root: str | os.PathLike[str] | None = None,
        env_file: str | os.PathLike[str] | None = None,
        *,
        plugins: Iterable[object] = (),
        discover: bool = True,
    ) -> Self:
        """The store that the `stateark` command would use."""
        return cls(Settings.from_env(root, env_file), plugins=plugins, discover=discover)

    def with_settings(self, **changes: Any) -> "Store":
        """The same store and plugins, with some fields of `Settings` changed."""
        store = Store(self.settings)
        store._context = Context(evolve(self.settings, **changes), self._context.plugins)
        return store

    def __repr__(self) -> str:
        return f"Store({str(self.root)!r})"

    @property
    def settings(self) -> Settings:
        """What the store was opened with."""
        return self._context.settings

    @property
    def root(self) -> Path:
        """The store's folder."""
        return self.settings.root

    @property
    def mirror(self) -> Mirror:
        """Push to and pull from the mirror that the settings name."""
        return Mirror(self._context)

    def project(self, name: str) -> Project:
        """The project with exactly this name or slug, which may not exist yet. Use this to write."""
        return Project(self._context, name)

    @explaining_os_errors()
    def find(self, name: str) -> Project:
        """An existing project, forgiving spacing, part of the name, a former name or a small typo."""
        name = checked_name(name)
        folder = self._context.catalog.find(name)
        is_exact = name == folder.slug or name_key(name) == name_key(folder.name() or "")
        return Project(self._context, name if is_exact else self._name_of(folder), found_as=None if is_exact else name)

    @explaining_os_errors()
    def projects(self) -> Listing[ProjectSummary]:
        """Every project, most recently saved first."""
        summaries = operations.overview.list_projects(self._context)
        return Listing(summaries, projects_text(summaries))

    @explaining_os_errors()
    def search(self, query: str, project: str | None = None) -> Listing[SearchHit]:
        """Search states, retired items, journals and text files of every version, best hits first."""
        query = strict.require_text(query, "query")
        hits = operations.search.search(self._context, self._folders(project), query)
        return Listing(hits, hits_text(query, hits))

    @explaining_os_errors()
    def verify(
        self, project: str | None = None, *, repair: bool = False, progress: Progress | None = None
    ) -> Verification:
        """Check every hash, fingerprint and index. `repair` restores what it can and discards nothing."""
        folders = (
            [self._context.catalog.require(checked_name(project))] if project and repair else self._folders(project)
        )
        return operations.verify.verify(self._context, folders, repair=repair, progress=progress or no_progress)

    @explaining_os_errors()
    def import_zip(
        self, path: str | os.PathLike[str], *, name: str | None = None, progress: Progress | None = None
    ) -> Import:
        """Read in a zip from `Project.export_zip`, verified, under its own name or under `name`."""
        return operations.archive.import_zip(
            self._context, Path(os.path.expanduser(path)), name, progress or no_progress
        )

    @explaining_os_errors()
    def trashed(self) -> tuple[str, ...]:
        """The names of the projects in the trash, most recently trashed first."""
        return tuple(name for name, _ in operations.rename.trashed(self._context))

    @explaining_os_errors()
    def untrash(self, name: str) -> Project:
        """Bring a project back from the trash."""
        return self.project(operations.rename.untrash(self._context, checked_name(name)))

    @explaining_os_errors()
    def linked_project(self, folder: str | os.PathLike[str]) -> Project | None:
        """The project that this folder, or the nearest one above it, is linked to."""
        linked = operations.link.project_linked_to(self._context, folder)
        return self.project(self._name_of(linked)) if linked else None

    def plugins(self) -> tuple[PluginInfo, ...]:
        """The plugins that are loaded, and those that failed to load."""
        return tuple(self._context.plugins.describe())

    def _folders(self, project: str | None) -> list[ProjectFolder]:
        catalog = self._context.catalog
        return catalog.all_folders() if project is None else [catalog.find(checked_name(project))]

    def _name_of(self, folder: ProjectFolder) -> str:
        """A name that leads to this very folder, even when a copy of it has the same name."""
        name = folder.name() or folder.slug
        return name if self._context.catalog.exact(name) is folder else folder.slug
