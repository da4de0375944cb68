"""How close in meaning some of a project's items are to others, for a save's reply and for a review."""

import threading
from collections.abc import Sequence

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.logs import suppress_and_log
from stateark_core.model.state import all_items
from stateark_core.search.cache_files import CANNOT_WRITE, lock_if_free
from stateark_core.search.meaning import EmbedderError, Meaning, meaning_of
from stateark_core.search.vectors import Vector, add_vectors, cosine, key_of

# A loaded model embeds so many short texts in about the time that a save takes.
_EMBEDDED_AT_ONCE = 4


def cosines(
    context: Context, folder: ProjectFolder, texts: Sequence[str], others: Sequence[str], *, wait: bool = False
) -> list[list[float]] | None:
    """For each of `texts`, its cosine with each of `others`. Call it after the project's lock is released.

    None when there is no working embedder, and, unless the caller can `wait`, when the answer would take time.
    The work then goes on in the background, for the next call.
    """
    if not (texts and others):
        return None
    with suppress_and_log(EmbedderError, ValueError):
        if meaning := meaning_of(context):
            wanted = [*texts, *others]
            known = _learn(context, meaning, folder, wanted) if wait else _if_quick(context, meaning, folder, wanted)
            if known is not None:
                columns = [tuple(known[key_of(other)]) for other in others]
                rows = (tuple(known[key_of(text)]) for text in texts)
                return [[cosine(row, column) for column in columns] for row in rows]
    return None


def _if_quick(
    context: Context, meaning: Meaning, folder: ProjectFolder, texts: list[str]
) -> dict[bytes, Vector] | None:
    # A command saves once and ends, and must not be kept from ending by a model that it will never use.
    meaning.saves_passed_over += not meaning.is_loaded
    if not (meaning.is_loaded or meaning.saves_passed_over > 1) or meaning.has_failed:
        return None
    if not meaning.turn.acquire(blocking=False):
        return None
    try:
        if meaning.is_loaded and len(set(map(key_of, texts)) - meaning.known(folder).keys()) <= _EMBEDDED_AT_ONCE:
            return _learn(context, meaning, folder, texts)
    finally:
        meaning.turn.release()
    threading.Thread(target=_prepare, args=(context, meaning, folder, texts), name="stateark-embedding").start()
    return None


def _prepare(context: Context, meaning: Meaning, folder: ProjectFolder, texts: list[str]) -> None:
    with suppress_and_log(Exception):
        _learn(context, meaning, folder, texts)
        if not meaning.is_loaded:
            # Every vector was stored already. Any text loads the model.
            meaning.of_query("")


def _learn(context: Context, meaning: Meaning, folder: ProjectFolder, texts: list[str]) -> dict[bytes, Vector]:
    known = meaning.known(folder)
    before = len(known)
    meaning.learn(known, {key_of(text): text for text in texts})
    if len(known) > before:
        with suppress_and_log(*CANNOT_WRITE), lock_if_free(context, folder):
            # A purge may have come since the caller read its texts, so only the vectors of what stands now are stored.
            if (index := folder.index()).versions:
                head = folder.read(index.latest).savepoint
                items = [*all_items(head.state), *head.unconfirmed]
                keys = {key_of(text) for item in items for text in (item.text, str(item))}
                add_vectors(folder, meaning.model, {key: known[key] for key in keys if key in known})
    return known
