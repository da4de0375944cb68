"""A StateArk mirror in one SQLite file: `STATEARK_SYNC_URL=sqlite:~/stateark-mirror.db`."""

import os
import sqlite3
import threading
from typing import IO, Any

from stateark_core import MirrorBackend, MirrorError, MirrorUnavailableError, Settings, hookimpl


class SqliteBackend(MirrorBackend):
    scheme = "sqlite"

    def __init__(self, url: str, settings: Settings) -> None:
        # `stateark sync status` builds a backend too, so nothing is opened yet.
        self._path = os.path.expanduser(url.partition(":")[2])
        if not os.path.isabs(self._path):
            raise MirrorError("An SQLite mirror needs a full path, as in sqlite:~/stateark-mirror.db.")
        self._database: sqlite3.Connection | None = None
        self._turn = threading.Lock()

    def read(self, key: str, target: IO[bytes]) -> bool:
        rows = self._run("select data from objects where key = ?", key)
        if rows:
            target.write(rows[0][0])
        return bool(rows)

    def write(self, key: str, source: IO[bytes]) -> None:
        self._run("insert or replace into objects values (?, ?)", key, source.read())

    def create(self, key: str, data: bytes) -> bool:
        return bool(self._run("insert or ignore into objects values (?, ?) returning key", key, data))

    def exists(self, key: str) -> bool:
        return bool(self._run("select 1 from objects where key = ?", key))

    def keys(self, prefix: str) -> list[str]:
        return [key for (key,) in self._run("select key from objects where key glob ?", f"{prefix}*")]

    def delete(self, key: str) -> None:
        self._run("delete from objects where key = ?", key)

    def close(self) -> None:
        if self._database:
            self._database.close()

    def _run(self, statement: str, *values: object) -> list[Any]:
        try:
            with self._turn:
                self._database = self._database or self._open()
                return self._database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            kind = MirrorUnavailableError if "locked" in str(error) else MirrorError
            raise kind(f"Cannot use {self._path}: {error}.") from error

    def _open(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path, isolation_level=None, check_same_thread=False)
        database.execute("pragma journal_mode = wal")
        database.execute("pragma secure_delete = on")  # So that a purge leaves nothing in free pages.
        database.execute("create table if not exists objects (key text primary key, data blob not null)")
        return database


@hookimpl
def stateark_sync_backends() -> list[type[MirrorBackend]]:
    return [SqliteBackend]
