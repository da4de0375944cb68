"""What differs between two versions."""

from collections.abc import Mapping

from attrs import frozen

from stateark_core.model.state import Retired, Reworded


@frozen
class TextChange:
    """The lines that a text field gained and lost."""

    changed: bool
    added: tuple[str, ...]
    removed: tuple[str, ...]


@frozen
class ListChange:
    """The items that a list gained and lost."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    unchanged_count: int


@frozen
class FileChange:
    """A file whose content differs. `shrink_pct` is 0 when it did not shrink."""

    name: str
    from_size: int | None
    to_size: int | None
    from_sha: str | None
    to_sha: str | None
    shrink_pct: int


@frozen
class FileChanges:
    """File names by what happened to them. `carried_forward` is the part of `unchanged` that was not sent."""

    added: tuple[str, ...]
    removed: tuple[str, ...]
    modified: tuple[FileChange, ...]
    unchanged: tuple[str, ...]
    carried_forward: tuple[str, ...]
    became_pending: tuple[str, ...]


@frozen(kw_only=True)
class Diff:
    """Two versions compared. `attention` is what may have been lost; `patches` are unified diffs by file."""

    project: str
    from_version: str | None
    to_version: str
    from_created_at: str | None
    to_created_at: str
    attention: tuple[str, ...]
    texts: Mapping[str, TextChange]
    lists: Mapping[str, ListChange]
    files: FileChanges
    retired: tuple[Retired, ...]
    patches: Mapping[str, str]
    reworded: tuple[Reworded, ...] = ()
    text: str = ""
