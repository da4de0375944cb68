"""What a process keeps of one store between searches. Every store imports this, so it stays light."""

import threading
import weakref
from typing import TYPE_CHECKING, Any

from attrs import define, field

from stateark_core.context import Context
from stateark_core.model.change import Change

if TYPE_CHECKING:
    from stateark_core.search.freshness import Glance
    from stateark_core.search.word_index import WordIndex


@define
class SearchMemory:
    # By the project's slug: a copy of its index, and what shows that the copy is still current.
    indexes: dict[str, "WordIndex"] = field(factory=dict)
    glances: dict[str, "Glance"] = field(factory=dict)
    # By the project's slug, and then by all that each was built from.
    chat_indexes: dict[str, dict[str, "WordIndex"]] = field(factory=dict)
    # The store's `Meaning`, once a plugin has given an embedder.
    meaning: Any = None
    has_told_of_failure: bool = False
    guard: threading.Lock = field(factory=threading.Lock)


_MEMORIES: "weakref.WeakKeyDictionary[Context, SearchMemory]" = weakref.WeakKeyDictionary()


def memory_of(context: Context) -> SearchMemory:
    return _MEMORIES.get(context) or _MEMORIES.setdefault(context, SearchMemory())


def on_change(context: Context, change: Change) -> None:
    """A write only marks the project. The next search does the work."""
    if memory := _MEMORIES.get(context):
        memory.glances.pop(change.path.name, None)
        if change.kind == "purge":
            memory.chat_indexes.pop(change.path.name, None)
        if change.kind in ("purge", "repair"):
            memory.indexes.pop(change.path.name, None)
        if change.kind == "purge" and memory.meaning:
            memory.meaning.forget(change.path.name)
