"""Finding the file that a path means. A model's path must lie in a linked folder or in the inbox."""

import os
from pathlib import Path

from stateark_core.disk import fs
from stateark_core.folders.places import below
from stateark_core.folders.source_tree import is_store_data, private_reason
from stateark_core.logs import suppress_and_log
from stateark_core.model.file_names import with_plain_spaces
from stateark_core.model.text import scrub


def as_named_on_disk(path: Path) -> Path:
    """The path itself, unless only one whose names differ in their kind of spaces exists."""
    if fs.lexists(path) or not any(map(str.isspace, str(path))):
        return path
    found = Path(path.anchor)
    with suppress_and_log(OSError, ValueError):
        for part in path.relative_to(found).parts:
            names = [part] if fs.lexists(found / part) else fs.listdir(found)
            (name,) = (name for name in names if with_plain_spaces(name) == with_plain_spaces(part))
            found /= name
        return found
    return path


def locate(path: str, allowed: list[Path], store_root: Path) -> tuple[Path, Path] | None:
    """The real path and the allowed folder that it lies in. A relative path is tried in each."""
    spelled = os.path.expanduser(path.strip().replace("\\", "/")) if "\0" not in path else ""
    boundaries = [Path(fs.realpath(folder)) for folder in allowed]
    # Merely resolving a network path would contact its server.
    if not spelled or scrub(spelled) != spelled or (spelled.startswith("//") and not _below_any(spelled, allowed)):
        return None
    for start in [*boundaries, store_root]:
        real = Path(fs.realpath(as_named_on_disk(start / spelled)))
        places = ((folder, inside) for folder in boundaries if (inside := below(real, folder)))
        boundary, inside = next(places, (None, Path()))
        if boundary is None or not fs.exists(real) or any(map(private_reason, inside.parts)):
            continue
        if boundary is boundaries[-1] or not is_store_data(real, store_root):
            return boundary / inside, boundary
    return None


def _below_any(path: str, folders: list[Path]) -> bool:
    return any(Path(os.path.normpath(path)).is_relative_to(folder) for folder in folders)
