"""Files as they are handed over (`Artifact`) and as a version lists them (`FileEntry`)."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO, Any, Literal, Self, TypedDict, Unpack, get_args

from attrs import evolve, field, frozen

from stateark_core.model.strict import require, require_choice, require_each, text_field

Kind = Literal["code", "prompt", "document", "schema", "config", "archive", "image", "data", "other"]
Transfer = Literal["text", "base64", "pending", "edit", "path"]

ARTIFACTS = "artifacts"
_ENDINGS_BY_KIND = {
    "code": "py js mjs ts tsx jsx vue go rs java kt swift c h cc cpp cs rb php sh ps1 lua dart r html css scss",
    "document": "md txt rst tex pdf doc docx odt pptx rtf",
    "schema": "sql proto graphql xsd prisma",
    "config": "toml yaml yml ini cfg conf lock gitignore editorconfig dockerfile makefile",
    "archive": "zip tar gz tgz bz2 xz 7z",
    "image": "png jpg jpeg gif webp svg bmp ico heic",
    "data": "json jsonl ndjson csv tsv xml xlsx parquet db sqlite",
}


class _Details(TypedDict, total=False):
    kind: Kind | None
    mime_type: str | None
    note: str | None
    encoding: str | None


def _described(description: str, default: Any = None) -> Any:
    return field(default=default, metadata={"description": description})


@frozen
class Edit:
    """An exact replacement of `old`, which must occur once in the file, with `new`."""

    old: str = text_field()
    new: str = text_field()


@frozen(kw_only=True)
class Artifact:
    """A file handed over in a save. The class methods build each sort.

    Their `details` are `kind`, `mime_type`, `note` and `encoding`. An `encoding` alone states it for a saved file.
    """

    name: str = text_field(default="", metadata={"description": "Relative path, such as src/app.py."})
    transfer: Transfer | None = _described("Inferred when left out.")
    text_content: str | None = _described("The whole file, exactly.")
    base64_content: str | None = _described("")
    edits: Sequence[Edit] = _described("Exact replacements in the saved file. Each old must occur once.", ())
    path: str | None = _described("")
    kind: Kind | None = _described("")
    mime_type: str | None = text_field(optional=True, default=None, metadata={"description": ""})
    note: str | None = text_field(optional=True, default=None, metadata={"description": ""})
    encoding: str | None = text_field(
        optional=True, default=None, metadata={"description": "If not UTF-8, such as cp932."}
    )
    prune: bool = _described("For a folder: drop its saved files that are gone.", False)
    # Content that the calling program itself supplies. It has no description, so no tool offers it.
    source: bytes | Path | IO[bytes] | None = field(default=None, repr=False)

    def __attrs_post_init__(self) -> None:
        for name in ("text_content", "base64_content", "path"):
            if getattr(self, name) is not None:
                require(getattr(self, name), str, name)
        require(self.prune, bool, "prune")
        if self.transfer is not None:
            require_choice(self.transfer, get_args(Transfer), "transfer")
        if self.kind is not None:
            require_choice(self.kind, get_args(Kind), "kind")
        if not (self.source is None or isinstance(self.source, Path) or hasattr(self.source, "read")):
            require(self.source, bytes, "An artifact's content")
        object.__setattr__(self, "edits", require_each(self.edits, Edit, "edits"))

    @classmethod
    def text(cls, name: str, content: str, **details: Unpack[_Details]) -> Self:
        """The text file `name`, whose whole `content` is stored in its encoding, with any `details`."""
        return cls(name=name, transfer="text", text_content=require(content, str, "content"), **details)

    @classmethod
    def binary(cls, name: str, content: bytes | IO[bytes], **details: Unpack[_Details]) -> Self:
        """The file `name`, with any `details`. `content` is bytes, or a binary stream that the save reads."""
        return cls(name=name, source=content, **details)

    @classmethod
    def pending(cls, name: str, **details: Unpack[_Details]) -> Self:
        """The file `name`, with any `details`: it belongs to the project, but its bytes are not at hand."""
        return cls(name=name, transfer="pending", **details)

    @classmethod
    def edit(cls, name: str, *, old: str, new: str, **details: Unpack[_Details]) -> Self:
        """Replace `old` with `new` in the saved file `name`, with any `details`. For several, pass `edits=`."""
        return cls(name=name, transfer="edit", edits=[Edit(old, new)], **details)

    @classmethod
    def from_disk(
        cls, path: str | os.PathLike[str], name: str = "", *, prune: bool = False, **details: Unpack[_Details]
    ) -> Self:
        """The file or folder at any `path`, as `name`, with any `details`. A model's path needs `path=` instead.

        `prune` drops the saved files that came from that folder and are gone from it.
        """
        return cls(name=name, source=Path(os.path.expanduser(path)), prune=prune, **details)


@frozen
class Blob:
    """Some content, known by its hash."""

    sha256: str
    size: int

    @classmethod
    def of(cls, data: bytes) -> Self:
        return cls(hashlib.sha256(data).hexdigest(), len(data))


@frozen
class FileEntry:
    """One row of a version's manifest."""

    name: str
    kind: str = "other"
    mime_type: str | None = None
    status: Literal["stored", "pending"] = "stored"
    size_bytes: int | None = None
    sha256: str | None = None
    note: str | None = None
    relative_path: str | None = None
    original_name: str | None = None
    carried_forward_from: str | None = None
    unknown_keys: Mapping[str, Any] = field(factory=dict, eq=False, repr=False)
    # What its text is in, if that is not UTF-8.
    encoding: str | None = field(default=None, kw_only=True)
    # A short hash that stands for the folder on disk that it came from.
    folder_id: str | None = field(default=None, kw_only=True, eq=False, repr=False)

    @property
    def pending(self) -> bool:
        """True when the file is known by name only."""
        return self.status == "pending"


def blob_of(entry: FileEntry) -> Blob:
    return Blob(entry.sha256 or "", entry.size_bytes or 0)


def renamed(entry: FileEntry, name: str) -> FileEntry:
    location = None if entry.pending else artifact_path(name)
    return evolve(entry, name=name, relative_path=location, original_name=entry.original_name or entry.name)


def carried_from(entry: FileEntry, label: str | None) -> FileEntry:
    """Spelled out because a save does this for every file, and `evolve` takes three times as long."""
    return FileEntry(
        entry.name,
        entry.kind,
        entry.mime_type,
        entry.status,
        entry.size_bytes,
        entry.sha256,
        entry.note,
        entry.relative_path,
        entry.original_name,
        label,
        entry.unknown_keys,
        encoding=entry.encoding,
        folder_id=entry.folder_id,
    )


def with_content(entry: FileEntry, sha256: str, size: int) -> FileEntry:
    location = artifact_path(entry.name)
    return evolve(entry, status="stored", sha256=sha256, size_bytes=size, relative_path=location)


def as_pending(entry: FileEntry, note: str | None) -> FileEntry:
    return evolve(entry, status="pending", sha256=None, size_bytes=None, relative_path=None, note=note)


def artifact_path(name: str) -> str:
    return f"{ARTIFACTS}/{name}"


def has_shrunk(before: int | None, after: int | None) -> bool:
    return before is not None and after is not None and before >= 200 and after * 2 < before


@frozen
class InputProblem:
    """Part of a call that a transport could not understand. `value` is kept in the version's folder."""

    field: str
    message: str
    value: Any = None


def guess_kind(name: str) -> str:
    ending = name.rpartition("/")[2].rpartition(".")[2].lower()
    return next((kind for kind, endings in _ENDINGS_BY_KIND.items() if f" {ending} " in f" {endings} "), "other")
