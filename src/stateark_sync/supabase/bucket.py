"""One owner's objects in the Storage bucket."""

import contextlib
import logging
from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING
from urllib.parse import quote

from stateark_core import MirrorError, MirrorUnavailableError
from stateark_sync.supabase.client import Client, Row
from stateark_sync.supabase.failures import NoObjectError, not_supabase

if TYPE_CHECKING:
    import httpx2

_logger = logging.getLogger("stateark.sync.supabase")
_CHUNK_BYTES = 1 << 20
_PAGE_SIZE = 1000


class Bucket:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._name = quote(client.bucket_name, safe="")
        self._has_flat_listing = True
        # The TypeScript StateArk's paths have a slug here, and no slug has an underscore.
        self.objects_folder = f"{client.owner}/_objects/"

    def upload(self, path: str, source: IO[bytes]) -> None:
        size = source.seek(0, 2)
        source.seek(0)
        headers = {"x-upsert": "true", "Content-Type": "application/octet-stream", "Content-Length": str(size)}
        content = iter(lambda: source.read(_CHUNK_BYTES), b"")
        if "Key" not in self._client.ask(dict, "POST", self._url(path), content=content, headers=headers):
            raise not_supabase(self._client.url)

    def read_content(self, row: Row, target: IO[bytes]) -> bool:
        """Write a row's inline text, or the object that it points to. False when there is neither."""
        if row["text_content"] is not None:
            target.write(row["text_content"].encode())
            return True
        with contextlib.suppress(NoObjectError), self._download(row["storage_path"] or "", {}) as response:
            for chunk in response.iter_bytes(_CHUNK_BYTES):
                target.write(chunk)
            return True
        return False

    def has(self, path: str) -> bool:
        # The answer to a HEAD has no body, and only the body tells a missing object from other errors.
        with contextlib.suppress(NoObjectError), self._download(path, {"Range": "bytes=0-0"}) as response:
            if response.headers.get("Content-Length") == "1":
                response.read()  # This keeps the connection open.
            return True
        return False

    def paths(self, folder: str) -> set[str]:
        """Every path below `folder`, which ends in a slash."""
        if self._has_flat_listing:
            try:
                return set(self._flat_listing(folder))
            except MirrorUnavailableError:
                raise
            except MirrorError as error:
                # Servers that lack it refuse in several ways. Any other fault comes up again below.
                _logger.debug("Listing the bucket folder by folder, after: %s", error)
                self._has_flat_listing = False
        return set(self._listing_by_folder(folder))

    def remove(self, paths: Iterable[str]) -> None:
        if owned := list(filter(self._owns, paths)):
            self._client.ask(list, "DELETE", f"/storage/v1/object/{self._name}", json={"prefixes": owned})

    def _flat_listing(self, folder: str) -> Iterator[str]:
        query = {"prefix": folder, "limit": _PAGE_SIZE, "with_delimiter": False}
        while True:
            page = self._client.ask(dict, "POST", f"/storage/v1/object/list-v2/{self._name}", json=query)
            if "objects" not in page:
                raise not_supabase(self._client.url)
            yield from (entry["name"] for entry in page["objects"])
            if not page.get("hasNext"):
                return
            query["cursor"] = page["nextCursor"]

    def _listing_by_folder(self, folder: str) -> Iterator[str]:
        url, offset = f"/storage/v1/object/list/{self._name}", 0
        query = {"prefix": folder, "limit": _PAGE_SIZE, "sortBy": {"column": "name", "order": "asc"}}
        while page := self._client.ask(list, "POST", url, json=query | {"offset": offset}):
            offset += len(page)
            for entry in page:
                # Supabase Lite gives whole paths, at any depth.
                path = folder + entry["name"].removeprefix(folder)
                yield from [path] if entry["id"] else self._listing_by_folder(f"{path}/")

    @contextlib.contextmanager
    def _download(self, path: str, headers: dict[str, str]) -> Iterator["httpx2.Response"]:
        if not self._owns(path):
            raise NoObjectError("The row points outside its owner's folder.")
        with self._client.request("GET", self._url(path), headers=headers) as response:
            # Only the TypeScript StateArk's objects have a type of their own.
            if path.startswith(self.objects_folder) and "html" in response.headers.get("Content-Type", ""):
                raise not_supabase(self._client.url)
            yield response

    def _owns(self, path: str) -> bool:
        """Paths come from rows, and a row must not steer the secret key to another bucket or API."""
        return path.startswith(f"{self._client.owner}/") and not {".", ".."} & set(path.split("/"))

    def _url(self, path: str) -> str:
        return f"/storage/v1/object/{self._name}/{quote(path)}"
