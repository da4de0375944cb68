"""Noticing what has turned up in the inbox."""

import itertools
import time

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.files import walk_files
from stateark_core.disk.strays import is_litter
from stateark_core.logs import suppress_and_log
from stateark_core.model.file_names import with_plain_spaces
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.text import one_line, scrub, seconds_of

_NEW_FOR_SECONDS = 7 * 24 * 3600
_MOST_LOOKED_AT = 1000


def waiting_in_inbox(context: Context, savepoint: Savepoint) -> dict[str, str]:
    """For each pending file that is there, its path within the inbox."""
    found = {}
    for entry in savepoint.pending_files:
        for place in (entry.name, entry.name.rpartition("/")[2]):
            if fs.isfile(f"{context.inbox}/{place}"):
                found[entry.name] = place
                break
    return found


def new_in_inbox(context: Context, savepoint: Savepoint) -> list[str]:
    """The files that this version lacks, and that came after it or in the last week, oldest first.

    All projects share the inbox, and a file stays there once it is saved, so an old one is no news.
    """
    arrivals = []
    with suppress_and_log(OSError):
        for place in itertools.islice(walk_files(context.inbox), _MOST_LOOKED_AT):
            if not (is_litter(name := place.rpartition("/")[2]) or name.startswith(".")):
                status = fs.lstat(f"{context.inbox}/{place}")
                # A file that is moved keeps its modification time.
                arrivals.append((max(status.st_mtime, status.st_ctime), scrub(place), status.st_size))
    if not arrivals:
        return []
    since = min(seconds_of(savepoint.created_at), time.time() - _NEW_FOR_SECONDS)
    held = {(with_plain_spaces(entry.name.rpartition("/")[2]), entry.size_bytes) for entry in savepoint.files}
    return [
        f"inbox/{one_line(place) if not place.isprintable() else place}"
        for arrived, place, size in sorted(arrivals)
        # A pending file has no size, and Resume points it out in its own section.
        if arrived >= since and held.isdisjoint((with_plain_spaces(place.rpartition("/")[2]), s) for s in (size, None))
    ]
