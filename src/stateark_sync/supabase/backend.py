"""Objects as rows of `stateark_objects`: text inline, and everything else in the bucket.

A row whose object has gone from the bucket counts as missing, so that a push writes it again.
"""

import contextlib
import hashlib
import io
import logging
from collections.abc import Callable, Iterable, Mapping
from typing import IO

from stateark_core import MirrorBackend, MirrorError, MirrorUnavailableError, Savepoint, Settings
from stateark_sync.supabase import legacy, tables
from stateark_sync.supabase.bucket import Bucket
from stateark_sync.supabase.client import VARIABLES, Client, Row, below
from stateark_sync.supabase.failures import NoBucketError, TakenError
from stateark_sync.supabase.schema import MAX_INLINE_BYTES, OBJECTS
from stateark_sync.supabase.text_copies import copy_path

_logger = logging.getLogger("stateark.sync.supabase")
_CONTENTS = "contents/"


class SupabaseBackend(MirrorBackend):
    scheme = "supabase"

    @classmethod
    def url_from(cls, settings: Settings) -> str | None:
        unset = [name for name in VARIABLES if not settings.get(name)]
        if 0 < len(unset) < len(VARIABLES):
            raise MirrorError(f"For Supabase, also set {' and '.join(unset)}.")
        return None if unset else "supabase:"

    @classmethod
    def describe(cls, url: str, settings: Settings) -> str:
        return f"Supabase at {settings.get('SUPABASE_URL')}"

    def __init__(self, url: str, settings: Settings) -> None:
        self._client = Client(settings)
        self._bucket = Bucket(self._client)
        # The TypeScript StateArk's rows that wait for a record under a prefix, each with its savepoint's id.
        self._awaiting_record: dict[str, tuple[str, str]] = {}

    def read(self, key: str, target: IO[bytes]) -> bool:
        row = self._client.first(OBJECTS, "text_content,storage_path", key=key)
        return row is not None and self._bucket.read_content(row, target)

    def write(self, key: str, source: IO[bytes]) -> None:
        row = self._row_for(key, source)
        if row["storage_path"]:
            self._bucket.upload(row["storage_path"], source)
        if self._insert(row):
            return
        earlier = self._storage_path(key)
        if row["text_content"] is not None and earlier == copy_path(self._bucket, key):
            # Earlier versions' rows point to the copy.
            row["storage_path"] = earlier
            self._bucket.upload(earlier, source)
        self._client.insert(OBJECTS, [row], replacing="owner_id,key")
        if earlier and earlier != row["storage_path"]:
            self._bucket.remove([earlier])

    def create(self, key: str, data: bytes) -> bool:
        created = self._create(key, io.BytesIO(data))
        if waiting := self._awaiting_record.get(key.rpartition("/")[0] + "/"):
            tables.take_over(self._client, *waiting)
        return created

    def exists(self, key: str) -> bool:
        row = self._place(key)
        return row is not None and self._is_whole(row)

    def keys(self, prefix: str) -> list[str]:
        # The rows come first: an object is uploaded before its row is written.
        rows = list(self._client.every(OBJECTS, "key,storage_path", "key", *below(prefix)))
        uses_bucket = any(row["storage_path"] for row in rows)
        listed = {None, *(self._bucket.paths(self._bucket.objects_folder + prefix) if uses_bucket else ())}
        # A listing can skip a path while others change. That only sends a content again, but a purge that
        # overlooked a record would delete its files, so any other key gets a second look.
        return [
            row["key"]
            for row in rows
            if row["storage_path"] in listed or (not row["key"].startswith(_CONTENTS) and self.exists(row["key"]))
        ]

    def delete(self, key: str) -> None:
        # The row goes last, so that a purge which is cut short still finds the object.
        if path := self._storage_path(key):
            self._bucket.remove([path])
        if key.startswith(_CONTENTS):
            self._remove_strays(key)
        self._client.delete(OBJECTS, key=key)

    def close(self) -> None:
        self._client.close()

    def show(self, savepoint: Savepoint, project_id: str, page: str, keys: Mapping[str, str]) -> None:
        if row_id := tables.show(self._client, self._bucket, savepoint, project_id, page, keys):
            # Until the record is written, that row is the mirror's only copy of the version.
            prefix = f"projects/{project_id}/versions/{savepoint.id}/"
            if self.keys(prefix):
                tables.take_over(self._client, row_id, savepoint.id)
            else:
                self._awaiting_record[prefix] = row_id, savepoint.id

    def legacy_versions(self) -> Iterable[tuple[Mapping[str, bytes], Callable[[str], bytes]]]:
        return legacy.versions(self._client, self._bucket)

    def _create(self, key: str, source: IO[bytes]) -> bool:
        row = self._row_for(key, source)
        path, holder = row["storage_path"], None
        if path:
            # Once the same bytes are uploaded, nothing tells whether they had gone.
            holder = self._place(key)
            if holder and self._is_taken(holder):
                return False
            self._bucket.upload(path, source)
        if not holder and self._insert(row):
            return True
        if not holder and (holder := self._place(key)) and self._is_taken(holder):
            holder = None
        # Of several callers that mend one row, only the first finds the path that it had.
        if holder and self._client.update(OBJECTS, row, key=key, storage_path=holder["storage_path"]):
            return True
        winner = self._place(key)
        if path and path != (winner or {}).get("storage_path"):
            self._bucket.remove([path])
        if winner is None:
            raise MirrorUnavailableError("Another machine deleted the object while this one created it.")
        return False

    def _insert(self, row: Row) -> bool:
        with contextlib.suppress(TakenError):
            self._client.insert(OBJECTS, [row])
            return True
        return False

    def _place(self, key: str) -> Row | None:
        return self._client.first(OBJECTS, "key,storage_path", key=key)

    def _storage_path(self, key: str) -> str | None:
        return (self._place(key) or {}).get("storage_path")

    def _is_whole(self, place: Row) -> bool:
        return place["storage_path"] is None or self._bucket.has(place["storage_path"])

    def _is_taken(self, place: Row) -> bool:
        """Inline text holds its key, even if its copy has gone."""
        return place["storage_path"] == copy_path(self._bucket, place["key"]) or self._is_whole(place)

    def _remove_strays(self, key: str) -> None:
        """A push that was cut short can leave an upload that no row names, and a purge must reach that too."""
        start = f"{self._bucket.objects_folder}{key}-"
        try:
            paths = self._bucket.paths(start.rpartition("/")[0] + "/")
        except NoBucketError:
            _logger.debug("There is no bucket to look in. A mirror of text alone needs none.")
        else:
            self._bucket.remove(path for path in paths if path.startswith(start))

    def _row_for(self, key: str, source: IO[bytes]) -> Row:
        """If the row has a `storage_path`, the bytes are still to be uploaded there."""
        start = source.read(MAX_INLINE_BYTES + 1)
        if len(start) <= MAX_INLINE_BYTES and b"\0" not in start:
            with contextlib.suppress(UnicodeDecodeError):
                return {"key": key, "text_content": start.decode(), "storage_path": None}
        digest = hashlib.sha256(start)
        while chunk := source.read(1 << 20):
            digest.update(chunk)
        # Storage may serve an overwritten object stale, so other bytes get another path.
        path = f"{self._bucket.objects_folder}{key}-{digest.hexdigest()[:16]}"
        return {"key": key, "text_content": None, "storage_path": path}
