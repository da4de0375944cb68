"""Requests to one Supabase project, and one owner's rows in its tables."""

import base64
import contextlib
import json
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from stateark_core import MirrorError, MirrorUnavailableError, Settings
from stateark_sync.supabase import failures

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")
Row = dict[str, Any]
Filter = tuple[str, str]
VARIABLES = ("SUPABASE_URL", "SUPABASE_SECRET_KEY", "STATEARK_OWNER_ID")
# Gateways take addresses of 8 KB, and a key has 76 characters.
_VALUES_A_FILTER = 50
# A bare 200 may be a proxy's, so every write asks for its rows back.
_CONFIRM = "return=representation"


class Client:
    def __init__(self, settings: Settings) -> None:
        # Every save imports the backends, so click and the HTTP client wait until one is used.
        from stateark_core.cli import needs_extra

        with needs_extra("sync"):
            import httpx2
        url, key, owner = (settings.get(name) or "" for name in VARIABLES)
        if unset := [name for name in VARIABLES if not settings.get(name)]:
            raise MirrorError(f"A Supabase mirror needs {' and '.join(unset)}.")
        self.url = re.sub(r"(/rest/v1)?/*$", "", url)
        if not re.fullmatch(r"https?://[\w.:\[\]-]+(/[\w./-]*)?", self.url):
            raise MirrorError("SUPABASE_URL must be the project's address, such as https://abcd.supabase.co.")
        _require_secret(key)
        try:
            self.owner = str(uuid.UUID(owner))
        except ValueError:
            raise MirrorError("STATEARK_OWNER_ID must be a UUID, the same on all your machines.") from None
        self.bucket_name = settings.get("STATEARK_STORAGE_BUCKET") or "stateark-artifacts"
        self._key = key
        self._http = httpx2.Client(
            base_url=self.url,
            headers={"apikey": key, "Authorization": f"Bearer {key}", "User-Agent": "stateark"},
            timeout=httpx2.Timeout(60, connect=10),
        )

    def close(self) -> None:
        self._http.close()

    def first(self, table: str, columns: str, *filters: Filter, **equal: object) -> Row | None:
        query = [("select", columns), ("limit", "1"), *filters, *_equal(equal)]
        return next(iter(self._table("GET", table, query)), None)

    def every(self, table: str, columns: str, order: str, *filters: Filter) -> Iterator[Row]:
        """A reply stops silently at the project's row limit, so this pages by a unique column until empty."""
        after: list[Filter] = []
        while page := self._table("GET", table, [("select", columns), ("order", order), *filters, *after]):
            yield from page
            after = [(order, f"gt.{page[-1][order]}")]

    def insert(self, table: str, rows: list[Row], *, returning: str = "owner_id", replacing: str = "") -> list[Row]:
        """`replacing` names the unique columns on which an existing row is updated."""
        inserted: list[Row] = self.ask(
            list,
            "POST",
            f"/rest/v1/{table}",
            params={"select": returning} | ({"on_conflict": replacing} if replacing else {}),
            json=[row | {"owner_id": self.owner} for row in rows],
            headers={"Prefer": f"resolution=merge-duplicates,{_CONFIRM}" if replacing else _CONFIRM},
        )
        if len(inserted) != len(rows):
            raise failures.not_supabase(self.url)
        return inserted

    def update(self, table: str, values: Row, *filters: Filter, **equal: object) -> bool:
        """Whether any row matched."""
        query = [("select", "owner_id"), *filters, *_equal(equal)]
        return bool(self._table("PATCH", table, query, json=values, headers={"Prefer": _CONFIRM}))

    def delete(self, table: str, *filters: Filter, **equal: object) -> None:
        self._table("DELETE", table, [("select", "owner_id"), *filters, *_equal(equal)], headers={"Prefer": _CONFIRM})

    def ask(self, shape: type[T], method: str, path: str, **details: Any) -> T:
        """The JSON answer, which must be of the type `shape`."""
        with self.request(method, path, **details) as response, contextlib.suppress(ValueError):
            if isinstance(answer := json.loads(response.read()), shape):
                return answer
        raise failures.not_supabase(self.url)

    @contextlib.contextmanager
    def request(self, method: str, path: str, **details: Any) -> Iterator["httpx2.Response"]:
        import httpx2

        try:
            with self._http.stream(method, path, **details) as response:
                if not response.is_success:
                    # An error may quote the request, and its text may be logged.
                    fields = _json_object(response.read().replace(self._key.encode(), b"[key]"))
                    raise failures.from_answer(self.url, self.bucket_name, response.status_code, fields)
                yield response
        except httpx2.ProxyError as error:
            raise MirrorUnavailableError(
                f"This machine's proxy did not let the request through to {self.url}. Check HTTPS_PROXY."
            ) from error
        except httpx2.TransportError as error:
            raise MirrorUnavailableError(
                f"{self.url} did not answer ({type(error).__name__}). Check the network and SUPABASE_URL, "
                "and that the project is not paused."
            ) from error

    def _table(self, method: str, table: str, query: list[Filter], **details: Any) -> list[Row]:
        params = [("owner_id", f"eq.{self.owner}"), *query]
        return self.ask(list, method, f"/rest/v1/{table}", params=params, **details)


def among(column: str, values: Sequence[str]) -> Iterator[Filter]:
    """Filters that together match `values`, which are ids or keys and so need no quoting. One goes in a request."""
    for start in range(0, len(values), _VALUES_A_FILTER):
        yield column, f"in.({','.join(values[start : start + _VALUES_A_FILTER])})"


def below(prefix: str) -> tuple[Filter, Filter]:
    """The filters for the keys that start with `prefix`."""
    return ("key", f"gt.{prefix}"), ("key", f"lt.{prefix}~")


def _equal(values: Mapping[str, object]) -> list[Filter]:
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
