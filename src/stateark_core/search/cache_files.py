"""The files in which search keeps what it has worked out. They lie in the project's folder, and go with it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from blake3 import blake3

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import BusyError
from stateark_core.logs import logger, suppress_and_log

# Every release's purge deletes whatever starts with this.
CACHE_PREFIX = ".search-cache"
WORDS_FILE = f"{CACHE_PREFIX}.sqlite"
VECTORS_FILE = f"{CACHE_PREFIX}.vectors"
_HALF_WRITTEN = f"{CACHE_PREFIX}.tmp"
_SEAL_BYTES = 16


def is_search_cache(name: str) -> bool:
    """Also true of a cloud drive's conflict copy, which may have the drive's words in front."""
    return CACHE_PREFIX in name


def erase_search_caches(folder: ProjectFolder) -> None:
    """Delete every index and vector of the project, durably, or raise `OSError`. Call with its lock held.

    A search that is running meanwhile writes nothing back: it looks at the folders again under the same lock.
    """
    if names := list(filter(is_search_cache, folder.disk.names_in(folder.path))):
        for name in names:
            folder.disk.remove(f"{folder.path}/{name}")
        folder.disk.sync_folder(folder.path)


def read_cache(folder: ProjectFolder, name: str, layout: str) -> bytes | None:
    """What `write_cache` wrote with the same `layout`, or None if so much as a bit differs."""
    with suppress_and_log(OSError):
        if (data := folder.disk.read(f"{folder.path}/{name}")) is not None:
            content = data[:-_SEAL_BYTES]
            if data[-_SEAL_BYTES:] == _seal(content, layout):
                return content
            logger.debug("%s of %s is damaged or of another layout", name, folder.slug)
    return None


def write_cache(folder: ProjectFolder, name: str, layout: str, content: bytes) -> None:
    """Call within `lock_if_free`. The file is swapped whole, so there is no journal, and readers need no lock."""
    disk, temporary = folder.disk, os.path.join(folder.path, os.path.dirname(name), _HALF_WRITTEN)
    disk.remove(temporary)
    try:
        disk.create(temporary, [content, _seal(content, layout)])
        fs.replace(temporary, f"{folder.path}/{name}")
    finally:
        disk.remove(temporary)


@contextmanager
def lock_if_free(context: Context, folder: ProjectFolder) -> Iterator[None]:
    """The project's lock, or an error of `CANNOT_WRITE` at once: a cache is never worth a wait."""
    if not fs.access(folder.path, os.W_OK):
        raise PermissionError(f"{folder.slug} is read-only or gone")
    with context.locks.hold(folder.slug, wait=False):
        yield


CANNOT_WRITE = (BusyError, OSError)


def _seal(content: bytes, layout: str) -> bytes:
    return blake3(content, derive_key_context=layout).digest(_SEAL_BYTES)
