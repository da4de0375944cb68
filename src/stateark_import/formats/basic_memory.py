"""basic-memory's notes, whose observations carry a category: `- [decision] Use SQLite #db`."""

import re
from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, Importer, Progress, read_document
from stateark_import.dates import time_of
from stateark_import.headings import field_of
from stateark_import.markdown import parse, split_front_matter
from stateark_import.notes import CATEGORY, NoteReader
from stateark_import.places import is_markdown, markdown_below, start_of

_CATEGORIES = {"fact": "validated_findings", "question": "open_questions"}
_OBSERVATION = rf"(?m)^[ \t]*[-*+•][ \t]+{CATEGORY}"
_RELATION = r"(?m)^[ \t]*[-*+•][ \t]+\w+ \[\[[^\]\n]*\]\][ \t]*$"


def find(path: Path) -> list[Path]:
    return list(filter(_is_note, markdown_below(path) if path.is_dir() else filter(is_markdown, [path])))


def _is_note(path: Path) -> bool:
    front_matter, body = split_front_matter(start_of(path))
    # Static site generators write a permalink too, with slashes around it or beside a layout.
    permalink = front_matter.get("permalink", "/")
    if "type" in front_matter and "layout" not in front_matter and not permalink.startswith("/"):
        return True
    categories = re.findall(_OBSERVATION, re.sub(r"(?s)```.*?```", "", body))
    return "```stateark" not in body and any(each.lower() in _CATEGORIES or field_of(each) for each in categories)


def read(path: Path, _: Progress) -> Iterator[ImportedFile]:
    note = parse(re.sub(_RELATION, "", read_document(path)))
    # The folder is about many things, so each item names its note.
    title = note.front_matter.get("title") or path.stem
    at = time_of(note.front_matter.get("created") or note.front_matter.get("modified"))
    yield NoteReader(scope=title, at=at, categories=_CATEGORIES).read(path, note)


IMPORTER = Importer("basic-memory notes", find, read)
