"""Objects as rows of `stateark_objects`: text inline, and everything else in the bucket."""

import contextlib
import hashlib
import io
from collections.abc import Callable, Iterable, Mapping
from typing import IO

from stateark_core import MirrorBackend, MirrorError, Savepoint, Settings
from stateark_sync.supabase import legacy, tables
from stateark_sync.supabase.client import VARIABLES, Client, Row, TakenError

_OBJECTS = "stateark_objects"
_MAX_INLINE_BYTES = 2_000_000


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

    def read(self, key: str, target: IO[bytes]) -> bool:
        row = self._client.first(_OBJECTS, "text_content,storage_path", key=key)
        return row is not None and self._client.read_content(row, target)

    def write(self, key: str, source: IO[bytes]) -> None:
        row = self._stored(key, source)
        try:
            self._client.insert(_OBJECTS, [row])
        except TakenError:
            earlier = self._storage_path(key)
            self._client.update(_OBJECTS, row, key=key)
            if earlier and earlier != row["storage_path"]:
                self._client.remove(earlier)

    def create(self, key: str, data: bytes) -> bool:
        row = self._stored(key, io.BytesIO(data))
        try:
            self._client.insert(_OBJECTS, [row])
        except TakenError:
            if row["storage_path"] and row["storage_path"] != self._storage_path(key):
                self._client.remove(row["storage_path"])
            return False
        return True

    def exists(self, key: str) -> bool:
        return self._client.first(_OBJECTS, "key", key=key) is not None

    def keys(self, prefix: str) -> list[str]:
        rows = self._client.every(_OBJECTS, "key", "key", ("key", f"gt.{prefix}"), ("key", f"lt.{prefix}~"))
        return [row["key"] for row in rows]

    def delete(self, key: str) -> None:
        # The row goes last, so that a purge which is cut short still finds the object.
        if path := self._storage_path(key):
            self._client.remove(path)
        self._client.delete(_OBJECTS, key=key)

    def close(self) -> None:
        self._client.close()

    def show(self, savepoint: Savepoint, project_id: str, page: str, keys: Mapping[str, str]) -> None:
        tables.show(self._client, savepoint, project_id, page, keys)

    def legacy_versions(self) -> Iterable[tuple[Mapping[str, bytes], Callable[[str], bytes]]]:
        return legacy.versions(self._client)

    def _storage_path(self, key: str) -> str | None:
        return (self._client.first(_OBJECTS, "storage_path", key=key) or {}).get("storage_path")

    def _stored(self, key: str, source: IO[bytes]) -> Row:
        """The object's row, once any bytes that the row cannot hold are in the bucket."""
        start = source.read(_MAX_INLINE_BYTES + 1)
        if len(start) <= _MAX_INLINE_BYTES and b"\0" not in start:
            with contextlib.suppress(UnicodeDecodeError):
                return {"key": key, "text_content": start.decode(), "storage_path": None}
        digest = hashlib.sha256(start)
        while chunk := source.read(1 << 20):
            digest.update(chunk)
        # Storage may serve an overwritten object stale, so other bytes get another path.
        path = f"{self._client.objects_folder}{key}-{digest.hexdigest()[:16]}"
        self._client.upload(path, source)
        return {"key": key, "text_content": None, "storage_path": path}
