"""Copy-on-write copies, on the filesystems that have them (APFS, Btrfs, XFS)."""

import functools
import os
import sys
from typing import Any

from stateark_core.logs import suppress_and_log

_FICLONE = 0x40049409


def try_clone(source: str, target: str) -> bool:
    """Make `target` an independent file that shares `source`'s blocks. A failure may leave it empty."""
    if sys.platform == "darwin":
        return bool(_libc().clonefile(os.fsencode(source), os.fsencode(target), 0) == 0)
    if sys.platform == "linux":
        import fcntl

        with suppress_and_log(OSError), open(source, "rb") as reader, open(target, "xb") as writer:
            fcntl.ioctl(writer.fileno(), _FICLONE, reader.fileno())
            return True
    return False


@functools.cache
def _libc() -> Any:
    import ctypes

    return ctypes.CDLL(None)
