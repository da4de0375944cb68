"""A project's linked folders as they are now, beside its saved files."""

import functools
import os
import stat
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.folder import ProjectFolder
from stateark_core.folders.known_content import KnownContent
from stateark_core.folders.linking import AnyPath, working_folders
from stateark_core.folders.places import checkout_of, folder_id, real_path
from stateark_core.folders.repository import facts_of, files_that_count, has_commit, is_clean
from stateark_core.folders.source_tree import walk_tree
from stateark_core.model.artifacts import Blob, FileEntry
from stateark_core.model.drift import GitFacts
from stateark_core.model.file_names import is_contained, plain_name
from stateark_core.model.text import normalized, scrub


class WorkingCopy:
    """`folder` is where the caller works. It chooses among several links, and among a repository's worktrees."""

    def __init__(self, context: Context, project: ProjectFolder, folder: AnyPath | None) -> None:
        self._context = context
        self._project = project
        self.linked = working_folders(context, project, folder)
        self.folders = list(filter(fs.isdir, self.linked))

    @functools.cached_property
    def content(self) -> KnownContent:
        return KnownContent(self._project)

    def remember(self) -> None:
        """Keep what was learned of the files' content, for the next call."""
        if "content" in vars(self):
            self.content.store()

    @functools.cached_property
    def _by_id(self) -> Mapping[Any, str]:
        links = [each for each in self._context.links.all() if each.project == self._project.slug]
        moved = {folder_id(Path(each.folder)): each.earlier_ids for each in links if each.earlier_ids}
        folders = [(folder_id(folder), str(folder)) for folder in self.folders]
        # A folder's own id comes last, and so wins over one that another folder once had.
        return {old: folder for own, folder in folders for old in moved.get(own, ())} | dict(reversed(folders))

    @functools.cached_property
    def _all(self) -> list[str]:
        return list(map(str, self.folders))

    def repository(self, with_commit: str | None = None) -> Path | None:
        repositories = list(filter(checkout_of, self.folders))
        if with_commit and repositories[1:]:
            repositories.sort(key=lambda folder: not has_commit(folder, with_commit))
        return next(iter(repositories), None)

    def git_facts(self) -> GitFacts | None:
        folder = self.repository()
        facts = facts_of(folder) if folder else None
        return evolve(facts, clean=is_clean(folder)) if folder and facts else None

    def id_of_holder(self, name: str, blob: Blob) -> str | None:
        """The id of the linked folder that has this very file."""
        for known_id, folder in self._by_id.items():
            if (
                is_contained(name)
                and (found := find_on_disk(folder, name))
                and self.content.holds(*found, blob.sha256, blob.size)
            ):
                return str(known_id)
        return None

    def compare(self, entries: Iterable[FileEntry]) -> tuple[list[FileEntry], list[FileEntry]]:
        """The files that differ on disk, and those that are not there."""
        changed, absent = [], []
        if len(self.folders) == 1:
            entries = self.content.not_known_in(self._all[0], entries)
        for entry in entries if self.folders else ():
            # A name that was not UTF-8 on disk cannot be found again.
            if not entry.sha256 or "\ufffd" in entry.name:
                continue
            name = name_on_disk(entry) if entry.original_name else entry.name
            own = self._by_id.get(entry.folder_id)
            for folder in (own,) if own else self._all:
                if (found := find_on_disk(folder, name)) and not stat.S_ISDIR(found[1].st_mode):
                    if not self.content.holds(*found, entry.sha256, entry.size_bytes):
                        changed.append(entry)
                    break
            else:
                absent.append(entry)
        return changed, absent

    def came_from_here(self, entry: FileEntry) -> bool:
        return entry.folder_id in self._by_id

    def is_same_folder(self, one_id: str | None, other_id: str | None) -> bool:
        return one_id == other_id or (one_id in self._by_id and self._by_id[one_id] == self._by_id.get(other_id))

    def has(self, name: str) -> bool:
        return is_contained(name) and any(find_on_disk(folder, name) for folder in self._all)

    def listed_names(self) -> list[str]:
        """The files of the linked repositories. Any other folder may be too large to list at every save."""
        return [name for folder in filter(checkout_of, self.folders) for name in files_that_count(folder) or ()]

    def new_names(self, gone: Iterable[FileEntry], saved: Mapping[str, FileEntry]) -> dict[str, str]:
        """For each of the `gone` files, an unsaved file with the same content, if there is one."""
        # Empty files are all alike.
        waiting: dict[int | None, list[FileEntry]] = {}
        for entry in filter(lambda each: each.size_bytes, gone):
            waiting.setdefault(entry.size_bytes, []).append(entry)
        names = {}
        for folder in self.folders if waiting else ():
            for name in self._names_in(folder):
                if name in saved or normalized("NFC", name) in saved or not (found := find_on_disk(str(folder), name)):
                    continue
                alike = waiting.get(found[1].st_size, [])
                measured = self._project.disk.measure(found[0]) if alike and _is_readable(found[0]) else None
                if same := next((e for e in alike if (e.sha256, e.size_bytes) == measured), None):
                    names[same.name] = normalized("NFC", scrub(name))
                    alike.remove(same)
        return names

    def _names_in(self, folder: Path) -> list[str]:
        listed = files_that_count(folder) if checkout_of(folder) else None
        walked = () if listed else walk_tree(folder, folder, real_path(self._context.root))
        return listed or [each.relative for each in walked if not each.skipped]


def _is_readable(path: str) -> bool:
    return fs.isfile(path) and fs.access(path, os.R_OK)


def name_on_disk(entry: FileEntry) -> str:
    """A name that Windows cannot hold was changed for the store."""
    original = plain_name(entry.original_name or "")
    stays_inside = original and (
        is_contained(original) or (os.name != "nt" and is_contained(original.replace(":", "_")))
    )
    return original if stays_inside else entry.name


def find_on_disk(folder: str, name: str) -> tuple[str, os.stat_result] | None:
    """Saved names are in NFC, which a file that was made on macOS may not be."""
    for spelling in (name,) if name.isascii() else (name, normalized("NFD", name)):
        try:
            return (path := f"{folder}/{spelling}"), fs.stat(path)
        except (OSError, ValueError):
            continue
    return None
