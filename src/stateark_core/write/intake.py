"""From artifacts as they were sent to hashed content. One bad file costs only that file."""

import base64
import binascii
import functools
import stat
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO

from attrs import evolve

from stateark_core.disk import fs
from stateark_core.disk.contents import TooLargeError
from stateark_core.errors import InvalidInputError
from stateark_core.folders.confinement import as_named_on_disk, locate
from stateark_core.folders.places import folder_id, real_path
from stateark_core.folders.source_tree import usually_holds_keys, walk_tree
from stateark_core.folders.working_copy import WorkingCopy, name_on_disk
from stateark_core.model import codec
from stateark_core.model.artifacts import Artifact, FileEntry, blob_of
from stateark_core.model.encodings import known_encoding
from stateark_core.model.file_names import FileFinder, plain_name, safe_name
from stateark_core.model.savepoint import Finding
from stateark_core.model.text import human_size, marked_encoding, one_line, quote, scrub
from stateark_core.write.request import SentFile, require_file_count
from stateark_core.write.writer import Writer

_CONTENT_FIELDS = {"text": "text_content", "base64": "base64_content", "edit": "edits", "path": "path"}
_LONGEST_LIKELY_LINE = 200
_UNREADABLE = "its path names no readable file in the store's inbox or in a linked folder"
_HOW_TO_LINK = " (the user links one with `stateark init NAME` in it; .git and .env are never read)"


class Intake:
    def __init__(
        self, writer: Writer, copy: WorkingCopy, existing: Mapping[str, FileEntry], limit: int | None = None
    ) -> None:
        self._writer = writer
        self._copy = copy
        self._existing = existing
        self._limit = limit or writer.context.settings.max_artifact_bytes
        self.sent_files: list[SentFile] = []
        self.skipped: list[str] = []
        self.warnings: list[Finding] = []
        # For the reply alone: saved files that were replaced, though not because they changed on disk.
        self.overwrites: list[Finding] = []
        # Saved files to drop, and those that `prune` would have dropped.
        self.deletions: list[str] = []
        self.prunable: list[str] = []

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
                real = Path(fs.realpath(as_named_on_disk(source)))
                name = sent_file.name or ("" if fs.isdir(real) else scrub(source.name))
                self._take_path(real, real, evolve(sent_file, name=name), prune=artifact.prune)
            elif isinstance(source, bytes):
                self.sent_files.append(self._with_bytes(sent_file, source))
            elif source is not None:
                self.sent_files.append(self._with_stream(sent_file, source))
            else:
                self._take_described(artifact, sent_file)
        self.sent_files = list(map(self._with_its_folder, self.sent_files))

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
            return self._take_confined(artifact.path, sent_file, prune=artifact.prune)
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

    def _take_confined(self, path: str, sent_file: SentFile, *, prune: bool) -> None:
        """A path that a model chose. The refusal is the same whether or not such a file exists."""
        context = self._writer.context
        located = locate(path, [*self._copy.linked, Path(context.inbox)], real_path(context.root))
        refused_as = plain_name(sent_file.name) or plain_name(scrub(path)).rpartition("/")[2]
        if located is None:
            self.sent_files.append(
                evolve(sent_file, name=refused_as, problem=_UNREADABLE + _HOW_TO_LINK, unused={"path": path})
            )
            return
        real, boundary = located
        name = sent_file.name or scrub(real.relative_to(boundary).as_posix())
        self._drop_placeholder(refused_as, unless_named=None if fs.isdir(real) else plain_name(name))
        self._take_path(real, boundary, evolve(sent_file, name=name), prune=prune)

    def _drop_placeholder(self, name: str, unless_named: str | None = None) -> None:
        """A path that was refused before its folder was linked left a pending file, which would keep the name."""
        entry = self._existing.get(name)
        if entry and entry.pending and _UNREADABLE in (entry.note or "") and name != unless_named:
            self.deletions.append(name)

    def _take_path(self, path: Path, boundary: Path, sent_file: SentFile, *, prune: bool) -> None:
        name = plain_name(sent_file.name)
        # The folder that the saved names start from. Under any other name, the path is a source of its own.
        parts = Path(name).parts
        is_as_on_disk = not parts or Path(plain_name(path.as_posix())).parts[-len(parts) :] == parts
        source = folder_id([path, *path.parents][len(parts)]) if is_as_on_disk else folder_id(path, name)
        if fs.isdir(path):
            self._drop_placeholder(name)
            self._take_folder(path, boundary, evolve(sent_file, name=name, folder_id=source), prune=prune)
            return
        self.sent_files.append(self._with_file(evolve(sent_file, folder_id=source), str(path)))
        if usually_holds_keys(path.name):
            message = (
                f"{safe_name(name)} is a kind of file that holds keys. The user can erase it with `stateark purge`."
            )
            self.warnings.append(Finding("secret_detected", message, safe_name(name), lasting=True))

    def _take_folder(self, path: Path, boundary: Path, folder: SentFile, *, prune: bool) -> None:
        prefix, wanted = folder.name and folder.name + "/", []
        for found in walk_tree(path, boundary, real_path(self._writer.context.root)):
            if found.skipped:
                self.skipped.append(f"{one_line(prefix + found.relative)} ({found.skipped})")
            else:
                wanted.append(found)
                require_file_count(len(self.sent_files) + len(wanted))
        names = {plain_name(prefix + each.relative) for each in wanted}
        for entry in self._existing.values():
            name = name_on_disk(entry) if entry.original_name else entry.name
            if name in names or entry.pending or not name.startswith(prefix):
                continue
            if not _is_gone(path / name.removeprefix(prefix)):
                continue
            if not self._copy.is_same_folder(entry.folder_id, folder.folder_id):
                self.skipped.append(f"{entry.name} (not in the folder, so carried forward; delete it if it is gone)")
            elif prune:
                self.deletions.append(entry.name)
            else:
                self.prunable.append(entry.name)
                self.skipped.append(f"{entry.name} (not in the folder any more, so carried forward; prune drops it)")
        for each in wanted:
            sent_file = SentFile(
                name=prefix + each.relative, encoding=folder.encoding, from_folder=True, folder_id=folder.folder_id
            )
            self.sent_files.append(self._with_file(sent_file, str(each.path)))

    def _with_file(self, sent_file: SentFile, path: str) -> SentFile:
        disk, content = self._writer.folder.disk, self._copy.content
        known = self._existing.get(sent_file.name) or self._existing.get(safe_name(sent_file.name))
        try:
            status = fs.stat(path)
            if status.st_size > self._limit:
                return self._too_large(sent_file)
            # Most files of a folder are unchanged, and those are neither read nor copied.
            if known and known.sha256 and content.holds(path, status, known.sha256, known.size_bytes):
                self._writer.incoming.promised[known.sha256] = functools.partial(disk.open, path)
                return evolve(sent_file, blob=blob_of(known))
            read_at, stream = time.time_ns(), disk.open(path)
        except OSError as error:
            return evolve(sent_file, problem=f"it cannot be read ({error.strerror})")
        with stream:
            sent_file = self._with_stream(sent_file, stream)
        if sent_file.blob:
            if known and known.sha256 not in (None, sent_file.blob.sha256):
                self._notice_overwrite(known, sent_file, was_seen=content.was_seen(status, sent_file.blob.sha256))
            content.remember(status, sent_file.blob.sha256, read_at)
        return sent_file

    def _notice_overwrite(self, known: FileEntry, sent_file: SentFile, *, was_seen: bool) -> None:
        if self._copy.came_from_here(known) and not self._copy.is_same_folder(known.folder_id, sent_file.folder_id):
            cause = "came from another linked folder"
        elif was_seen:
            cause = "was changed after the one on disk"
        else:
            return
        message = f"The saved {known.name} {cause}, and the file on disk has replaced it. The version before has it."
        self.overwrites.append(Finding("disk_differs", message, known.name))

    def _with_its_folder(self, sent_file: SentFile) -> SentFile:
        """A chat often sends the text of a file that it has also written to disk."""
        if sent_file.folder_id or not (sent_file.blob and self._copy.folders):
            return sent_file
        return evolve(sent_file, folder_id=self._copy.id_of_holder(plain_name(sent_file.name), sent_file.blob))


def _is_gone(path: Path) -> bool:
    """A file in a folder that cannot be read may well be there."""
    try:
        return stat.S_ISDIR(fs.lstat(path).st_mode)
    except (OSError, ValueError) as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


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
