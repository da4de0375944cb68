"""Keeping a file's text from filling the database, which copies it into the row of each version that has it.

The newest version's row keeps the text. Earlier rows point to one copy in the bucket instead, so that every row
still gives its bytes through `text_content` or `storage_path`. The object's row names that copy too, and so
whichever release deletes the object deletes the copy.
"""

import io
import logging
from collections.abc import Mapping

from stateark_core import MirrorError, Savepoint
from stateark_sync.supabase.bucket import Bucket
from stateark_sync.supabase.client import Client, among
from stateark_sync.supabase.schema import ARTIFACTS, MAX_INLINE_BYTES, OBJECTS, SAVEPOINTS

_logger = logging.getLogger("stateark.sync.supabase")
# Shorter text costs about as much as the row that holds it.
_SHORT_BYTES = 1000
# A copy takes four requests, and the version's record waits for them. Later versions make the rest.
_COPIES_A_VERSION = 25
_HAS_TEXT, _HAS_COPY = ("text_content", "not.is.null"), ("storage_path", "not.is.null")


def copy_path(bucket: Bucket, key: str) -> str:
    return f"{bucket.objects_folder}{key}-text"


def thin_out(
    client: Client, bucket: Bucket, savepoint: Savepoint, keys: Mapping[str, str], project: str, row_id: str
) -> None:
    """After the files of `savepoint` were written to the version `row_id` of `project`. A failure loses nothing."""
    sizes = {keys[entry.name]: entry.size_bytes or 0 for entry in savepoint.files if entry.name in keys}
    long_keys = [key for key, size in sizes.items() if _SHORT_BYTES < size <= MAX_INLINE_BYTES]
    if not long_keys:
        return
    try:
        newest = client.first(SAVEPOINTS, "id", ("order", "version_major.desc,version_minor.desc"), project_id=project)
        if newest != {"id": row_id}:
            client.update(ARTIFACTS, {"text_content": None}, _HAS_TEXT, _HAS_COPY, savepoint_id=row_id)
            return
        earlier = ("project_id", f"eq.{project}"), ("savepoint_id", f"neq.{row_id}"), _HAS_TEXT
        uncopied = {
            row["object_key"]
            for batch in among("object_key", long_keys)
            for row in client.every(ARTIFACTS, "id,object_key", "id", batch, *earlier, ("storage_path", "is.null"))
        }
        for key in sorted(uncopied, key=sizes.__getitem__, reverse=True)[:_COPIES_A_VERSION]:
            _copy_to_bucket(client, bucket, key)
        for batch in among("object_key", long_keys):
            client.update(ARTIFACTS, {"text_content": None}, batch, *earlier, _HAS_COPY)
    except MirrorError as error:
        _logger.warning("Earlier versions' rows keep their text for now: %s", error)


def _copy_to_bucket(client: Client, bucket: Bucket, key: str) -> None:
    if not (row := client.first(OBJECTS, "text_content", _HAS_TEXT, key=key)):
        return
    path = copy_path(bucket, key)
    bucket.upload(path, io.BytesIO(row["text_content"].encode()))
    if client.update(OBJECTS, {"storage_path": path}, _HAS_TEXT, key=key):
        client.update(ARTIFACTS, {"storage_path": path}, object_key=key)
    else:  # Another machine purged it meanwhile.
        bucket.remove([path])
