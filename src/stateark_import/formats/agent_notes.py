"""CLAUDE.md, AGENTS.md and GEMINI.md, with the files that they include by `@path`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, Importer, Progress, read_document
from stateark_import.markdown import parse
from stateark_import.notes import NoteReader
from stateark_import.places import located, start_of

_SHARED = ("claude.md", ".claude/claude.md", "agents.md", "gemini.md")
# These stay out of git on purpose, so they are taken only by their own path.
_PERSONAL = ("claude.local.md", "agents.override.md")
_INCLUDE = r"(?<!\S)@(\S+\.md)\b"
_CODE = r"(?s)```.*?```|`[^`\n]*`"
_MOST_HOPS = 4


def find(path: Path) -> list[Path]:
    found = located(path, *_SHARED) if path.is_dir() else [path] * (path.name.lower() in _SHARED + _PERSONAL)
    newest = found
    for _ in range(_MOST_HOPS):
        newest = [
            each for each in dict.fromkeys(each for file in newest for each in _included(file)) if each not in found
        ]
        found = [*found, *newest]
    return found


def _included(file: Path) -> Iterator[Path]:
    for written in re.findall(_INCLUDE, re.sub(_CODE, "", start_of(file))):
        # Merely looking at an absolute path may contact a file server, and the import would refuse it anyway.
        if not (written.startswith(("~", "/", "\\")) or ":" in written):
            included = Path(os.path.normpath(file.parent / written))
            yield from [included] if os.path.isfile(included) else []


def read(path: Path, _: Progress) -> Iterator[ImportedFile]:
    note = parse(re.sub(r"(?m)^@[^\s~/]\S*\.md[ \t]*$", "", read_document(path)))
    # An included file is about its own subject, which its title names.
    is_main = path.name.lower() in _SHARED + _PERSONAL
    scope = "" if is_main else note.title.title if note.title else path.stem
    yield NoteReader(scope=scope, about_the_project=is_main).read(path, note)


IMPORTER = Importer("CLAUDE.md, AGENTS.md or GEMINI.md", find, read, offer=find)
