"""Looking for files by name, in any letter case."""

import os
from collections.abc import Iterator
from pathlib import Path

from stateark_core import read_document

# Enough of a file's start to recognise it by.
PEEK_BYTES = 64 * 1024
_NEVER_NOTES = ("node_modules", "venv", "site-packages")


def entries(folder: Path) -> list[Path]:
    """Nothing if `folder` is a file, is missing or cannot be listed."""
    try:
        return sorted(folder.iterdir())
    except OSError:
        return []


def located(folder: Path, *relative_paths: str) -> list[Path]:
    """Those of `relative_paths`, written in lower case, that exist in `folder`."""
    found = []
    for relative in relative_paths:
        paths = [folder]
        for name in relative.split("/"):
            paths = [entry for path in paths for entry in entries(path) if entry.name.lower() == name]
        found += paths
    return found


def files_below(folder: Path) -> Iterator[Path]:
    for above, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NEVER_NOTES)
        yield from (Path(above, name) for name in sorted(names))


def markdown_below(folder: Path) -> Iterator[Path]:
    return filter(is_markdown, files_below(folder))


def markdown_in(path: Path, *homes: str) -> list[Path]:
    """The Markdown files that lie in a folder such as `.cursor/rules`, whether `path` is above, on or inside it."""
    spelled = f"{path.as_posix().lower()}/"
    if any(f"/{home}/" in spelled for home in homes):
        return list(markdown_below(path)) if path.is_dir() else [path] if is_markdown(path) else []
    inner = [home.partition("/")[2] for home in homes if home.startswith(f"{path.name.lower()}/")]
    return [file for folder in located(path, *homes, *inner) for file in markdown_below(folder)]


def is_markdown(path: Path) -> bool:
    return path.suffix.lower() in (".md", ".mdc", ".markdown") and not path.name.startswith(".")


def start_of(path: Path) -> str:
    """Empty for a folder, a pipe or a file that cannot be read."""
    try:
        return read_document(path, peek=PEEK_BYTES) if path.is_file() else ""
    except OSError:
        return ""
