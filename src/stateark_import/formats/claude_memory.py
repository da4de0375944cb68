"""Claude Code's memory folder: an index, MEMORY.md, beside one file for each memory."""

import re
from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, ImportedItem, Importer, Progress, read_document
from stateark_import.dates import time_of
from stateark_import.markdown import on_one_line, parse
from stateark_import.notes import LONGEST_ITEM, NoteReader
from stateark_import.places import entries, is_markdown, located

_INDEX = "memory.md"
_INDEX_LINE = r"(?m)^[-*+] +\[[^\]\n]*\]\([^)\n]*\.md\).*$"


def find(path: Path) -> list[Path]:
    if path.is_file():
        return [path] if is_markdown(path) and (path.name.lower() == _INDEX or _is_memory_folder(path.parent)) else []
    folders = filter(_is_memory_folder, [path, *located(path, "memory")])
    return [file for folder in folders for file in entries(folder) if is_markdown(file)]


def _is_memory_folder(folder: Path) -> bool:
    """A repository may have a MEMORY.md too, and its other files are no memories."""
    return "memor" in folder.name.lower() and bool(located(folder, _INDEX))


def read(path: Path, _: Progress) -> Iterator[ImportedFile]:
    is_index = path.name.lower() == _INDEX
    text = read_document(path)
    note = parse(re.sub(_INDEX_LINE, "", text) if is_index else text)
    at = time_of(note.front_matter.get("modified"))
    whole = "" if note.top.subsections else on_one_line(note.top.blocks)
    # Feedback is how the user has said that the work must be done. The other types may be any sort of item.
    if note.front_matter.get("type", "").lower() == "feedback" and 0 < len(whole) <= LONGEST_ITEM:
        yield ImportedFile(path, [ImportedItem("constraints", whole, at=at)])
    else:
        yield NoteReader(at=at, about_the_project=is_index).read(path, note)


IMPORTER = Importer("Claude Code's memory folder", find, read)
