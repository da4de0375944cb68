"""The rule files of Cursor and Claude Code. A rule for certain paths says so in each item."""

from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, Importer, Progress, read_document
from stateark_import.markdown import parse
from stateark_import.notes import NoteReader
from stateark_import.places import located, markdown_in

_SINGLE_FILE = ".cursorrules"


def find(path: Path) -> list[Path]:
    if path.is_file() and (path.name.lower() == _SINGLE_FILE or path.suffix.lower() == ".mdc"):
        return [path]
    return [*located(path, _SINGLE_FILE), *markdown_in(path, ".cursor/rules", ".claude/rules")]


def read(path: Path, _: Progress) -> Iterator[ImportedFile]:
    note = parse(read_document(path))
    always = note.front_matter.get("alwaysapply", "").lower()
    patterns = (note.front_matter.get("globs") or note.front_matter.get("paths") or "").strip("[]").replace('"', "")
    if always == "false" and not patterns:
        # Such a rule applies only when someone asks for it.
        yield ImportedFile(path, unread=[""])
        return
    scope = f"For `{patterns}`" if patterns and always != "true" else ""
    yield NoteReader(scope=scope).read(path, note, opening="constraints")


IMPORTER = Importer("Cursor or Claude Code rules", find, read, offer=find)
