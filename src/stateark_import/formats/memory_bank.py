"""The memory banks of Cline and Roo."""

import re
from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, Importer, Progress, read_document
from stateark_import.markdown import parse
from stateark_import.notes import STAMP, NoteReader
from stateark_import.places import entries, is_markdown, located, markdown_below

_FOLDERS = ("memory-bank", "memory_bank", "cline-docs", "cline_docs")
# In this order, the brief gives the summary and the active context the current state.
_ABOUT_THE_PROJECT = ("projectbrief", "activecontext", "productcontext", "progress")
_TELLING = ("projectbrief", "activecontext", "productcontext", "systempatterns", "techcontext", "decisionlog")


def _role(path: Path) -> str:
    return re.sub(r"[^a-z]", "", path.stem.lower())


def find(path: Path) -> list[Path]:
    found = [file for folder in [path, *located(path, *_FOLDERS)] for file in _bank_at(folder)]
    return sorted(found, key=lambda each: [*_ABOUT_THE_PROJECT, _role(each)].index(_role(each)))


def _bank_at(path: Path) -> list[Path]:
    """Where the folder is not named as a bank is, only the usual files belong to it."""
    folder = path if path.is_dir() else path.parent
    usual = [each for each in entries(folder) if is_markdown(each) and _role(each) in _TELLING + _ABOUT_THE_PROJECT]
    if not any(_role(each) in _TELLING for each in usual):
        return []
    files = markdown_below(folder) if folder.name.lower() in _FOLDERS else usual
    return [each for each in files if path in (folder, each)]


def read(path: Path, _: Progress) -> Iterator[ImportedFile]:
    # Roo appends its dated lines with no blank line between, and Markdown would run them together.
    note = parse(re.sub(f"(?m)^(?={STAMP})", "\n", read_document(path)))
    yield NoteReader(about_the_project=_role(path) in _ABOUT_THE_PROJECT).read(path, note)


IMPORTER = Importer("a Cline or Roo memory bank", find, read, offer=find)
