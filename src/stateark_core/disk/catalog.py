"""Finding a project's folder from its name."""

import contextlib
import heapq
import itertools
import os
from collections.abc import Callable

from attrs import field, frozen

from stateark_core.disk import fs
from stateark_core.disk.contents import STAGING_PREFIX
from stateark_core.disk.files import TEMPORARY_PREFIX, Disk, random_suffix
from stateark_core.disk.folder import NAMES_FILE, ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.versions import VersionReader
from stateark_core.errors import NotFoundError
from stateark_core.model.file_names import is_contained
from stateark_core.model.project_names import LooseName, is_typo, name_key, near_matches, slugs_for
from stateark_core.model.text import listing, normalized, quote

TRASH = "trash"
# Rewritten whenever a project's options change, so that every process notices without reading all projects.
_OPTIONS_CHANGED = ".options-changed"
_RECENT_PROJECTS = 200


@frozen
class _Known:
    name: str
    key: str
    former_keys: tuple[str, ...]
    alias_keys: tuple[str, ...]
    loose: LooseName


@frozen
class _Survey:
    """The names of all projects, valid while the list of folders stays the same."""

    listing: list[str] = field(factory=list)
    projects: dict[str, _Known] = field(factory=dict)
    slugs_by_key: dict[str, str] = field(factory=dict)
    # Folders without a version, such as one that is being created.
    empty: tuple[str, ...] = ()
    options_changed: bytes | None = None
    # What `similar_names` gave, since a chat that has a name wrong sends it again and again.
    similar: dict[str, list[str]] = field(factory=dict)


class Catalog:
    def __init__(self, root: str, disk: Disk) -> None:
        self.path = os.path.join(root, "projects")
        self._root = root
        self._disk = disk
        self._reader = VersionReader(disk)
        self._folders: dict[str, ProjectFolder] = {}
        self._last_survey = _Survey()
        self._everywhere: tuple[object, list[ProjectFolder]] = (None, [])

    def folder(self, slug: str) -> ProjectFolder:
        if slug not in self._folders:
            self._folders.setdefault(slug, self.folder_at(os.path.join(self.path, slug)))
        return self._folders[slug]

    def folder_at(self, path: str) -> ProjectFolder:
        return ProjectFolder(path, self._disk, self._reader)

    def forget(self) -> None:
        """Call when a project's name has changed."""
        self._last_survey = _Survey()

    def all_folders(self) -> list[ProjectFolder]:
        return [self.folder(slug) for slug in sorted(self._disk.names_in(self.path)) if not slug.startswith(".")]

    def trashed(self) -> list[tuple[str, ProjectFolder]]:
        """The projects in the trash with their names, most recently trashed first."""
        trash = os.path.join(self._root, TRASH)
        folders = [self.folder_at(os.path.join(trash, each)) for each in sorted(self._disk.names_in(trash))[::-1]]
        return [(folder.index().name, folder) for folder in folders if folder.index().versions]

    def exact(self, name: str) -> ProjectFolder | None:
        """The project with this name, slug or alias: the only kind of match that a write accepts."""
        key = name_key(name)
        for slug in itertools.takewhile(self._exists, slugs_for(name)):
            if self._is_named(slug, key):
                return self.folder(slug)
        # Older stores file names under other slugs, so a miss looks through all names.
        survey = self._survey()
        if key in survey.slugs_by_key and not self._answers_to(survey.slugs_by_key[key], key):
            self.forget()
            survey = self._survey()
        spellings = (name, normalized("NFD", name))
        found = survey.slugs_by_key.get(key) or next((s for s in spellings if s in survey.projects), None)
        return self.folder(found) if found and self.folder(found).name() else None

    def named(self, name: str) -> ProjectFolder | None:
        """Like `exact`, but not by slug: the project `shop` is not the project `Shop!`."""
        folder = self.exact(name)
        return folder if folder and name_key(folder.name() or "") == name_key(name) else None

    def require(self, name: str) -> ProjectFolder:
        folder = self.exact(name)
        if folder is None:
            raise self._not_found(name)
        return folder

    def find(self, name: str) -> ProjectFolder:
        """The one project that a reader can have meant."""
        if folder := self.exact(name):
            return folder
        slugs = self._near(name)
        if len(slugs) > 1:
            names = listing(quote(self.folder(slug).index().name) for slug in slugs)
            raise NotFoundError(f"{quote(name)} fits several projects: {names}. Say which one.")
        if not slugs:
            raise self._not_found(name)
        return self.folder(slugs[0])

    def similar_names(self, name: str) -> list[str]:
        """Projects that someone who starts a project called `name` may have meant."""
        survey = self._survey()
        if name not in survey.similar:
            if len(survey.similar) > 100:
                survey.similar.clear()
            survey.similar[name] = self._similar_names(name, survey.projects)
        return survey.similar.get(name, [])

    def _similar_names(self, name: str, projects: dict[str, _Known]) -> list[str]:
        loose = LooseName.of(name)
        shorter = [
            slug
            for slug, known in projects.items()
            if len(known.loose.letters) >= 4
            and known.loose.letters in loose.letters
            and known.loose.numbers <= loose.numbers
        ]
        return [projects[slug].name for slug in dict.fromkeys(self._near(name) + shorter) if slug in projects]

    def recently_changed(self) -> list[ProjectFolder]:
        def changed_at(folder: ProjectFolder) -> int:
            with contextlib.suppress(OSError):
                return fs.stat(folder.path).st_mtime_ns
            return 0

        return heapq.nlargest(_RECENT_PROJECTS, self.all_folders(), key=changed_at)

    def note_changed_options(self) -> None:
        self._disk.replace(f"{self._root}/{_OPTIONS_CHANGED}", [random_suffix().encode()], durable=False)

    def applying_everywhere(self, heal: Callable[[ProjectFolder, VersionIndex], None]) -> list[ProjectFolder]:
        """Every Resume asks, so all projects are looked at only when one has come, gone or changed its options."""
        status = fs.stat(self.path)
        signature = status.st_mtime_ns, status.st_nlink, self._disk.read(f"{self._root}/{_OPTIONS_CHANGED}")
        if signature != self._everywhere[0]:
            with_options = []
            for folder in filter(ProjectFolder.may_have_options, self.all_folders()):
                heal(folder, index := folder.index())
                with_options += [folder] if index.options else []
            self._everywhere = signature, with_options
        return [each for each in self._everywhere[1] if (o := each.index().options) and o.applies_everywhere]

    def free_folder(self, name: str, *, own_slug: str | None = None, wished_slug: str = "") -> ProjectFolder:
        """Where a project of this name can go. Call with the creation lock held."""
        slugs = itertools.chain(filter(is_contained, [wished_slug]), slugs_for(name))
        return self.folder(next(slug for slug in slugs if slug == own_slug or self._is_free(slug)))

    def _is_free(self, slug: str) -> bool:
        if not self._exists(slug):
            return True
        # A first save that was killed leaves a folder with nothing but its preparations.
        path = os.path.join(self.path, slug)
        return fs.isdir(path) and all(
            name.startswith((STAGING_PREFIX, TEMPORARY_PREFIX, NAMES_FILE)) for name in self._disk.names_in(path)
        )

    def _exists(self, slug: str) -> bool:
        return fs.lexists(os.path.join(self.path, slug))

    def _is_named(self, slug: str, key: str) -> bool:
        return name_key(self.folder(slug).name() or "") == key

    def _answers_to(self, slug: str, key: str) -> bool:
        return self._is_named(slug, key) or key in map(name_key, self.folder(slug).index().aliases)

    def _near(self, name: str) -> list[str]:
        projects, key = self._survey().projects, name_key(name)
        renamed = [slug for slug, known in projects.items() if key in known.former_keys]
        renamed = renamed or [
            slug for slug, known in projects.items() if any(key == next(slugs_for(old)) for old in known.former_keys)
        ]
        return renamed or near_matches(name, [(slug, known.loose) for slug, known in projects.items()])

    def _not_found(self, name: str) -> NotFoundError:
        trashed = {entry.partition("-")[2] for entry in self._disk.names_in(os.path.join(self._root, TRASH))}
        if next(slugs_for(name)) in trashed:
            return NotFoundError(f"{quote(name)} is in the trash. `stateark untrash` brings it back.")
        projects, loose = self._survey().projects, LooseName.of(name)
        near = self.similar_names(name) or [p.name for p in projects.values() if is_typo(loose, p.loose)]
        hint = f" Did you mean {listing(map(quote, near), 3)}?" if near else ""
        known = listing((quote(project.name, 60) for project in projects.values()), 20)
        others = f"Known projects: {known}." if known else "It has no projects yet; a savepoint starts one."
        return NotFoundError(f"No project {quote(name)} in the store at {self._root}.{hint} {others}")

    def _survey(self) -> _Survey:
        options_changed = self._disk.read(f"{self._root}/{_OPTIONS_CHANGED}")
        last = self._last_survey if self._last_survey.options_changed == options_changed else _Survey()
        slugs = self._disk.names_in(self.path)
        if slugs == last.listing and not any(self.folder(slug).index().versions for slug in last.empty):
            return last
        projects, empty = {}, []
        for slug in sorted(slug for slug in slugs if not slug.startswith(".")):
            if slug in last.projects:
                projects[slug] = last.projects[slug]
            elif (index := self.folder(slug).index()).versions:
                former_keys, alias_keys = (tuple(map(name_key, names)) for names in (index.former_names, index.aliases))
                projects[slug] = _Known(
                    index.name, name_key(index.name), former_keys, alias_keys, LooseName.of(index.name)
                )
            else:
                empty.append(slug)
        slugs_by_key = {key: slug for slug, known in reversed(projects.items()) for key in known.alias_keys}
        slugs_by_key |= {known.key: slug for slug, known in reversed(projects.items())}
        self._last_survey = _Survey(slugs, projects, slugs_by_key, tuple(empty), options_changed)
        return self._last_survey
