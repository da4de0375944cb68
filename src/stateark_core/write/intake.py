"""From artifacts as they were sent to hashed content. One bad file costs only that file."""

import base64
import binascii
import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from attrs import evolve

from stateark_core.disk.contents import TooLargeError
from stateark_core.errors import InvalidInputError
from stateark_core.folders.source_tree import is_store_data, private_reason, walk_tree
from stateark_core.logs import suppress_and_log
from stateark_core.model import codec
from stateark_core.model.artifacts import Artifact, Blob, FileEntry, blob_of
from stateark_core.model.encodings import known_encoding
from stateark_core.model.file_names import FileFinder, plain_name, with_plain_spaces
from stateark_core.model.text import human_size, marked_encoding, one_line, quote, scrub
from stateark_core.write.request import SentFile, require_file_count
from stateark_core.write.writer import Writer

_CONTENT_FIELDS = {"text": "text_content", "base64": "base64_content", "edit": "edits", "path": "path"}
_LONGEST_LIKELY_LINE = 200


class Intake:
    def __init__(self, writer: Writer, existing: Mapping[str, FileEntry], limit: int | None = None) -> None:
        self._writer = writer
        self._existing = existing
        self._limit = limit or writer.context.settings.max_artifact_bytes
        self.sent_files: list[SentFile] = []
        self.skipped: list[str] = []

    def take(self, artifacts: Iterable[Artifact]) -> None:
        for artifact in artifacts:
            sent_file = SentFile(
                name=artifact.name, kind=artifact.kind, mime_type=artifact.mime_type, note=artifact.note
            )
            if artifact.encoding and artifact.encoding.strip():
                encoding = known_encoding(artifact.encoding)
                problem = None if encoding else f"{quote(artifact.encoding, 40)} is not an encoding"
                sent_file = evolve(sent_file, encoding=encoding, problem=problem)
            source = artifact.source
            if isinstance(source, Path):
                real = Path(os.path.realpath(_as_named_on_disk(source)))
                self._take_path(
                    real, real, evolve(sent_file, name=sent_file.name or ("" if real.is_dir() else scrub(source.name)))
                )
            elif isinstance(source, bytes):
                self.sent_files.append(self._with_bytes(sent_file, source))
            elif source is not None:
                self.sent_files.append(self._with_stream(sent_file, source))
            else:
                self._take_described(artifact, sent_file)

    def _take_described(self, artifact: Artifact, sent_file: SentFile) -> None:
        # The content that is there counts for more than the label on it.
        given = {how: value for how, field in _CONTENT_FIELDS.items() if (value := getattr(artifact, field))}
        declared = artifact.transfer
        transfer = declared if declared in given else next(iter(given), declared)
        if transfer is None and artifact.text_content is not None:
            transfer = "text"
        if not sent_file.name and artifact.path and (transfer != "path" or len(given) > 1):
            # Beside content, a path can only be meant as the name.
            sent_file = evolve(sent_file, name=scrub(given.pop("path")))
            transfer = transfer if transfer != "path" else next(iter(given))
        if unused := {_CONTENT_FIELDS[how]: value for how, value in given.items() if how != transfer}:
            sent_file = evolve(sent_file, problem=f"{' and '.join(unused)} went unused", unused=unused)
        if transfer == "path" and artifact.path:
            return self._take_confined(artifact.path, sent_file)
        if transfer == "text" and artifact.text_content is not None:
            sent_file = self._with_text(sent_file, artifact.text_content)
        elif transfer == "base64" and artifact.base64_content is not None:
            sent_file = self._with_base64(sent_file, artifact.base64_content)
        elif transfer == "edit" and artifact.edits:
            sent_file = evolve(sent_file, edits=tuple(artifact.edits))
        elif (
            transfer != "pending" and sent_file.encoding and (saved := FileFinder(self._existing).find(sent_file.name))
        ):
            # It only states the encoding of a file that is saved already.
            sent_file = sent_file if saved.pending else evolve(sent_file, blob=blob_of(saved))
        elif transfer != "pending":
            sent_file = evolve(sent_file, problem=f"it came without {_CONTENT_FIELDS.get(transfer or '', 'content')}")
        return self.sent_files.append(sent_file)

    def _with_text(self, sent_file: SentFile, text: str) -> SentFile:
        if len(text) > self._limit:
            return self._too_large(sent_file)
        if (clean := scrub(text)) != text:
            problem = "half of a surrogate pair cannot be stored, and became U+FFFD"
            sent_file = evolve(sent_file, problem=problem, unused={**(sent_file.unused or {}), "text_content": text})
        elif _has_only_escaped_breaks(text):
            problem = "it has no line break, but a literal \\n in their places. If it was escaped twice, send it again"
            sent_file = evolve(sent_file, problem=problem)
        return self._with_bytes(evolve(sent_file, is_text=True), clean.encode())

    def _with_base64(self, sent_file: SentFile, text: str) -> SentFile:
        payload = text.partition(",")[2] if text.startswith("data:") else text
        try:
            encoded = payload.encode("ascii").translate(bytes.maketrans(b"-_", b"+/"), b" \t\r\n")
            return self._with_bytes(sent_file, base64.b64decode(encoded, validate=True))
        except (binascii.Error, UnicodeEncodeError):
            unused = {**(sent_file.unused or {}), "base64_content": text}
            return evolve(sent_file, problem="its base64 is broken or cut short", unused=unused)

    def _with_bytes(self, sent_file: SentFile, data: bytes) -> SentFile:
        if len(data) > self._limit:
            return self._too_large(sent_file)
        return evolve(sent_file, blob=self._writer.incoming.add(data), has_byte_order_mark=bool(marked_encoding(data)))

    def _with_stream(self, sent_file: SentFile, stream: IO[bytes]) -> SentFile:
        if not isinstance(stream.read(0), bytes):
            raise InvalidInputError(f"The stream for {one_line(sent_file.name)} must be opened in binary mode.")
        try:
            blob = self._writer.incoming.spool(stream, self._limit)
        except TooLargeError:
            return self._too_large(sent_file)
        with self._writer.folder.disk.open(self._writer.incoming.spooled[blob.sha256]) as spooled:
            return evolve(sent_file, blob=blob, has_byte_order_mark=bool(marked_encoding(spooled.read(4))))

    def _too_large(self, sent_file: SentFile) -> SentFile:
        return evolve(sent_file, problem=f"it is larger than the limit of {human_size(self._limit)}")

    def _take_confined(self, path: str, sent_file: SentFile) -> None:
        """A path that a model chose. The refusal is the same whether or not such a file exists."""
        context = self._writer.context
        allowed = [*context.links.folders_of(self._writer.folder.slug), Path(context.inbox)]
        located = _locate(path, allowed, Path(os.path.realpath(context.root)))
        if located is None:
            problem = (
                "its path names no readable file in the store's inbox or in a linked folder "
                "(the user links one with `stateark link`; .git and .env are never read)"
            )
            name = plain_name(sent_file.name) or plain_name(scrub(path)).rpartition("/")[2]
            self.sent_files.append(evolve(sent_file, name=name, problem=problem, unused={"path": path}))
        else:
            real, boundary = located
            self._take_path(
                real, boundary, evolve(sent_file, name=sent_file.name or scrub(real.relative_to(boundary).as_posix()))
            )

    def _take_path(self, path: Path, boundary: Path, sent_file: SentFile) -> None:
        if not os.path.isdir(path):
            self.sent_files.append(self._with_file(sent_file, str(path)))
            return
        store_root = Path(os.path.realpath(self._writer.context.root))
        prefix = plain_name(sent_file.name) and plain_name(sent_file.name) + "/"
        wanted = []
        for found in walk_tree(path, boundary, store_root):
            if found.skipped:
                self.skipped.append(f"{one_line(prefix + found.relative)} ({found.skipped})")
            else:
                wanted.append(found)
                require_file_count(len(self.sent_files) + len(wanted))
        self.skipped += [
            f"{name} (not in the folder, so carried forward; delete it if it is gone)"
            for name, entry in self._existing.items()
            if name.startswith(prefix) and not entry.pending and not os.path.lexists(path / name.removeprefix(prefix))
        ]
        self.sent_files += [
            self._with_file(
                SentFile(name=prefix + each.relative, encoding=sent_file.encoding, from_folder=True), str(each.path)
            )
            for each in wanted
        ]

    def _with_file(self, sent_file: SentFile, path: str) -> SentFile:
        disk, known = self._writer.folder.disk, self._existing.get(sent_file.name)
        try:
            stream = disk.open(path)
        except OSError as error:
            return evolve(sent_file, problem=f"it cannot be read ({error.strerror})")
        with stream:
            size = os.fstat(stream.fileno()).st_size
            if size > self._limit:
                return self._too_large(sent_file)
            # Most files of a folder are unchanged, and those need no scratch copy.
            if known and known.sha256 and known.size_bytes == size and disk.measure(path) == (known.sha256, size):
                self._writer.incoming.promised[known.sha256] = functools.partial(disk.open, path)
                return evolve(sent_file, blob=Blob(known.sha256, size))
            return self._with_stream(sent_file, stream)


def _has_only_escaped_breaks(text: str) -> bool:
    """JSON and minified code are one line with a few `\\n` in their strings, and are meant so."""
    breaks = text.count("\\n")
    if "\n" in text.rstrip() or breaks < 2 or len(text) > breaks * _LONGEST_LIKELY_LINE:
        return False
    try:
        codec.parse(text.encode())
    except codec.MalformedError:
        return True
    return False


def _as_named_on_disk(path: Path) -> Path:
    """The path itself, unless only one whose names differ in their kind of spaces exists."""
    if os.path.lexists(path) or not any(map(str.isspace, str(path))):
        return path
    found = Path(path.anchor)
    with suppress_and_log(OSError, ValueError):
        for part in path.relative_to(found).parts:
            names = [part] if os.path.lexists(found / part) else os.listdir(found)
            (name,) = (name for name in names if with_plain_spaces(name) == with_plain_spaces(part))
            found /= name
        return found
    return path


def _locate(path: str, allowed: list[Path], store_root: Path) -> tuple[Path, Path] | None:
    """The real path and the allowed folder that it lies in. A relative path is tried in each."""
    spelled = os.path.expanduser(path.strip().replace("\\", "/")) if "\0" not in path else ""
    boundaries = [Path(os.path.realpath(folder)) for folder in allowed]
    # Merely resolving a network path would contact its server.
    if not spelled or scrub(spelled) != spelled or (spelled.startswith("//") and not _below_any(spelled, allowed)):
        return None
    for start in [*boundaries, store_root]:
        real = Path(os.path.realpath(_as_named_on_disk(start / spelled)))
        boundary = next((folder for folder in boundaries if real.is_relative_to(folder)), None)
        if boundary is None or not os.path.exists(real) or any(map(private_reason, real.relative_to(boundary).parts)):
            continue
        if boundary is boundaries[-1] or not is_store_data(real, store_root):
            return real, boundary
    return None


def _below_any(path: str, folders: list[Path]) -> bool:
    return any(Path(os.path.normpath(path)).is_relative_to(folder) for folder in folders)
