"""The transcripts of coding hosts. Autosave reads them the same way, so neither doubles the other's turns."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedChat, Importer, Progress
from stateark_import import transcripts
from stateark_import.places import files_below


def find(path: Path) -> Iterator[Path]:
    for file in files_below(path) if os.path.isdir(path) else [path]:
        with contextlib.suppress(OSError):
            if transcripts.recognise(file):
                yield file


def offer(folder: Path) -> list[Path]:
    return [each.path for each in transcripts.find(folder)]


def read(path: Path, _: Progress) -> Iterator[ImportedChat]:
    if transcript := transcripts.recognise(path):
        yield ImportedChat(transcript.host, transcript.id, transcript.read())


IMPORTER = Importer(
    "transcripts of Claude Code, Codex, Gemini CLI or VS Code", find, read, offer=offer, holds_chats=True
)
