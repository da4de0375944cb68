"""How `stateark open` finds a server that is already running."""

import contextlib
import http.client
import json
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

from attrs import evolve

from stateark_core import StorageError
from stateark_http.access.private_file import PrivateFile
from stateark_http.logs import suppress_and_log
from stateark_http.site import Site

RUN_HEADER = "StateArk-Run"
_PATIENCE_SECONDS = 5


@contextlib.contextmanager
def announced(root: Path, site: Site) -> Iterator[None]:
    """A read-only store is served all the same."""
    record, content = _record(root), json.dumps({"port": site.port, "run": site.run_id}).encode()
    with suppress_and_log(OSError, StorageError):
        record.write(content)
    try:
        yield
    finally:
        with suppress_and_log(OSError, StorageError):
            if record.read() == content:
                record.path.unlink()


def running_site(root: Path, site: Site) -> Site | None:
    """`site` at the port where this store's server answers. Another program that took the port never sees the key."""
    with suppress_and_log(ValueError, LookupError, TypeError, OverflowError, OSError, http.client.HTTPException):
        record = json.loads(_record(root).read())
        site = evolve(site, port=int(record["port"]))
        connection = http.client.HTTPConnection(urlsplit(site.local_url).netloc, timeout=_PATIENCE_SECONDS)
        with contextlib.closing(connection):
            connection.request("HEAD", "/health")
            if connection.getresponse().getheader(RUN_HEADER, "") == (record["run"] or None):
                return site
    return None


def _record(root: Path) -> PrivateFile:
    """Among the locks, because it is as much this machine's own as they are."""
    return PrivateFile(root / ".locks", ".http.json")
