"""Making the age identity of an encrypted mirror."""

import os
from pathlib import Path

from stateark_core import Files, MirrorError
from stateark_core.cli import needs_extra


def write_identity(path: Path) -> None:
    with needs_extra("sync"):
        from pyrage import x25519  # type: ignore[import-untyped]
    content = f"# The key of a StateArk mirror. Keep a copy on another machine.\n{x25519.Identity.generate()}\n"
    try:
        Files().create(path, content.encode(), private=True)
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(path):
            raise MirrorError(
                f"{path} exists and was left as it is: a mirror made with that key opens with no other."
            ) from error
        raise MirrorError(f"Cannot write the key to {path}: {error.strerror}.") from error
