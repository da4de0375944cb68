"""A store that is kept in git. A saved .gitignore applies to its version's folder too, and nothing can overrule it."""

import os
from pathlib import Path

from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.strays import is_litter
from stateark_core.folders.git import git, paths_in
from stateark_core.folders.places import checkout_of
from stateark_core.model.records import META
from stateark_core.model.text import scrub
from stateark_core.model.versions import is_label


def left_out_by_git(folder: ProjectFolder) -> list[str]:
    """The files that git ignores in versions that it keeps. Ignoring a whole version or store is a choice."""
    if not checkout_of(Path(folder.path)):
        return []
    ignored = set(paths_in(git(folder.path, "ls-files", "-z", "--others", "--ignored", "--exclude-standard")))
    return [
        scrub(path)
        for path in sorted(ignored)
        if is_label(label := path.partition("/")[0])
        and f"{label}/{META}" not in ignored
        and not is_litter(path.rpartition("/")[2])
    ]


def why_missing(folder: ProjectFolder, path: str) -> str:
    relative = os.fsencode(os.path.relpath(path, folder.path))
    if checkout_of(Path(folder.path)) and git(folder.path, "check-ignore", "-z", "--stdin", stdin=relative + b"\0"):
        return "It is missing, and git ignores it. Run `git add --force` on it in the store that this is a clone of."
    return "It is missing."
