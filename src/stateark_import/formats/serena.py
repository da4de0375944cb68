"""Serena's memories. A memory's name counts as its heading."""

from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, Importer, Progress, read_document
from stateark_import.headings import field_of
from stateark_import.markdown import parse
from stateark_import.notes import NoteReader
from stateark_import.places import markdown_in

_BOILERPLATE = "memory_maintenance"


def find(path: Path) -> list[Path]:
    return [each for each in markdown_in(path, ".serena/memories") if each.stem != _BOILERPLATE]


def read(path: Path, _: Progress) -> Iterator[ImportedFile]:
    field = field_of(path.stem)
    # A memory in a folder, such as auth/overview, is about that subject.
    scope = "" if path.parent.name.lower() == "memories" else path.parent.name
    reader = NoteReader(scope=scope, about_the_project=field == "executive_summary")
    yield reader.read(path, parse(read_document(path)), opening=field)


IMPORTER = Importer("Serena memories", find, read, offer=find)
