"""A folder of projects."""

import contextlib
import functools
import os
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any, Self, TypeVar

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk.files import explaining_os_errors
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import NotFoundError
from stateark_core.folders import linking
from stateark_core.logs import log_to_stderr
from stateark_core.mirror.face import Mirror
from stateark_core.mirror.watcher import MirrorWatcher
from stateark_core.model.project_names import checked_name, name_key
from stateark_core.model.results import (
    Import,
    Listing,
    PluginInfo,
    Progress,
    ProjectSummary,
    Resume,
    SaveResult,
    SearchHit,
    Verification,
    no_progress,
)
from stateark_core.model.savepoint import Finding
from stateark_core.model.versions import LATEST
from stateark_core.plugins.manager import Plugins
from stateark_core.project import Project
from stateark_core.read import overview
from stateark_core.render.lists import hits_text, projects_text
from stateark_core.search import memory
from stateark_core.settings import DEFAULT_ROOT, Settings

T = TypeVar("T")


class Store:
    """Opening a store touches nothing; its first save creates it. Safe to share between threads.

    `root` is its folder, or whole `Settings`. `plugins` are objects or modules with hook implementations.
    `discover` also loads the installed ones.
    """

    def __init__(
        self,
        root: str | os.PathLike[str] | Settings = DEFAULT_ROOT,
        *,
        plugins: Iterable[object] = (),
        discover: bool = True,
    ) -> None:
        settings = root if isinstance(root, Settings) else Settings(root)
        self._wire(settings, Plugins(tuple(plugins), discover=discover))

    def _wire(self, settings: Settings, plugins: Plugins) -> None:
        if settings.log_level:
            log_to_stderr(settings.log_level)
        self._context = context = Context(settings, plugins.without(settings.disabled_plugins))
        self._watcher = watcher = MirrorWatcher(context)
        context.is_mirrored = lambda: watcher.configured
        context.listeners.append(functools.partial(memory.on_change, context))
        context.listeners.append(watcher.on_change)

    @classmethod
    def from_env(
        cls,
        root: str | os.PathLike[str] | None = None,
        env_file: str | os.PathLike[str] | None = None,
        *,
        plugins: Iterable[object] = (),
        discover: bool = True,
    ) -> Self:
        """The store that `stateark --root root --env-file env_file` would use.

        `root` and `env_file` are as in `Settings.from_env`; `plugins` and `discover` as in `Store`.
        """
        return cls(Settings.from_env(root, env_file), plugins=plugins, discover=discover)

    def with_settings(self, **changes: Any) -> "Store":
        """The same store and plugins, with `changes` to the fields of its `Settings`."""
        store = Store(self.settings)
        store._wire(evolve(self.settings, **changes), self._context.plugins)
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
        return Mirror(self._context, self._watcher)

    def project(self, name: str, *, folder: str | os.PathLike[str] | None = None) -> Project:
        """The project with exactly this `name`, slug or alias, which may not exist yet. Use this to write.

        `folder` is where the caller works. It chooses among the project's links and their worktrees.
        """
        return Project(self._context, self._watcher, name, folder=folder)

    @explaining_os_errors()
    def find(self, name: str | None = None, *, folder: str | os.PathLike[str] | None = None) -> Project:
        """An existing project, forgiving spacing, part of its `name`, a former name or a small typo.

        With no name, it is the project that the working `folder` is linked to, or else the only one.
        """
        if name is None:
            chosen, reason = overview.project_meant(self._context, folder)
            return Project(self._context, self._watcher, self._name_of(chosen), chosen_because=reason, folder=folder)
        name = checked_name(name)
        found = self._context.catalog.find(name)
        is_exact = name == found.slug or name_key(name) == name_key(found.name() or "")
        is_exact = is_exact or name_key(name) in map(name_key, found.index().aliases)
        return Project(
            self._context,
            self._watcher,
            name if is_exact else self._name_of(found),
            found_as=None if is_exact else name,
            folder=folder,
        )

    @explaining_os_errors()
    def similar_names(self, name: str) -> tuple[str, ...]:
        """The names of the projects that someone who wrote `name` may have meant."""
        return tuple(self._context.catalog.similar_names(checked_name(name)))

    @explaining_os_errors()
    def resume(
        self,
        name: str | None = None,
        *,
        folder: str | os.PathLike[str] | None = None,
        branch: str | None = None,
        max_bytes: int | None = None,
        page: int = 1,
        drift: bool = True,
    ) -> Resume:
        """`find` the project by `name` and `folder`, and resume it with `branch`, `max_bytes`, `page` and `drift`.

        Where Resume pulls first, this also finds a project that only the mirror has so far.
        """
        why_behind = None
        if page == 1 and self.settings.pulls_on_resume:
            names = [] if name is None else [checked_name(name)]
            with contextlib.suppress(NotFoundError):
                names.append(self.find(name, folder=folder).name)
            why_behind = self._watcher.pull_before_resume(*dict.fromkeys(names)) if names else None
        try:
            project = self.find(name, folder=folder)
        except NotFoundError as error:
            raise NotFoundError(f"{error} The mirror may have it: {why_behind}.") if why_behind else error from None
        return project._resume(LATEST, branch, max_bytes, page, why_behind, drift)

    @explaining_os_errors()
    def projects(self) -> Listing[ProjectSummary]:
        """Every project, most recently saved first."""
        summaries = overview.list_projects(self._context)
        return Listing(summaries, projects_text(summaries))

    @explaining_os_errors()
    def search(
        self,
        query: str | None = None,
        project: str | None = None,
        *,
        since: str | date | None = None,
        until: str | date | None = None,
        kind: str | None = None,
        limit: int | None = None,
    ) -> Listing[SearchHit]:
        """The hits for `query` in every version of `project`, or of all projects, best first.

        `since` and `until` are days or times, both included, and with either the query may be left out.
        `kind` keeps one sort of hit, such as `decision`, `note` or `file`. `limit` is the most hits to give;
        without it, they are all that have every word, and others only among the first 50.
        """
        from stateark_core.search.find import search
        from stateark_core.search.query import parse_query

        asked = parse_query(query, since, until, kind)
        found = search(self._context, self._folders(project), asked, limit)
        is_filtered = bool(asked.period or asked.fields)
        text = hits_text(asked.text, found.hits, is_filtered=is_filtered, has_more=found.has_more, notice=found.notice)
        return Listing(found.hits, text)

    @explaining_os_errors()
    def verify(
        self, project: str | None = None, *, repair: bool = False, progress: Progress | None = None
    ) -> Verification:
        """Check `project`, or all projects, telling `progress`. `repair` restores what it can and discards nothing."""
        from stateark_core.exchange.conflict_copies import adopt_conflict_copy
        from stateark_core.upkeep.verify import verify

        folders = (
            [self._context.catalog.require(checked_name(project))] if project and repair else self._folders(project)
        )
        return verify(self._context, folders, adopt_conflict_copy if repair else None, progress or no_progress)

    @explaining_os_errors()
    def import_zip(
        self, path: str | os.PathLike[str], *, name: str | None = None, progress: Progress | None = None
    ) -> Import:
        """Read in the exported zip at `path`, verified, under its own name or under `name`, telling `progress`."""
        from stateark_core.exchange.archive import import_zip

        return import_zip(self._context, Path(os.path.expanduser(path)), name, progress or no_progress)

    @explaining_os_errors()
    def import_path(
        self,
        path: str | os.PathLike[str],
        *,
        name: str | None = None,
        match: str | None = None,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Import:
        """Take in what is new in the file or folder at `path`, in any format that is understood, telling `progress`.

        `name` is the project, by default the one that the source names or is linked to. `match` keeps only the
        conversations that hold that text. `dry_run` only says what would come in.
        """
        from stateark_core.exchange.importing.run import import_path

        return import_path(
            self._context, path, name, self._save_in, match=match, dry_run=dry_run, progress=progress or no_progress
        )

    @explaining_os_errors()
    def import_reply(self, text: str, *, name: str | None = None, dry_run: bool = False) -> Import:
        """Save the `stateark` block in `text`, a chat's answer to a handoff. It can name no path on disk.

        With `name`, it goes to that project, and a block for another is refused. `dry_run` only says what it would do.
        """
        from stateark_core.exchange.importing.reply import import_call, require_call

        return import_call(self._context, require_call(self._context, text), name, None if dry_run else self._save_in)

    def _save_in(self, name: str, arguments: Mapping[str, Any]) -> SaveResult:
        return self.project(name).save(**arguments)

    @explaining_os_errors()
    def trashed(self) -> tuple[str, ...]:
        """The names of the projects in the trash, most recently trashed first."""
        return tuple(name for name, _ in self._context.catalog.trashed())

    @explaining_os_errors()
    def untrash(self, name: str) -> Project:
        """Bring the project `name` back from the trash."""
        from stateark_core.upkeep.rename import untrash

        return self.project(untrash(self._context, checked_name(name)))

    @explaining_os_errors()
    def linked_project(self, folder: str | os.PathLike[str], *, autosave: bool = False) -> Project | None:
        """The project that `folder`, or the nearest one above it, is linked to. A worktree counts as its repository.

        With `autosave`, only if that link records chats.
        """
        linked, link = linking.nearest_link(self._context, folder) or (None, None)
        is_wanted = link and (link.autosave or not autosave)
        return self.project(self._name_of(linked), folder=folder) if linked and is_wanted else None

    def plugins(self) -> tuple[PluginInfo, ...]:
        """The plugins that are loaded, those that failed to load, and those that are switched off."""
        return tuple(self._context.plugins.describe())

    def call_hook(self, hook: str, gives: type[T], /, **arguments: object) -> tuple[list[T], list[Finding]]:
        """Call each implementation of a plugin's own `hook` with `arguments`, under its own guard.

        Returns all the values of the type `gives` that they gave, and a warning for each one that failed.
        """
        return self._context.plugins.call(hook, gives, **arguments)

    def _folders(self, project: str | None) -> list[ProjectFolder]:
        catalog = self._context.catalog
        return catalog.all_folders() if project is None else [catalog.find(checked_name(project))]

    def _name_of(self, folder: ProjectFolder) -> str:
        """A name that leads to this very folder, even when a copy of it has the same name."""
        name = folder.name() or folder.slug
        return name if self._context.catalog.exact(name) is folder else folder.slug
