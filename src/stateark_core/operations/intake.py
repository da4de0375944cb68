"""From artifacts as they were sent to hashed content. One bad file costs only that file."""

import base64
import binascii
import functools
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import IO, Any

from attrs import evolve, frozen

from stateark_core.disk.contents import Blob, TooLargeError
from stateark_core.disk.source_tree import is_store_data, private_reason, walk_tree
from stateark_core.errors import InvalidInputError
from stateark_core.model.artifacts import Artifact, Edit, FileEntry
from stateark_core.model.file_names import plain_name
from stateark_core.model.limits import MAX_FILES
from stateark_core.model.text import human_size, one_line, scrub
from stateark_core.operations.writing import Writer

_CONTENT_FIELDS = {"text": "text_content", "base64": "base64_content", "edit": "edits", "path": "path"}


@frozen(kw_only=True)
class Arrival:
    """One file of a call. With neither `blob` nor `edits`, it is pending."""

    name: str
    kind: str | None = None
    mime_type: str | None = None
    note: str | None = None
    blob: Blob | None = None
    edits: tuple[Edit, ...] = ()
    # What went wrong, and the input to keep because of it.
    problem: str | None = None
    unused: Mapping[str, Any] | None = None


def require_file_count(number: int) -> None:
    if number > MAX_FILES:
        raise InvalidInputError(
            f"A savepoint holds at most {MAX_FILES:,} files, and this one would have more. Nothing was saved. "
            "Leave some out, with .gitignore for a folder, or pack them into an archive."
        )


class Intake:
    def __init__(self, writer: Writer, existing: Mapping[str, FileEntry], limit: int | None = None) -> None:
        self._writer = writer
        self._existing = existing
        self._limit = limit or writer.context.settings.max_artifact_bytes
        self.arrivals: list[Arrival] = []
        self.skipped: list[str] = []

    def take(self, artifacts: Iterable[Artifact]) -> None:
        for artifact in artifacts:
            note, mime_type = (text and scrub(text) for text in (artifact.note, artifact.mime_type))
            arrival = Arrival(name=artifact.name, kind=artifact.kind, mime_type=mime_type, note=note)
            source = artifact.source
            if isinstance(source, Path):
                real = Path(os.path.realpath(source))
                self._take_path(
                    real, real, evolve(arrival, name=arrival.name or ("" if real.is_dir() else source.name))
                )
            elif isinstance(source, bytes):
                self.arrivals.append(self._with_bytes(arrival, source))
            elif source is not None:
                self.arrivals.append(self._with_stream(arrival, source))
            else:
                self._take_described(artifact, arrival)

    def _take_described(self, artifact: Artifact, arrival: Arrival) -> None:
        # The content that is there counts for more than the label on it.
        given = {how: value for how, field in _CONTENT_FIELDS.items() if (value := getattr(artifact, field))}
        declared = artifact.transfer
        transfer = declared if declared in given else next(iter(given), declared)
        if transfer is None and artifact.text_content is not None:
            transfer = "text"
        if not arrival.name and artifact.path and (transfer != "path" or len(given) > 1):
            # Beside content, a path can only be meant as the name.
            arrival = evolve(arrival, name=given.pop("path"))
            transfer = transfer if transfer != "path" else next(iter(given))
        if unused := {_CONTENT_FIELDS[how]: value for how, value in given.items() if how != transfer}:
            arrival = evolve(arrival, problem=f"{' and '.join(unused)} went unused", unused=unused)
        if transfer == "path" and artifact.path:
            return self._take_confined(artifact.path, arrival)
        if transfer == "text" and artifact.text_content is not None:
            arrival = self._with_text(arrival, artifact.text_content)
        elif transfer == "base64" and artifact.base64_content is not None:
            arrival = self._with_base64(arrival, artifact.base64_content)
        elif transfer == "edit" and artifact.edits:
            arrival = evolve(arrival, edits=tuple(artifact.edits))
        elif transfer != "pending":
            arrival = evolve(arrival, problem=f"it came without {_CONTENT_FIELDS.get(transfer or '', 'content')}")
        return self.arrivals.append(arrival)

    def _with_text(self, arrival: Arrival, text: str) -> Arrival:
        if len(text) > self._limit:
            return self._too_large(arrival)
        if (clean := scrub(text)) != text:
            problem = "half of a surrogate pair cannot be stored, and became U+FFFD"
            arrival = evolve(arrival, problem=problem, unused={**(arrival.unused or {}), "text_content": text})
        return self._with_bytes(arrival, clean.encode())

    def _with_base64(self, arrival: Arrival, text: str) -> Arrival:
        payload = text.partition(",")[2] if text.startswith("data:") else text
        try:
            encoded = payload.encode("ascii").translate(bytes.maketrans(b"-_", b"+/"), b" \t\r\n")
            return self._with_bytes(arrival, base64.b64decode(encoded, validate=True))
        except (binascii.Error, UnicodeEncodeError):
            unused = {**(arrival.unused or {}), "base64_content": text}
            return evolve(arrival, problem="its base64 is broken or cut short", unused=unused)

    def _with_bytes(self, arrival: Arrival, data: bytes) -> Arrival:
        if len(data) > self._limit:
            return self._too_large(arrival)
        return evolve(arrival, blob=self._writer.incoming.add(data))

    def _with_stream(self, arrival: Arrival, stream: IO[bytes]) -> Arrival:
        if not isinstance(stream.read(0), bytes):
            raise InvalidInputError(f"The stream for {one_line(arrival.name)} must be opened in binary mode.")
        try:
            return evolve(arrival, blob=self._writer.incoming.spool(stream, self._limit))
        except TooLargeError:
            return self._too_large(arrival)

    def _too_large(self, arrival: Arrival) -> Arrival:
        return evolve(arrival, problem=f"it is larger than the limit of {human_size(self._limit)}")

    def _take_confined(self, path: str, arrival: Arrival) -> None:
        """A path that a model chose. The refusal is the same whether or not such a file exists."""
        context = self._writer.context
        allowed = [*context.links.folders_of(self._writer.folder.slug), Path(context.inbox)]
        located = _locate(path, allowed, Path(os.path.realpath(context.root)))
        if located is None:
            problem = (
                "its path names no readable file in the store's inbox or in a linked folder "
                "(the user links one with `stateark link`; .git and .env are never read)"
            )
            name = plain_name(arrival.name) or plain_name(path).rpartition("/")[2]
            self.arrivals.append(evolve(arrival, name=name, problem=problem, unused={"path": path}))
        else:
            real, boundary = located
            self._take_path(real, boundary, evolve(arrival, name=arrival.name or real.relative_to(boundary).as_posix()))

    def _take_path(self, path: Path, boundary: Path, arrival: Arrival) -> None:
        if not os.path.isdir(path):
            self.arrivals.append(self._with_file(arrival, str(path)))
            return
        store_root = Path(os.path.realpath(self._writer.context.root))
        prefix = plain_name(arrival.name) and plain_name(arrival.name) + "/"
        wanted = []
        for found in walk_tree(path, boundary, store_root):
            if found.skipped:
                self.skipped.append(f"{one_line(prefix + found.relative)} ({found.skipped})")
            else:
                wanted.append(found)
                require_file_count(len(self.arrivals) + len(wanted))
        self.skipped += [
            f"{name} (not in the folder, so carried forward; delete it if it is gone)"
            for name, entry in self._existing.items()
            if name.startswith(prefix) and not entry.pending and not os.path.lexists(path / name.removeprefix(prefix))
        ]
        self.arrivals += [self._with_file(Arrival(name=prefix + each.relative), str(each.path)) for each in wanted]

    def _with_file(self, arrival: Arrival, path: str) -> Arrival:
        disk, known = self._writer.folder.disk, self._existing.get(arrival.name)
        try:
            stream = disk.open(path)
        except OSError as error:
            return evolve(arrival, problem=f"it cannot be read ({error.strerror})")
        with stream:
            size = os.fstat(stream.fileno()).st_size
            if size > self._limit:
                return self._too_large(arrival)
            # Most files of a folder are unchanged, and those need no scratch copy.
            if known and known.sha256 and known.size_bytes == size and disk.measure(path) == (known.sha256, size):
                self._writer.incoming.promised[known.sha256] = functools.partial(disk.open, path)
                return evolve(arrival, blob=Blob(known.sha256, size))
            return self._with_stream(arrival, stream)


def _locate(path: str, allowed: list[Path], store_root: Path) -> tuple[Path, Path] | None:
    """The real path and the allowed folder that it lies in. A relative path is tried in each."""
    spelled = os.path.expanduser(path.strip().replace("\\", "/")) if "\0" not in path else ""
    boundaries = [Path(os.path.realpath(folder)) for folder in allowed]
    # Merely resolving a network path would contact its server.
    if not spelled or scrub(spelled) != spelled or (spelled.startswith("//") and not _below_any(spelled, allowed)):
        return None
    for start in [*boundaries, store_root]:
        real = Path(os.path.realpath(start / spelled))
        boundary = next((folder for folder in boundaries if real.is_relative_to(folder)), None)
        if boundary is None or not os.path.exists(real) or any(map(private_reason, real.relative_to(boundary).parts)):
            continue
        if boundary is boundaries[-1] or not is_store_data(real, store_root):
            return real, boundary
    return None


def _below_any(path: str, folders: list[Path]) -> bool:
    return any(Path(os.path.normpath(path)).is_relative_to(folder) for folder in folders)
