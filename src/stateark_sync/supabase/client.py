"""Supabase's table and storage APIs for one owner, with errors that say what to do."""

import base64
import contextlib
import json
import re
import uuid
from collections.abc import Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote

from stateark_core import MirrorError, MirrorUnavailableError, Settings

if TYPE_CHECKING:
    import httpx2

Row = dict[str, Any]
VARIABLES = ("SUPABASE_URL", "SUPABASE_SECRET_KEY", "STATEARK_OWNER_ID")
_RUN_THE_SQL = "Run the output of `stateark sync sql` in the project's SQL editor."
_MISSING_SCHEMA = ("PGRST204", "PGRST205", "42P01", "42703")
_PASSING = (408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 544)
_CHUNK_BYTES = 1 << 20


class TakenError(MirrorError):
    """A row with the same unique columns exists."""


class _NoObjectError(MirrorError):
    """The bucket has nothing at that path."""


class Client:
    def __init__(self, settings: Settings) -> None:
        # Every save imports the backends, so click and the HTTP client wait until one is used.
        from stateark_core.cli import needs_extra

        with needs_extra("sync"):
            import httpx2
        url, key, owner = (settings.get(name) or "" for name in VARIABLES)
        if unset := [name for name in VARIABLES if not settings.get(name)]:
            raise MirrorError(f"A Supabase mirror needs {' and '.join(unset)}.")
        self._url = re.sub(r"(/rest/v1)?/*$", "", url)
        if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", self._url):
            raise MirrorError("SUPABASE_URL must be the project's address, such as https://abcd.supabase.co.")
        _require_secret(key)
        try:
            self.owner = str(uuid.UUID(owner))
        except ValueError:
            raise MirrorError("STATEARK_OWNER_ID must be a UUID, the same on all your machines.") from None
        # The TypeScript StateArk's paths have a slug here, and no slug has an underscore.
        self.objects_folder = f"{self.owner}/_objects/"
        self._bucket = settings.get("STATEARK_STORAGE_BUCKET") or "stateark-artifacts"
        self._http = httpx2.Client(
            base_url=self._url,
            headers={"apikey": key, "Authorization": f"Bearer {key}", "User-Agent": "stateark"},
            timeout=httpx2.Timeout(60, connect=10),
        )

    def close(self) -> None:
        self._http.close()

    def first(self, table: str, columns: str, **equal: object) -> Row | None:
        return next(iter(self._table("GET", table, [("select", columns), ("limit", "1"), *_equal(equal)])), None)

    def every(self, table: str, columns: str, order: str, *filters: tuple[str, str]) -> Iterator[Row]:
        """A reply stops silently at the project's row limit, so this pages by a unique column until empty."""
        after: list[tuple[str, str]] = []
        while page := self._table("GET", table, [("select", columns), ("order", order), *filters, *after]):
            yield from page
            after = [(order, f"gt.{page[-1][order]}")]

    def insert(self, table: str, rows: list[Row], *, returning: str = "", replacing: str = "") -> list[Row]:
        """`replacing` names the unique columns on which an existing row is updated."""
        prefer = "return=representation" if returning else "return=minimal"
        query = {"select": returning, "on_conflict": replacing}
        with self._request(
            "POST",
            f"/rest/v1/{table}",
            params={name: value for name, value in query.items() if value},
            json=[row | {"owner_id": self.owner} for row in rows],
            headers={"Prefer": f"resolution=merge-duplicates,{prefer}" if replacing else prefer},
        ) as response:
            return self._rows(response) if returning else []

    def update(self, table: str, values: Row, **equal: object) -> None:
        self._table("PATCH", table, _equal(equal), json=values)

    def delete(self, table: str, **equal: object) -> None:
        self._table("DELETE", table, _equal(equal))

    def upload(self, path: str, source: IO[bytes]) -> None:
        size = source.seek(0, 2)
        source.seek(0)
        headers = {"x-upsert": "true", "Content-Type": "application/octet-stream", "Content-Length": str(size)}
        content = iter(lambda: source.read(_CHUNK_BYTES), b"")
        with self._request("POST", self._object(path), content=content, headers=headers) as response:
            response.read()

    def read_content(self, row: Row, target: IO[bytes]) -> bool:
        """Write a row's inline text, or the object that it points to. False when there is neither."""
        if row["text_content"] is not None:
            target.write(row["text_content"].encode())
            return True
        if not self._owns(path := row["storage_path"] or ""):
            return False
        with contextlib.suppress(_NoObjectError), self._request("GET", self._object(path)) as response:
            for chunk in response.iter_bytes(_CHUNK_BYTES):
                target.write(chunk)
            return True
        return False

    def remove(self, path: str) -> None:
        if self._owns(path):
            with self._request("DELETE", self._object(""), json={"prefixes": [path]}):
                pass

    def _owns(self, path: str) -> bool:
        """Paths come from rows, and a row must not steer the secret key to another bucket or API."""
        return path.startswith(f"{self.owner}/") and not {".", ".."} & set(path.split("/"))

    def _object(self, path: str) -> str:
        return f"/storage/v1/object/{quote(self._bucket, safe='')}/{quote(path)}".removesuffix("/")

    def _table(self, method: str, table: str, query: list[tuple[str, str]], **body: Any) -> list[Row]:
        params = [("owner_id", f"eq.{self.owner}"), *query]
        with self._request(method, f"/rest/v1/{table}", params=params, **body) as response:
            response.read()
            return self._rows(response) if method == "GET" else []

    def _rows(self, response: "httpx2.Response") -> list[Row]:
        with contextlib.suppress(ValueError):
            if isinstance(rows := json.loads(response.read()), list):
                return rows
        raise MirrorError(f"{self._url} does not answer like Supabase. Check SUPABASE_URL.")

    @contextlib.contextmanager
    def _request(self, method: str, path: str, **details: Any) -> Iterator["httpx2.Response"]:
        import httpx2

        try:
            with self._http.stream(method, path, **details) as response:
                if not response.is_success:
                    raise self._explanation(response.status_code, response.read(), path.startswith("/storage"))
                yield response
                if not response.is_stream_consumed:
                    response.read()
        except httpx2.TransportError as error:
            raise MirrorUnavailableError(
                f"{self._url} did not answer ({type(error).__name__}). Check the network and SUPABASE_URL, "
                "and that the project is not paused."
            ) from error

    def _explanation(self, status: int, body: bytes, from_storage: bool) -> MirrorError:
        fields = _json_object(body)
        code, said = fields.get("code"), str(fields.get("message") or fields.get("error") or "")[:200]
        # Storage answers 400 and puts the real status in the body.
        if from_storage and str(fields.get("statusCode")).isdecimal():
            status = int(fields["statusCode"])
        if code == "23505":
            return TakenError(f"Supabase already has this row: {said}")
        if from_storage and status == 404 and fields:
            if "bucket" not in said.lower():
                return _NoObjectError(f"Supabase has no such object: {said}")
            return MirrorError(
                f"Supabase has no bucket {self._bucket}. Create it as a private bucket, "
                "or correct STATEARK_STORAGE_BUCKET."
            )
        if code in (*_MISSING_SCHEMA, "42501"):
            lacking = "grants" if code == "42501" else "tables or columns"
            return MirrorError(f"Supabase lacks StateArk's {lacking} ({said}). {_RUN_THE_SQL}")
        wrong_key = "Supabase refused the key. Set SUPABASE_SECRET_KEY to this project's secret key."
        advice = {
            401: wrong_key,
            403: wrong_key,
            402: "The Supabase project is over its quota, or has an unpaid bill. See its dashboard.",
            413: "It is larger than the Supabase project allows for one object (50 MB on the free plan). "
            "Raise the limit in the Storage settings, or save a version without the file.",
            540: "The Supabase project is paused. Restore it in its dashboard, then run `stateark sync push`.",
        }
        kind = MirrorUnavailableError if status in _PASSING else MirrorError
        return kind(advice.get(status) or f"{self._url} answered {status}. {said}")


def _equal(values: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(column, f"eq.{value}") for column, value in values.items()]


def _json_object(data: bytes) -> Row:
    with contextlib.suppress(ValueError):
        if isinstance(value := json.loads(data), dict):
            return value
    return {}


def _require_secret(key: str) -> None:
    """A publishable key is let in and sees no rows, which would look like an empty mirror."""
    if not re.fullmatch("[!-~]+", key):
        raise MirrorError("SUPABASE_SECRET_KEY holds a space or a stray character. Copy it again.")
    role = None
    with contextlib.suppress(ValueError, IndexError):
        role = _json_object(base64.urlsafe_b64decode(key.split(".")[1] + "==")).get("role")
    if key.startswith("sb_publishable_") or role not in (None, "service_role"):
        raise MirrorError(
            "SUPABASE_SECRET_KEY holds a publishable (anon) key, which can neither see nor write the mirror. "
            "Use the project's secret (service_role) key."
        )
