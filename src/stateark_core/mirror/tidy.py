"""Removing replaced revisions from the mirror, and with them what a purge erased."""

import contextlib
from collections.abc import Collection, Mapping

from stateark_core.errors import DamagedError
from stateark_core.mirror.documents import Record
from stateark_core.mirror.remote import Remote, in_parallel


def remove_replaced(remote: Remote, replaced: Mapping[str, Record], marks: Collection[str]) -> None:
    """The contents go first: if this is cut short, the old records still say what is left to remove."""
    # An attach keeps the bytes that it replaces, so only a purge leaves contents without a use.
    purged = [record for record in replaced.values() if set(marks).difference(_fully_applied(record))]
    if doubtful := {blob.sha256 for record in purged for blob in record.contents.values()}:
        keys = [
            key
            for project_keys in remote.keys_by_project().values()
            for keys in project_keys.records.values()
            for key in keys
            if key not in replaced
        ]
        unused = doubtful.difference(*in_parallel(lambda key: _used_by(remote, key) & doubtful, keys))
        in_parallel(remote.delete, map(remote.content_key, unused))
    in_parallel(remote.delete, replaced)


def _fully_applied(record: Record) -> tuple[str, ...]:
    return record.applied_purges if record.heeds_encodings else ()


def _used_by(remote: Remote, key: str) -> set[str]:
    with contextlib.suppress(DamagedError):
        if record := remote.get(key, Record):
            return {blob.sha256 for blob in record.contents.values()}
    return set()
