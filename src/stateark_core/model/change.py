"""The notice that a project was written to."""

from pathlib import Path
from typing import Literal

from attrs import frozen

from stateark_core.model.savepoint import Savepoint

ChangeKind = Literal[
    "save", "note", "attach", "purge", "rename", "trash", "untrash", "import", "pull", "repair", "chat"
]


@frozen(kw_only=True)
class Change:
    """`path` is where the project's folder is now. A merge and a restore are saves. More kinds may be added."""

    kind: ChangeKind
    project: str
    path: Path
    # The versions that were added, and the labels of existing ones that were rewritten.
    saved: tuple[Savepoint, ...] = ()
    revised: tuple[str, ...] = ()
    # After a rename, the name before it.
    former_name: str | None = None
    # The ids of the chats that were written to or deleted.
    chats: tuple[str, ...] = ()
