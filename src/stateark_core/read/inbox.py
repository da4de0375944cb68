"""Noticing that a pending file has turned up in the inbox."""

import os

from stateark_core.context import Context
from stateark_core.model.savepoint import Savepoint


def waiting_in_inbox(context: Context, savepoint: Savepoint) -> dict[str, str]:
    """For each pending file that is there, its path within the inbox."""
    found = {}
    for entry in savepoint.pending_files:
        for place in (entry.name, entry.name.rpartition("/")[2]):
            if os.path.isfile(f"{context.inbox}/{place}"):
                found[entry.name] = place
                break
    return found
