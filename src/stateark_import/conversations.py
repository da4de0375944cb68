"""The conversations of a data export, streamed one at a time from its zip, its folder or its JSON file."""

import contextlib
import functools
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import IO, Any

from stateark_core import ImportedChat, InputProblem, Progress
from stateark_core.cli import needs_extra
from stateark_import.json_lines import SHAPE_FAULTS, Row, left_out
from stateark_import.places import entries

_SHARD = r"(?i)conversations(-\d+)?\.json"
# The first conversation's own keys come before its messages, but a long summary may come before them.
_PEEK_BYTES = 1 << 20
# With a literal start, the search skips ordinary text quickly.
_SURROGATES = re.compile(rb"\\(?:(?P<whole>\\|u[dD][89abAB]..\\u[dD][c-fC-F]..)|u[dD][89a-fA-F]..)")
_MEGABYTE = 1_000_000
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


def exports_at(path: Path, telling_key: str) -> list[Path]:
    """The zip or the JSON files whose conversations have `telling_key`."""
    files = [each for each in entries(path) if re.fullmatch(_SHARD, each.name)] if path.is_dir() else [path]
    return [each for each in files if each.is_file() and _first_telling_key(each) == telling_key]


def _first_telling_key(path: Path) -> str | None:
    """A later one may be inside a message, as a tool's argument."""
    found = re.search(r'(?<!\\)"(mapping|chat_messages)"\s*:', _start_of(path))
    return found[1] if found else None


def _start_of(path: Path) -> str:
    with contextlib.suppress(OSError, *_ZIP_FAULTS), _shards(path) as shards:
        for _, _, open_shard in shards:
            with open_shard() as stream:
                start = stream.read(_PEEK_BYTES).decode("utf-8-sig", "replace")
            if re.match(r"\s*\[\s*\S", start) and not re.match(r"\s*\[\s*\]", start):
                return start
    return ""


@contextlib.contextmanager
def _shards(path: Path) -> Iterator[list[tuple[str, int, Callable[[], IO[bytes]]]]]:
    """The name, the size and an opener of each."""
    if not zipfile.is_zipfile(path):
        yield [(path.name, path.stat().st_size, lambda: path.open("rb"))]
        return
    with zipfile.ZipFile(path) as archive:
        members = [each for each in archive.infolist() if re.fullmatch(_SHARD, PurePosixPath(each.filename).name)]
        members.sort(key=lambda each: each.filename)
        yield [(each.filename, each.file_size, functools.partial(archive.open, each)) for each in members]


def read_export(
    path: Path, progress: Progress, convert: Callable[[Row], ImportedChat]
) -> Iterator[ImportedChat | InputProblem]:
    with needs_extra("import"):
        import ijson  # type: ignore[import-untyped]
    with _shards(path) as shards:
        done, total = 0, sum(size for _, size, _ in shards)
        for name, size, open_shard in shards:
            number = 0
            try:
                with open_shard() as stream:
                    for number, record in enumerate(ijson.items(_WellFormed(stream), "item"), 1):
                        progress((done + stream.tell()) // _MEGABYTE, total // _MEGABYTE, "MB read")
                        yield _converted(record, number, convert)
            except (ijson.JSONError, *_ZIP_FAULTS):
                message = "It is cut short or damaged there, so what follows was not read. Download it again."
                yield InputProblem(f"{f'{name}, ' if name != path.name else ''}conversation {number + 1:,}", message)
            done += size


class _WellFormed:
    """A stream without what would stop the parser for good: a byte order mark, invalid UTF-8, half of an emoji."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._rest = b""

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        pieces = [self._rest]
        # No character or escape runs across a comma, so that is a safe place to cut.
        while (chunk := self._stream.read(size)) and b"," not in chunk:
            pieces.append(chunk)
        start, comma, self._rest = chunk.rpartition(b",")
        data = b"".join([*pieces, start, comma]).decode("utf-8-sig", "replace").encode()
        return _SURROGATES.sub(lambda found: found[0] if found["whole"] else rb"\ufffd", data)


def _converted(record: Any, number: int, convert: Callable[[Row], ImportedChat]) -> ImportedChat | InputProblem:
    try:
        return convert(record)
    except SHAPE_FAULTS as error:
        return InputProblem(f"conversation {number:,}", left_out(error))


def lineage(last: str, parents: Mapping[str, str | None]) -> list[str]:
    """The ids from the first message to `last`. The others are edits and answers that were abandoned."""
    line: dict[str, None] = {}
    current: str | None = last
    while current is not None and current in parents and current not in line:
        line[current] = None
        current = parents[current]
    return list(reversed(line))
