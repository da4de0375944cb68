"""The rejected approach or retired decision that a prompt names."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from attrs import evolve

from stateark_core.chats.bookmark import read_bookmark, write_bookmark
from stateark_core.chats.files import ChatFolder
from stateark_core.chats.locking import lock_chats
from stateark_core.context import Context
from stateark_core.disk.folder import PURGED_FILE, ProjectFolder
from stateark_core.language.naming import CUES_VERSION, Cue, Prompt, cues_of
from stateark_core.language.terms import terms
from stateark_core.logs import suppress_and_log
from stateark_core.model.records import JOURNAL, META, STATE
from stateark_core.model.state import REJECTED, all_items, long_id, text_key
from stateark_core.model.text import day_of
from stateark_core.render.chats import reminder_text
from stateark_core.search.cache_files import CACHE_PREFIX, CANNOT_WRITE, lock_if_free, read_cache, write_cache
from stateark_core.search.freshness import times_text

_CACHE = f"{CACHE_PREFIX}.reminders"
_DECISIONS = "decisions"


class _RuledOut(NamedTuple):
    field: str
    text: str
    date: str
    reason: str


def claim_reminder(context: Context, name: str, chat_id: str, prompt: str) -> str | None:
    """Of the items that the chat has not been reminded of, the one that `prompt` names most surely."""
    project, asked = context.catalog.require(name), Prompt(prompt)
    scored = [(score, item) for item, cues in _with_cues(context, project) if (score := asked.names(cues))]
    named = {long_id(item.field, item.text): item for _, item in sorted(scored, reverse=True)}
    if named.keys() <= set(read_bookmark(ChatFolder(project).chat(chat_id)).reminded):
        return None
    with lock_chats(context, name) as folder:
        bookmark = read_bookmark(chat := folder.chat(chat_id))
        if (item_id := next((each for each in named if each not in bookmark.reminded), None)) is None:
            return None
        write_bookmark(chat, evolve(bookmark, reminded=(*bookmark.reminded, item_id)))
    item = named[item_id]
    return reminder_text(item.text, item.date, item.reason, was_rejected=item.field == REJECTED)


def _with_cues(context: Context, project: ProjectFolder) -> list[tuple[_RuledOut, list[Cue]]]:
    """Working these out reads the whole history, so it is done once after each change."""
    layout = _layout(project)
    if stored := read_cache(project, _CACHE, layout):
        return [(_RuledOut(*item), [Cue(*cue) for cue in cues]) for item, cues in json.loads(stored)]
    items, standing = _ruled_out(project)
    found = [(item, cues_of(item.text, standing)) for item in items]
    with suppress_and_log(*CANNOT_WRITE), lock_if_free(context, project):
        if _layout(project) == layout:
            write_cache(project, _CACHE, layout, json.dumps(found, ensure_ascii=False).encode())
    return found


def _layout(project: ProjectFolder) -> str:
    """Changes with all that the cache is made from."""
    index = project.index()
    watched = (JOURNAL, PURGED_FILE, f"{index.latest}/{STATE}", f"{index.latest}/{META}")
    return f"StateArk reminders {CUES_VERSION}, {index.latest}, {times_text(project.path, watched)}"


def _ruled_out(project: ProjectFolder) -> tuple[list[_RuledOut], set[str]]:
    """The items, and the terms of all that still holds."""
    from stateark_core.disk.journal import Journal
    from stateark_core.read.head import branch_head
    from stateark_core.read.origins import Dates

    index, notes = Journal(project).pending()
    head = branch_head(project, index).savepoint
    dates = Dates(project, index, head)
    rejected = [item for item in [*head.unconfirmed, *all_items(head.state)] if item.field == REJECTED]
    items = [
        *_retired_decisions(project),
        *(_RuledOut(REJECTED, item.text, dates.of(item).date, item.reason) for item in rejected),
        *(_RuledOut(REJECTED, n.summary, day_of(n.at), n.detail or "") for n in notes if n.type == "rejected"),
    ]
    # What replaced a decision often names it ("Postgres, not SQLite"), so only the very same text revives it.
    decided = [*head.state.decisions, *(note.summary for note in notes if note.type == "decision")]
    revived = set(map(text_key, decided))
    once = {text_key(item.text): item for item in items if text_key(item.text) not in revived}
    standing = [index.name, head.state.executive_summary, *decided, *head.state.requirements]
    return list(once.values()), set(terms("\n".join(standing)))


def _retired_decisions(project: ProjectFolder) -> Iterator[_RuledOut]:
    """Those of the main branch, oldest first."""
    index = project.index()
    on_main = index.ancestors(index.latest)
    for version in filter(None, map(project.meta, filter(on_main.__contains__, index.versions))):
        for retired in version.retired:
            if retired.field == _DECISIONS:
                yield _RuledOut(_DECISIONS, retired.item, day_of(version.created_at), retired.reason)
