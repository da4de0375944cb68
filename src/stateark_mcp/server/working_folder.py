"""The user's working folder, as a host lets a stdio server know it."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import anyio
import anyio.to_thread
from mcp import types

from stateark_core import StateArkError, Store
from stateark_mcp.logs import suppress_and_log

_ROOTS_WAIT_SECONDS = 2


class WorkingFolder:
    def __init__(self, store: Store) -> None:
        self._store = store
        named = [os.environ.get("CLAUDE_PROJECT_DIR", ""), *os.environ.get("WORKSPACE_FOLDER_PATHS", "").split(",")]
        self._named, self._own = list(filter(None, named)), _own_folder()
        self._roots: list[str] | None = None

    async def find(self, session: Any) -> str | None:
        """The first of the host's folders that is linked to a project."""
        if not self._named and self._roots is None:
            self._roots = await _roots_of(session)
        # The process's own folder counts only where the host has named none.
        folders = self._named or self._roots or self._own
        if len(folders) <= 1:
            return next(iter(folders), None)
        return await anyio.to_thread.run_sync(self._first_linked, folders)

    async def forget_roots(self, _context: Any, _params: Any) -> None:
        self._roots = None

    def _first_linked(self, folders: list[str]) -> str | None:
        with suppress_and_log(StateArkError):
            return next(filter(self._store.linked_project, folders), None)
        return None


async def _roots_of(session: Any) -> list[str]:
    offered = session.client_capabilities
    if offered is None or offered.roots is None or not session.can_send_request:
        return []
    # It is slow to import, and few hosts need it.
    from urllib.request import url2pathname

    with suppress_and_log(Exception), anyio.move_on_after(_ROOTS_WAIT_SECONDS):
        answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        addresses = [urlsplit(str(root.uri)) for root in answer.roots]
        # VS Code spells a drive as c%3A, which `url2pathname` would not take for one.
        paths = [re.sub("(?i)%3A", ":", each.path) for each in addresses if each.netloc in ("", "localhost")]
        return list(map(url2pathname, paths))
    return []


def _own_folder() -> list[str]:
    """A host that has no working folder starts its servers at home, or at the top."""
    with suppress_and_log(OSError, RuntimeError):
        here = Path.cwd()
        return [] if here.parent == here or here == Path.home() else [str(here)]
    return []
