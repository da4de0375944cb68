"""What has changed in the linked folder since a savepoint, and which items that concerns."""

import re
from collections.abc import Callable, Mapping

from attrs import evolve

from stateark_core.folders.places import checkout_of
from stateark_core.folders.repository import commits_after, commits_since, facts_of, moves_since
from stateark_core.folders.working_copy import WorkingCopy, find_on_disk
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.drift import Drift
from stateark_core.model.savepoint import Savepoint, Snapshot
from stateark_core.model.state import REJECTED, Item, State, all_items, text_items
from stateark_core.render.drift import drift_lines, fate
from stateark_core.render.folding import bullet

FILE_GONE = "file_gone"


def drift_of(copy: WorkingCopy, savepoint: Savepoint) -> Drift | None:
    """None when there is nothing to say."""
    if not copy.linked:
        return None
    from concurrent.futures import ThreadPoolExecutor

    # Git works while the files are looked at.
    with ThreadPoolExecutor(1) as beside:
        asking = beside.submit(_in_git, copy, savepoint)
        changed, absent = copy.compare(savepoint.files)
    drift, moves = asking.result()
    saved = Snapshot.of(savepoint).files if absent or moves else {}
    gone = [entry for entry in absent if entry.name in moves or copy.came_from_here(entry)]
    new_names = copy.new_names((entry for entry in gone if not moves.get(entry.name)), saved)
    fates = {entry.name: moves.get(entry.name) or new_names.get(entry.name) for entry in gone}
    # A file that was never saved matters only if the state speaks of it.
    if unsaved := {name: new for name, new in moves.items() if name not in saved}:
        fates |= {name: unsaved[name] for name in names_in_state(savepoint.state, unsaved, saved)}
    copy.remember()
    drift = evolve(
        drift,
        changed=tuple(entry.name for entry in changed),
        renamed={name: new for name, new in fates.items() if new},
        removed=tuple(name for name, new in fates.items() if not new),
        dead_links=tuple(folder for folder in copy.linked if folder not in copy.folders),
    )
    lines = drift_lines(drift)
    return evolve(drift, text="".join(map(bullet, lines))) if lines else None


def _in_git(copy: WorkingCopy, savepoint: Savepoint) -> tuple[Drift, dict[str, str | None]]:
    """Also the files that commits took away and that are still not there, with their new names."""
    then = savepoint.git
    folder = copy.repository(then.commit if then else None)
    now = facts_of(folder) if folder else None
    drift = Drift(folder=folder or next(iter(copy.folders), None), then=then, now=now)
    if not (folder and now) or (then and then.commit == now.commit):
        return drift, {}
    is_top = (checkout := checkout_of(folder)) is not None and checkout.top == folder
    if then is None:
        return evolve(drift, commits=tuple(commits_after(folder, savepoint.created_at, is_top=is_top))), {}
    commits, left_behind = commits_since(folder, then.commit, is_top=is_top)
    moves = moves_since(folder, then.commit) if then.commit and left_behind is not None else {}
    moves = {
        old: new if new and find_on_disk(str(folder), new) else None
        for old, new in moves.items()
        if not find_on_disk(str(folder), old)
    }
    return evolve(drift, commits=tuple(commits), left_behind=left_behind), moves


def gone_files(drift: Drift | None, savepoint: Savepoint) -> dict[str, str | None]:
    """Each with its new name, if it has one. The savepoint's warnings know of those that went before it."""
    earlier = dict.fromkeys(each.artifact for each in savepoint.warnings if each.code == FILE_GONE and each.artifact)
    return earlier | (dict.fromkeys(drift.removed) | dict(drift.renamed) if drift else {})


def names_in_state(state: State, gone: Mapping[str, str | None], saved: Mapping[str, FileEntry]) -> list[str]:
    items = (item for item in (*text_items(state), *all_items(state)) if item.field != REJECTED)
    return _named_in("\n".join(item.text for item in items), gone, saved) if gone else []


def marker_of_gone_files(gone: Mapping[str, str | None], savepoint: Savepoint) -> Callable[[Item], str]:
    """Gives what to say of an item that names a file which is gone, and "" for any other."""
    saved = Snapshot.of(savepoint).files if gone else {}

    def mark(item: Item) -> str:
        # A rejected approach may well name a file that should not exist.
        names = _named_in(item.text, gone, saved) if gone and item.field != REJECTED else []
        return "; ".join(f"{name} {fate(gone[name])}" for name in names[:3])

    return mark


def _named_in(text: str, gone: Mapping[str, str | None], saved: Mapping[str, FileEntry]) -> list[str]:
    """A file is named by its path, or by its last part while no other file has that."""
    text = text.replace("\\", "/")
    candidates = [name for name in gone if _last_part(name) in text]
    present = (*(name for name in saved if name not in gone), *filter(None, gone.values())) if candidates else ()
    taken = set(map(_last_part, present))
    return [
        name
        for name in candidates
        if _stands_in(text, name) or (_last_part(name) not in taken and _stands_in(text, _last_part(name)))
    ]


def _last_part(name: str) -> str:
    return name.rpartition("/")[2]


def _stands_in(text: str, name: str) -> bool:
    """A name with no dot or slash may be an ordinary word."""
    whole = rf"(?<![\w./-])(?:\./)?{re.escape(name)}(?![\w/-]|\.\w)"
    return bool({".", "/"} & set(name) and re.search(whole, text, re.ASCII))


def disk_notice(copy: WorkingCopy, savepoint: Savepoint, entry: FileEntry) -> str | None:
    """What to tell someone who reads the saved `entry`."""
    changed, absent = copy.compare([entry])
    if changed:
        return (
            f"The {entry.name} in the linked folder differs from this saved copy. Read it there before you rely on it."
        )
    gone = gone_files(drift_of(copy, savepoint), savepoint) if absent and copy.folders else {}
    return f"This is the saved copy. {entry.name} {fate(gone[entry.name])}." if entry.name in gone else None
