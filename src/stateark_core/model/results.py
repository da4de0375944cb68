"""What the API returns. Where there is a `text`, it is written for a person or a model to read."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, Self, TypeVar

from attrs import field, frozen

from stateark_core.model.artifacts import FileEntry
from stateark_core.model.drift import Drift
from stateark_core.model.journal import JournalEntry
from stateark_core.model.savepoint import Finding, Savepoint, VersionInfo
from stateark_core.model.state import Item, Retired
from stateark_core.model.strict import text_field
from stateark_core.model.text import as_text, scrub

T = TypeVar("T")

# Called during a long run with the steps done, the steps in all, and the name of the current one.
Progress = Callable[[int, int, str], None]


@frozen(kw_only=True)
class DatedItem:
    """An item or a text, with the day and the version that it came from. `version` is None if this store lacks that.

    `saves_unchanged` counts the saves on its branch since then, or since the last review.
    """

    item: Item
    date: str
    version: str | None = None
    source_platform: str | None = None
    saves_unchanged: int = 0
    # Newest first. Only `Project.items` looks them up.
    earlier_wordings: tuple[str, ...] = ()


@frozen
class Conflict:
    """A file that two sides changed in ways that cannot both hold, with the first lines that clash, if any."""

    name: str
    reason: str
    ours: str | None = None
    theirs: str | None = None


def _well_formed(content: str | bytes | None) -> str | bytes | None:
    return scrub(content) if isinstance(content, str) else content


@frozen
class Resolution:
    """Settles the conflict in the file `name`: `take` ours (the branch merged into) or theirs, or store `content`."""

    name: str = text_field()
    take: Literal["ours", "theirs"] | None = None
    content: str | bytes | None = field(default=None, repr=False, converter=_well_formed)


@frozen(kw_only=True)
class SaveResult:
    """The outcome of a save, merge or restore.

    `next_base` is the base for the same chat's next save. After a merge it is not `version`,
    because the chat has not seen the other side's work and must not overwrite it.
    """

    savepoint: Savepoint
    warnings: tuple[Finding, ...]
    next_base: str
    merged_in: tuple[str, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    renamed: tuple[FileEntry, ...] = ()
    skipped: tuple[str, ...] = ()
    # Each added item with the older ones that are nearest to it, which it may have outdated.
    related: tuple[tuple[Item, tuple[DatedItem, ...]], ...] = ()
    review_due: bool = False
    # Saved files that are gone from a folder that was sent without `prune`.
    prunable: tuple[str, ...] = ()
    text: str = ""

    @property
    def version(self) -> str:
        """The version that now holds the work."""
        return self.savepoint.version


@frozen(kw_only=True)
class AttachResult:
    """The outcome of adding a file to an existing version."""

    savepoint: Savepoint
    entry: FileEntry
    path: Path | None
    text: str = ""


@frozen
class NoteResult:
    """A recorded note. `nudge` is true when enough have gathered to suggest a savepoint."""

    entry: JournalEntry
    pending_count: int
    nudge: bool


@frozen(kw_only=True)
class Resume:
    """One page of a version, ready to continue from. `whole_bytes` is its size before folding."""

    project: str = ""
    savepoint: Savepoint
    warnings: tuple[Finding, ...]
    journal: tuple[JournalEntry, ...]
    unmerged_branches: tuple[str, ...]
    text: str
    page: int
    pages: int
    whole_bytes: int
    review_due: bool = False
    drift: Drift | None = None


@frozen(kw_only=True)
class Review:
    """One page of the whole state, arranged for judging. `related` holds the groups of items that are alike."""

    project: str
    version: str
    related: tuple[tuple[DatedItem, ...], ...]
    text: str
    page: int
    pages: int


@frozen(kw_only=True)
class FileContent:
    """A file's verified bytes. `data` and `path` are None when it is pending."""

    entry: FileEntry
    version: str
    data: bytes | None = field(default=None, repr=False)
    path: Path | None = None
    # Set when the bytes came from another version's good copy, or the name was a near match.
    notice: str | None = None
    # Set when the file in the linked folder is no longer this one.
    disk_notice: str | None = None

    @property
    def text(self) -> str | None:
        """The content, or None when it is binary or pending."""
        return None if self.data is None else as_text(self.data, self.entry.encoding)


@frozen(kw_only=True)
class History:
    """A project's versions, oldest first. `text` lists them newest first; `graph` draws the branches."""

    project: str
    versions: tuple[VersionInfo, ...]
    unmerged_branches: tuple[str, ...]
    text: str
    graph: str


class Listing(tuple[T, ...]):
    """A tuple of results, with `text` that lists them."""

    text: str

    def __new__(cls, items: Iterable[T] = (), text: str = "") -> Self:
        listing = super().__new__(cls, items)
        listing.text = text
        return listing


@frozen(kw_only=True)
class ProjectSummary:
    """One row of the list of projects."""

    name: str
    slug: str
    description: str | None
    latest_version: str
    savepoint_count: int
    updated_at: str
    title: str | None
    headline: str
    source_platform: str | None
    pending_journal: int
    unmerged_branches: tuple[str, ...]


@frozen(kw_only=True)
class SearchHit:
    """A match. `where` is a state field, `journal`, `title`, `project` or `file`; `name` and `line` place it in a file.

    `date` is the day on which it was first said, in this machine's time zone. A retired item also has its
    `retired_date` and `reason`.
    """

    project: str
    slug: str
    status: Literal["current", "unconfirmed", "retired", "past"]
    where: str
    snippet: str
    first_version: str
    last_version: str
    name: str | None = None
    line: int | None = None
    date: str | None = None
    retired_date: str | None = None
    reason: str | None = None
    # It shares no word with the query.
    by_meaning_alone: bool = False
    # Where `where` is `chat`: its id, the turn's number and role, and a part of a neighbouring turn.
    # The versions are then the one that the turn followed.
    chat: str | None = None
    turn: int | None = None
    role: str | None = None
    context: str | None = None


@frozen(kw_only=True)
class Problem:
    """Something that `verify` found. `place` is relative to the store's root."""

    code: str
    place: str
    message: str
    repaired: bool = False


@frozen(kw_only=True)
class Verification:
    """What `verify` checked and found."""

    projects: int
    versions: int
    files: int
    problems: tuple[Problem, ...]
    # What a repair saved by sharing identical files between versions again.
    freed_bytes: int = 0

    @property
    def ok(self) -> bool:
        """True when no problem remains."""
        return all(problem.repaired for problem in self.problems)


@frozen
class PluginInfo:
    """A plugin, the hooks that it implements, and why it failed to load or whether it is switched off."""

    name: str
    hooks: tuple[str, ...] = ()
    error: str | None = None
    disabled: bool = False


@frozen(kw_only=True)
class Export:
    """What an export wrote: file names for a folder, versions for a zip. `skipped` gives reasons."""

    path: Path
    written: tuple[str, ...]
    unchanged: tuple[str, ...]
    skipped: tuple[str, ...]


@frozen(kw_only=True)
class Import:
    """The versions that an import added, and a message for each line of them that could not be merged.

    From anything but StateArk's own zip, it also has what was new, the `problems` of what could not be read, and
    the result of the save that it made. After a dry run, these say what would come in.
    """

    project: str
    versions: tuple[str, ...]
    conflicts: tuple[str, ...]
    items: tuple[Item, ...] = ()
    retired: tuple[Retired, ...] = ()
    files: tuple[str, ...] = ()
    chats: int = 0
    problems: tuple[str, ...] = ()
    saved: SaveResult | None = None
    text: str = ""


def no_progress(done: int, total: int, name: str) -> None:
    """The `Progress` of a caller that does not ask for any."""
