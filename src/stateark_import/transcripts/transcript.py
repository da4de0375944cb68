"""Recognises, finds and reads transcripts, whichever host wrote them."""

import contextlib
import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from stateark_core import Rewind, Turn
from stateark_import.transcripts import claude_code, codex, gemini, vscode
from stateark_import.transcripts.events import Compaction, Event, Header, Prompts, Record, mapping, with_edits_joined
from stateark_import.transcripts.records import Records

_RECORDS_TO_RECOGNISE = 200
_BATCH_CHARACTERS = 1 << 20
_CHARACTERS_AN_EVENT = 200


class _Format(Protocol):
    """What each host's module has."""

    def candidates(self, home: Path, environ: Mapping[str, str]) -> Iterator[Path]: ...
    def header(self, record: Record, path: Path) -> Header | None: ...
    def events(self, records: Iterable[Record], prompts: Prompts) -> Iterator[Event]: ...


_FORMATS: dict[str, _Format] = {"claude-code": claude_code, "codex": codex, "gemini": gemini, "vscode": vscode}


@dataclass
class Batch:
    """A stretch of a transcript.

    Attributes:
        events: In order, and not yet masked. A turn may come again, under the same id.
        place: Where to read on once the events are kept. Only the last batch has one, since until then a reader
            may hold turns from lines that it has passed.
        has_compaction: Whether the host summarised the conversation in this stretch.
    """

    events: list[Turn | Rewind] = field(default_factory=list)
    place: str | None = None
    has_compaction: bool = False


@dataclass(frozen=True)
class Transcript:
    """A host's file of one conversation.

    Attributes:
        path: The file, which is never changed.
        host: The host's name in `stateark setup`.
        id: The host's id for the conversation.
        folder: The folder that it ran in, or "" if that is not known.
        started: When it began, in ISO 8601, if the host tells.
    """

    path: Path
    host: str
    id: str
    folder: str
    started: str | None

    def read(self) -> list[Turn | Rewind]:
        """The whole conversation, as `Project.chats.record` takes it. What was compacted away is there too."""
        events = (event for batch in self.read_on() for event in batch.events)
        return list({event.id if isinstance(event, Turn) else event: event for event in events}.values())

    def read_on(self, place: str | None = None) -> Iterator[Batch]:
        """What follows a place, in batches of bounded size; at least one.

        Args:
            place: That of an earlier batch. If the file no longer fits it, reading starts over.
        """
        offset, prompts = _decoded(place)
        with _opened(self.path, offset) as records:
            if not (isinstance(records, Records) and records.place == offset):
                prompts = {}
            batch, size = Batch(), 0
            for event in with_edits_joined(_FORMATS[self.host].events(records, prompts)):
                if isinstance(event, Compaction):
                    batch.has_compaction = True
                    continue
                batch.events.append(event)
                size += _CHARACTERS_AN_EVENT + (len(event.text) if isinstance(event, Turn) else 0)
                if size > _BATCH_CHARACTERS:
                    yield batch
                    batch, size = Batch(), 0
            batch.place = json.dumps([records.place if isinstance(records, Records) else "", prompts])
            yield batch


def _decoded(place: str | None) -> tuple[str, Prompts]:
    with contextlib.suppress(ValueError):
        match json.loads(place or ""):
            case [str(offset), dict(prompts)]:
                return offset, prompts
    return "", {}


def recognise(path: str | os.PathLike[str]) -> Transcript | None:
    """The transcript in a file. None for anything else, a subagent's transcript included.

    Args:
        path: Any path. Only the first records are read.

    Raises:
        OSError: The file is there but cannot be read.
    """
    found = _header(Path(path))
    return None if found is None else _transcript(Path(path), *found)


def find(folder: Path, *, home: Path | None = None, environ: Mapping[str, str] = os.environ) -> list[Transcript]:
    """The transcripts of conversations that ran in a folder or below it, oldest first.

    Args:
        folder: A working folder.
        home: Where the hosts keep their files; by default the user's home.
        environ: The variables with which a host's files can be moved.
    """
    spellings = {folder.absolute(), folder.resolve()}
    hashes = {hashlib.sha256(os.fsencode(each)).hexdigest() for each in spellings}
    found = []
    for each_format in _FORMATS.values():
        for path in each_format.candidates(home or Path.home(), environ):
            with contextlib.suppress(OSError, ValueError):
                if known := _header(path):
                    ran_in = Path(known[1].folder)
                    is_inside = ran_in.is_absolute() and ran_in.resolve().is_relative_to(folder.resolve())
                    if is_inside or known[1].folder_hash in hashes:
                        found.append(_transcript(path, *known))
    return sorted(found, key=lambda each: (each.started or "", each.path))


def _transcript(path: Path, host: str, header: Header) -> Transcript:
    return Transcript(path, host, header.id, header.folder, header.started)


def _header(path: Path) -> tuple[str, Header] | None:
    if not (path.suffix.lower() == ".jsonl" or _is_one_document(path)) or not path.is_file():
        return None
    with _opened(path) as records:
        for record in itertools.islice(records, _RECORDS_TO_RECOGNISE):
            for host, each_format in _FORMATS.items():
                if (header := each_format.header(record, path)) and not header.is_side_chain:
                    return host, header
                # Only Claude Code has had side chains in the same file as the conversation.
                if header and each_format is not claude_code:
                    return None
    return None


def _is_one_document(path: Path) -> bool:
    return path.match("session-*.json")


@contextlib.contextmanager
def _opened(path: Path, place: str = "") -> Iterator[Iterable[Record]]:
    with path.open("rb") as stream:
        if not _is_one_document(path):
            yield Records(stream, place)
            return
        try:
            document = mapping(json.load(stream))
        except (ValueError, RecursionError):
            # The host is writing it anew.
            document = {}
        yield [document]
