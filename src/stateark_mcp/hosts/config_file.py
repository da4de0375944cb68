"""Reading and replacing a file that belongs to another application."""

import contextlib
import glob
import os
import stat
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from stateark_core import Files
from stateark_mcp.hosts.document import ConfigError, Document
from stateark_mcp.logs import suppress_and_log

_BACKUP = "{name}.stateark-{time}.bak"


def read(path: Path) -> bytes | None:
    """None when there is no such file."""
    with _explained(path):
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                raise ConfigError(path, "it is not a file")
            with Files().open(path) as stream:
                return stream.read()
        except (FileNotFoundError, NotADirectoryError):
            return None


def load(path: Path) -> Document:
    """A file that is absent counts as empty."""
    return Document.decode(path, read(path) or b"")


def backups(path: Path) -> Iterator[Document]:
    """The readable backups of a config, newest first."""
    for backup in sorted(path.parent.glob(_BACKUP.format(name=glob.escape(path.name), time="*")), reverse=True):
        with suppress_and_log(ConfigError):
            yield Document.decode(path, read(backup) or b"")


def replace(path: Path, old: bytes | None, new: bytes | None) -> Path | None:
    """Swap the content `old` for `new`, where None is no file. Returns the backup."""
    # The link stays and its target changes. The backup stays out of the target's folder, often a repository.
    target, files, backup = Path(os.path.realpath(path)), Files(), None

    def require_unchanged() -> None:
        if read(path) != old:
            raise ConfigError(path, "another program has just changed it, so try again")

    with _explained(path):
        original = None if old is None else target.stat()
        if original and not (original.st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
            raise ConfigError(path, "it is read-only")
        if old is not None:
            time = datetime.now(UTC).strftime("%Y%m%dT%H%M%S%fZ")
            backup = path.with_name(_BACKUP.format(name=path.name, time=time))
            files.write(backup, old, like=original)
        if new is None:
            require_unchanged()
            files.delete(target)
        else:
            # Configs hold keys, so a new one is private.
            files.write(target, new, private=original is None, like=original, check=require_unchanged)
        return backup


@contextlib.contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(path, error.strerror or error) from error
