"""A stored file as text, and cut into passages."""

import hashlib
import re
import zlib
from collections.abc import Iterator

from stateark_core.disk import fs
from stateark_core.disk.contents import read_verified
from stateark_core.disk.folder import ProjectFolder
from stateark_core.model.artifacts import FileEntry, artifact_path
from stateark_core.model.text import as_text

_SHORTEST, _LONGEST = 600, 1600
_SMALL_FILE = 1 << 15
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_END_OF_WORD = re.compile(r"(?s).*[\s。、,;]")


def text_of(folder: ProjectFolder, file: FileEntry, label: str) -> str:
    """The verified text, which is empty for a binary or pending file. Raises `DamagedError`."""
    if file.pending:
        return ""
    # A large binary file gives no bytes: it is not worth reading whole to learn that it is unharmed.
    path = f"{folder.version_path(label)}/{artifact_path(file.name)}"
    is_large = (file.size_bytes or 0) > _SMALL_FILE and not file.encoding
    data = folder.disk.read_unless_binary(path) if is_large else folder.disk.read(path)
    if is_large and data == b"" and fs.getsize(path) == file.size_bytes:
        return ""
    if data is None or hashlib.sha256(data).hexdigest() != file.sha256:
        data = read_verified(folder, file, [label])[0]
    return as_text(data, file.encoding) or ""


def passages(text: str) -> Iterator[tuple[int, int, int]]:
    """The start, end and first line of each passage. Even an empty text has one.

    The content chooses the cuts, so an edit leaves most of a file's passages as they were.
    """
    start, line = 0, 1
    while len(text) - start > _LONGEST:
        end = _cut(text, start + _SHORTEST, start + _LONGEST)
        yield start, end, line
        start, line = end, line + text.count("\n", start, end)
    yield start, len(text), line


def _cut(text: str, earliest: int, latest: int) -> int:
    if blank := _BLANK_LINE.search(text, earliest, latest):
        return blank.end()
    first, *lines = text[earliest:latest].split("\n")
    if not lines:
        word = _END_OF_WORD.match(text, earliest, latest)
        return word.end() if word else latest
    hashes = [zlib.crc32(line.encode()) for line in lines[:-1]] or [0]
    before = lines[: hashes.index(min(hashes))]
    return earliest + len(first) + 1 + sum(map(len, before)) + len(before)
