"""One project in a store. Methods import the rooms that write, so that a short read starts quickly."""

import functools
import os
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import IO, Literal

from stateark_core.context import Context
from stateark_core.disk.files import explaining_os_errors
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.journal import Journal
from stateark_core.folders import linking
from stateark_core.folders.working_copy import WorkingCopy
from stateark_core.mirror.watcher import MirrorWatcher
from stateark_core.model import strict
from stateark_core.model.artifacts import Artifact, InputProblem
from stateark_core.model.diff import Diff
from stateark_core.model.drift import Drift
from stateark_core.model.encodings import require_encoding
from stateark_core.model.importing import ImportedItem
from stateark_core.model.journal import JournalEntry, NoteType, new_entry
from stateark_core.model.limits import MAX_TITLE_CHARS
from stateark_core.model.project_names import checked_name
from stateark_core.model.results import (
    AttachResult,
    DatedItem,
    Export,
    FileContent,
    History,
    Import,
    Listing,
    NoteResult,
    Progress,
    Resolution,
    Resume,
    Review,
    SaveResult,
    no_progress,
)
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.state import Rejected, State
from stateark_core.model.text import clip, one_line, quote
from stateark_core.model.versions import LATEST, MAIN, parse_branch
from stateark_core.project_chats import Chats
from stateark_core.read import lookup, overview
from stateark_core.read.drift import drift_of
from stateark_core.read.resume import resume
from stateark_core.render.lists import journal_text


class Project:
    """Get one from `Store.project` or `Store.find`. It need not exist yet: its first save creates it.

    Wherever a version is asked for, `v0.3`, `0.3`, `latest` and a branch's name all work.
    """

    def __init__(
        self,
        context: Context,
        watcher: MirrorWatcher,
        name: str,
        *,
        found_as: str | None = None,
        chosen_because: str | None = None,
        folder: str | os.PathLike[str] | None = None,
    ) -> None:
        self._context = context
        self._watcher = watcher
        self._name = checked_name(name)
        self._found_as = found_as
        self._chosen_because = chosen_because
        self._working_folder = None if folder is None else os.path.abspath(os.path.expanduser(folder))

    def __repr__(self) -> str:
        return f"Project({self._name!r})"

    @property
    @explaining_os_errors()
    def name(self) -> str:
        """The name as the store has it, or as given if the project does not exist yet."""
        folder = self._context.catalog.exact(self._name)
        return (folder and folder.name()) or self._name

    @property
    def found_as(self) -> str | None:
        """The inexact name that `Store.find` took to mean this project, if it was inexact."""
        return self._found_as

    @property
    def chosen_because(self) -> str | None:
        """Why `Store.find` chose this project, if it was given no name."""
        return self._chosen_because

    @property
    @explaining_os_errors()
    def exists(self) -> bool:
        """Whether the project has been saved."""
        return self._context.catalog.exact(self._name) is not None

    @property
    @explaining_os_errors()
    def aliases(self) -> tuple[str, ...]:
        """Its other names, which serve for reads and writes alike."""
        return self._folder().index().aliases

    @property
    @explaining_os_errors()
    def former_names(self) -> tuple[str, ...]:
        """The names that it had before a `rename`."""
        return self._folder().index().former_names

    @property
    @explaining_os_errors()
    def applies_everywhere(self) -> bool:
        """Whether every other project's Resume shows its constraints and decisions."""
        options = self._folder().index().options
        return bool(options and options.applies_everywhere)

    @property
    @explaining_os_errors()
    def path(self) -> Path:
        """The project's folder. Its name is the project's slug."""
        return Path(self._folder().path)

    @property
    def chats(self) -> Chats:
        """Record, list, read and delete its conversations."""
        return Chats(self._context, self._name)

    @explaining_os_errors()
    def save(
        self,
        state: State | None = None,
        *,
        add: State | None = None,
        retire: Mapping[str, str] | None = None,
        reword: Mapping[str, str | Rejected] | None = None,
        artifacts: Iterable[Artifact] = (),
        delete: Iterable[str] = (),
        base: str | None = None,
        branch: str | None = None,
        title: str | None = None,
        description: str | None = None,
        checkpoint_type: Literal["minor", "major"] = "minor",
        source_platform: str | None = None,
        sync_to_cloud: bool = True,
        reviewed: bool = False,
        aliases: Iterable[str] = (),
        applies_everywhere: bool | None = None,
        input_problems: Iterable[InputProblem] = (),
    ) -> SaveResult:
        """Make a new version. Whatever is not mentioned carries forward.

        `state` replaces the fields that it gives, and `add` appends to lists. `retire` maps an item's id, its text
        or a unique part of that, or a warning's id, to the reason. `artifacts` are new and changed files, and
        `delete` names files, or folders ending in `/`.
        `reword` maps a current item's id to what now stands in its place; the old wording joins its history.
        `base` is the version that the caller last saw: if others have saved since, the two sides are merged.
        `branch` starts or continues a branch. `title` is the version's, `description` the project's.
        A major `checkpoint_type` goes to the next vN.0. `source_platform` says where the save came from;
        `owner` is for a correction by hand, after which unsaved chats and new commits still count as such.
        `reviewed` says that this answers a review. `aliases` adds other names for the project, and
        `applies_everywhere` shows its constraints and decisions in every other project's Resume, or stops that.
        With `sync_to_cloud` off, the version stays out of the mirror. `input_problems` are the parts of a call
        that a transport could not understand: each is kept, with a warning.
        """
        from stateark_core.write.request import SaveRequest
        from stateark_core.write.save import save

        reasons = strict.require(retire or {}, Mapping, "retire")  # type: ignore[type-abstract]
        request = SaveRequest(
            state=State() if state is None else strict.require(state, State, "state"),
            add=State() if add is None else strict.require(add, State, "add"),
            retire={
                strict.require_text(item, "An item to retire"): strict.require_text(reason, "A reason")
                for item, reason in reasons.items()
            },
            reword={
                strict.require_text(item, "An item to reword"): (
                    new if isinstance(new, Rejected) else Rejected(strict.require_text(new, "A new wording"))
                )
                for item, new in strict.require(reword or {}, Mapping, "reword").items()  # type: ignore[type-abstract]
            },
            artifacts=strict.require_each(artifacts, Artifact, "artifacts"),
            delete=[strict.require_text(name, "delete") for name in strict.require_each(delete, str, "delete")],
            base=strict.optional_text(base, "base"),
            branch=strict.optional_text(branch, "branch"),
            title=_label(title, "title"),
            description=_label(description, "description", 4 * MAX_TITLE_CHARS),
            major=strict.require_choice(checkpoint_type, ("minor", "major"), "checkpoint_type") == "major",
            source_platform=_label(source_platform, "source_platform"),
            sync_to_cloud=strict.require(sync_to_cloud, bool, "sync_to_cloud"),
            reviewed=strict.require(reviewed, bool, "reviewed"),
            aliases=[strict.require_text(name, "aliases") for name in strict.require_each(aliases, str, "aliases")],
            applies_everywhere=_switch(applies_everywhere, "applies_everywhere"),
            problems=strict.require_each(input_problems, InputProblem, "input_problems"),
            working_folder=self._working_folder,
        )
        return save(self._context, self._name, request)

    @explaining_os_errors()
    def note(
        self,
        summary: str,
        *,
        type: NoteType = "other",
        detail: str | None = None,
        session_id: str | None = None,
        at: str | date | None = None,
    ) -> NoteResult:
        """Record a turning point. Resume shows it, and the next save takes it in.

        `summary` is one sentence, `type` its sort and `detail` any more. `session_id` names the chat.
        `at` is the day or time at which it happened, if that was not now.
        """
        from stateark_core.write.note import note

        return note(self._context, self._name, new_entry(summary, type, detail, session_id, at))

    @explaining_os_errors()
    def import_items(self, items: Iterable[ImportedItem], *, dry_run: bool = False) -> Import:
        """Save those of `items` that the project never held, with their own dates. `dry_run` only says which."""
        from stateark_core.exchange.importing.run import import_parts

        parts = strict.require_each(items, ImportedItem, "items")
        return import_parts(self._context, self._name, parts, dry_run=dry_run)

    @explaining_os_errors()
    def attach(self, artifact: Artifact, version: str = LATEST, *, max_bytes: int | None = None) -> AttachResult:
        """Add `artifact`, one file, to the existing `version`, keeping any bytes that it replaces.

        `max_bytes` stands in for the store's limit on a file's size.
        """
        from stateark_core.write.attach import attach

        strict.require(artifact, Artifact, "artifact")
        return attach(self._context, self._name, artifact, version, max_bytes, self._working_folder)

    @explaining_os_errors()
    def resume(
        self,
        version: str = LATEST,
        *,
        branch: str | None = None,
        max_bytes: int | None = None,
        page: int = 1,
        pull: bool = True,
        drift: bool = True,
        own_chat: str | None = None,
    ) -> Resume:
        """The state, files, warnings and notes of `version`, or of the head of `branch`.

        The text fits `max_bytes`; what that leaves out comes on a later `page`. With `STATEARK_SYNC_PULL=auto`,
        the first page of the latest version is pulled first, unless `pull` is off. With `drift` off, it says
        nothing of the linked folder.
        It quotes the chats that went on after the last savepoint, except the one with the id `own_chat`.
        """
        pulls = pull and page == 1 and version == LATEST
        why_behind = (
            self._watcher.pull_before_resume(self.name) if pulls and self._context.settings.pulls_on_resume else None
        )
        return self._resume(version, branch, max_bytes, page, why_behind, drift, own_chat)

    def _resume(
        self,
        version: str,
        branch: str | None,
        max_bytes: int | None,
        page: int,
        why_behind: str | None,
        drift: bool,
        own_chat: str | None = None,
    ) -> Resume:
        folder = self._folder()
        budget = self._context.settings.reply_max_bytes if max_bytes is None else max_bytes
        return resume(
            self._context,
            folder,
            version=version,
            branch=parse_branch(branch),
            max_bytes=strict.require(budget, int, "max_bytes"),
            page=page,
            choice=f"{quote(self._found_as, 60)} was taken to mean this project"
            if self._found_as
            else self._chosen_because and f"This project was chosen because {self._chosen_because}",
            copy=self._working_copy(folder) if drift else None,
            why_behind=why_behind,
            own_chat=own_chat,
        )

    @explaining_os_errors()
    def drift(self, version: str = LATEST) -> Drift | None:
        """How the linked folder differs from `version`, or None when it does not, or none is linked."""
        folder = self._folder()
        return drift_of(self._working_copy(folder), lookup.open_version(folder, folder.index(), version).savepoint)

    @explaining_os_errors()
    def review(
        self, *, branch: str | None = None, max_bytes: int | None = None, page: int = 1, drift: bool = True
    ) -> Review:
        """The whole state of `branch`, arranged for judging what still holds, a `page` of `max_bytes` at a time.

        Answer it with one `save(reviewed=True)`. With `drift` off, it says nothing of files that are gone from disk.
        """
        from stateark_core.read.review import review
        from stateark_core.search.related import cosines

        budget = strict.require(
            self._context.settings.reply_max_bytes if max_bytes is None else max_bytes, int, "max_bytes"
        )
        folder = self._folder()
        by_meaning = functools.partial(cosines, self._context, folder, wait=True)
        return review(
            folder, parse_branch(branch), budget, page, by_meaning, self._working_copy(folder) if drift else None
        )

    @explaining_os_errors()
    def items(self, version: str = LATEST) -> tuple[DatedItem, ...]:
        """Every text and item of `version`, unconfirmed ones too, with its date, source and earlier wordings."""
        from stateark_core.read.history_of_items import dated_items

        return tuple(dated_items(self._folder(), version))

    @explaining_os_errors()
    def get(self, version: str = LATEST) -> Savepoint:
        """One `version`, whole."""
        folder = self._folder()
        return lookup.open_version(folder, folder.index(), version).savepoint

    @explaining_os_errors()
    def read(self, name: str, version: str = LATEST, *, encoding: str | None = None) -> FileContent:
        """The file `name` in `version`, verified. `encoding` says what its text is in, for this read."""
        folder, name = self._folder(), strict.require_text(name, "name")
        return lookup.read_file(folder, name, version, _encoding(encoding), self._working_copy(folder))

    @explaining_os_errors()
    def journal(self) -> Listing[JournalEntry]:
        """The notes that no version has taken in yet, oldest first."""
        index, notes = Journal(self._folder()).pending()
        return Listing(notes, journal_text(index.name, notes))

    @explaining_os_errors()
    def history(self) -> History:
        """Every version, on every branch."""
        return overview.history(self._context, self._folder())

    @explaining_os_errors()
    def diff(
        self,
        from_version: str | None = None,
        to_version: str = LATEST,
        *,
        file: str | None = None,
        encoding: str | None = None,
    ) -> Diff:
        """Compare `from_version`, by default the parent, with `to_version`. `file` narrows it to one file.

        `encoding` is for files that are not UTF-8 and have none on record.
        """
        from stateark_core.read.diff import diff

        return diff(self._folder(), from_version, to_version, strict.optional_text(file, "file"), _encoding(encoding))

    @explaining_os_errors()
    def merge(
        self,
        branch: str,
        resolutions: Iterable[Resolution] = (),
        *,
        into: str | None = None,
        source_platform: str | None = None,
    ) -> SaveResult:
        """Merge `branch` `into` another. Each conflict needs one of `resolutions`.

        The default is main, or for a parallel chat's branch the one that it left. `source_platform` is as in `save`.
        """
        from stateark_core.write.merge import merge

        settled = strict.require_each(resolutions, Resolution, "resolutions")
        source = parse_branch(strict.require(branch, str, "branch")) or MAIN
        platform = _label(source_platform, "source_platform")
        return merge(self._context, self._name, source, parse_branch(into), settled, platform)

    @explaining_os_errors()
    def restore(self, version: str, *, branch: str = MAIN, source_platform: str | None = None) -> SaveResult:
        """Make the old `version` the head of `branch` again, as a new version. `source_platform` is as in `save`."""
        from stateark_core.write.restore import restore

        platform = _label(source_platform, "source_platform")
        return restore(self._context, self._name, version, parse_branch(branch) or MAIN, platform)

    @explaining_os_errors()
    def export_files(self, folder: str | os.PathLike[str], version: str = LATEST, *, force: bool = False) -> Export:
        """Write the files of `version` to `folder`. A file that differs is overwritten only with `force`."""
        from stateark_core.exchange.export import export_files

        return export_files(self._context, self._folder(), Path(folder), version, force=force)

    @explaining_os_errors()
    def export_zip(
        self,
        path: str | os.PathLike[str],
        *,
        force: bool = False,
        chats: bool = False,
        progress: Progress | None = None,
    ) -> Export:
        """Write all to a zip at `path` for `Store.import_zip`, telling `progress`. Only `force` overwrites.

        The recorded chats go along only with `chats`.
        """
        from stateark_core.exchange.archive import export_zip

        return export_zip(
            self._context, self._folder(), Path(path), force=force, chats=chats, progress=progress or no_progress
        )

    @explaining_os_errors()
    def write_zip(self, stream: IO[bytes], version: str | None = None) -> None:
        """Write a zip to `stream`, which need not seek: the state and files of `version`, or else as `export_zip`."""
        from stateark_core.exchange.archive import write_project_zip
        from stateark_core.exchange.version_zip import write_version_zip

        if version is None:
            write_project_zip(self._folder(), stream, no_progress)
        else:
            write_version_zip(self._folder(), version, stream)

    @explaining_os_errors()
    def handoff(self, version: str = LATEST) -> str:
        """The state and text files of `version` as one Markdown document, for a chat without tools."""
        from stateark_core.exchange.export import handoff

        return handoff(self._context, self._folder(), version)

    @explaining_os_errors()
    def start(self, folder: str | os.PathLike[str], *, autosave: bool | None = None) -> Path:
        """Like `link`, with `folder` and `autosave`, but a new project is created, with an empty first version."""
        from stateark_core.write.save import start

        real = linking.require_linkable(self._context, folder)
        start(self._context, self._name, real, _switch(autosave, "autosave"))
        return real

    @explaining_os_errors()
    def link(self, folder: str | os.PathLike[str], *, autosave: bool | None = None) -> Path:
        """Let `Artifact(path=...)`, and so a model, read from `folder` for this project.

        `autosave` starts or stops the recording of chats in that folder. It is off until it is asked for.
        """
        return linking.link(self._context, self._folder(), folder, _switch(autosave, "autosave"))

    @explaining_os_errors()
    def unlink(self, folder: str | os.PathLike[str]) -> None:
        """Undo the `link` of `folder`."""
        linking.unlink(self._context, self._folder(), folder)

    @explaining_os_errors()
    def links(self, *, autosave: bool = False) -> tuple[Path, ...]:
        """The folders that are linked on this machine. With `autosave`, only those where chats are recorded."""
        return tuple(self._context.links.folders_of(self._folder().slug, autosave=autosave))

    @explaining_os_errors()
    def working_folders(self) -> tuple[Path, ...]:
        """The `links`, with the one that the caller works in first. A worktree stands in for its repository."""
        return tuple(self._working_copy(self._folder()).linked)

    @explaining_os_errors()
    def rename(self, new_name: str) -> "Project":
        """Return the project under `new_name`. `Store.find` still knows the old one."""
        from stateark_core.upkeep.rename import rename

        rename(self._context, self._name, checked_name(new_name))
        return Project(self._context, self._watcher, new_name, folder=self._working_folder)

    @explaining_os_errors()
    def trash(self) -> None:
        """Move the project to the store's trash. `Store.untrash` brings it back."""
        from stateark_core.upkeep.rename import trash

        trash(self._context, self._name)

    @explaining_os_errors()
    def purge(self, *, file: str | None = None, text: str | None = None, dry_run: bool = False) -> tuple[str, ...]:
        """Erase a `file` or a `text` from all history, for good. Returns the places; `dry_run` only finds them."""
        from stateark_core.upkeep.purge import purge

        file = None if file is None else strict.require_text(file, "file")
        text = None if text is None else strict.require_text(text, "text")
        return tuple(purge(self._context, self._name, file=file, text=text, dry_run=dry_run))

    def _working_copy(self, folder: ProjectFolder) -> WorkingCopy:
        return WorkingCopy(self._context, folder, self._working_folder)

    def _folder(self) -> ProjectFolder:
        return self._context.catalog.require(self._name)


def _encoding(name: str | None) -> str | None:
    return (stated := strict.optional_text(name, "encoding")) and require_encoding(stated)


def _switch(value: bool | None, name: str) -> bool | None:
    return None if value is None else strict.require(value, bool, name)


def _label(text: str | None, name: str, most: int = MAX_TITLE_CHARS) -> str | None:
    return None if text is None else clip(one_line(strict.require_text(text, name)), most) or None
