"""Where the work stood in a linked folder, and how the folder has moved on."""

from collections.abc import Mapping
from pathlib import Path

from attrs import field, frozen


@frozen(kw_only=True)
class GitFacts:
    """`commit` is None before the first commit, and `branch` on a detached head. `clean` is None if not looked at."""

    commit: str | None = None
    branch: str | None = None
    clean: bool | None = None


@frozen(kw_only=True)
class Drift:
    """How the linked `folder` differs from a savepoint. `text` says it in a few lines.

    `commits` are those made since, newest first, each as its short id and subject. `left_behind` counts the commits
    of `then` that `now` lacks, and is None when this clone does not have that commit. `changed` and `removed` are
    file names, and `renamed` maps old names to new ones. `dead_links` are linked folders that are gone.
    """

    folder: Path | None = None
    then: GitFacts | None = None
    now: GitFacts | None = None
    commits: tuple[str, ...] = ()
    left_behind: int | None = 0
    changed: tuple[str, ...] = ()
    renamed: Mapping[str, str] = field(factory=dict)
    removed: tuple[str, ...] = ()
    dead_links: tuple[Path, ...] = ()
    text: str = ""
