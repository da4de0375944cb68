"""Comparing two versions."""

import contextlib
from collections.abc import Iterator

from attrs import evolve

from stateark_core.compare.diff import file_changes, list_change, patch, possible_losses, text_change, trace_items
from stateark_core.disk.contents import read_verified
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.errors import DamagedError, NotFoundError
from stateark_core.model import records
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.codec import MalformedError
from stateark_core.model.diff import Diff
from stateark_core.model.encodings import looks_like_text, needs_encoding
from stateark_core.model.limits import MIB
from stateark_core.model.savepoint import Savepoint, Snapshot
from stateark_core.model.state import LIST_FIELDS, TEXT_FIELDS, list_items
from stateark_core.model.text import as_text
from stateark_core.model.versions import numbers
from stateark_core.read.lookup import find_file, open_version
from stateark_core.render.diff import diff_text

# Larger files are compared by line only when asked for by name.
_PATCHED_UP_TO = 8 * MIB
_LOSS_WARNINGS = ("truncation_marker",)


def diff(
    folder: ProjectFolder, from_version: str | None, to_version: str, file: str | None, encoding: str | None
) -> Diff:
    index = folder.index()
    head = open_version(folder, index, to_version)
    new = head.savepoint
    from_version = from_version or next(iter(index.versions[new.version].parent_versions), None)
    old = open_version(folder, index, from_version).savepoint if from_version else Savepoint()
    between = list(_outcomes_between(folder, index, old.version, new.version))
    retired = tuple(dict.fromkeys(item for meta in between for item in meta.retired))
    before, after = Snapshot.of(old), Snapshot.of(new)
    if file is not None:
        name, retired = _file_in_either(old, new, file), ()
        before, after = (Snapshot(files={name: s.files[name]} if name in s.files else {}) for s in (before, after))

    files = file_changes(before.files, after.files)
    reworded, lost = trace_items(before, after, retired, [pair for meta in between for pair in meta.reworded])
    changed = [change.name for change in files.modified]
    marked = (f.message for f in new.warnings if f.code in _LOSS_WARNINGS and f.artifact in {*changed, *files.added})
    patches = {}
    for name in changed if file is None else [*changed, *files.added, *files.removed]:
        sides = [(old.version, before.files.get(name)), (new.version, after.files.get(name))]
        if (text := _patch(folder, name, sides, encoding, by_name=file is not None)) is not None:
            patches[name] = text
    result = Diff(
        project=index.name,
        from_version=old.version or None,
        to_version=new.version,
        from_created_at=old.created_at or None,
        to_created_at=new.created_at,
        attention=(
            *(notice.message for notice in head.notices),
            *possible_losses(lost, files),
            *marked,
        ),
        texts={f: text_change(getattr(before.state, f), getattr(after.state, f)) for f in TEXT_FIELDS},
        lists={f: list_change(list_items(before.state, f), list_items(after.state, f)) for f in LIST_FIELDS},
        files=files,
        retired=retired,
        patches=patches,
        reworded=tuple(reworded),
    )
    return evolve(result, text=diff_text(result))


def _file_in_either(old: Savepoint, new: Savepoint, name: str) -> str:
    try:
        return find_file(new, name)[0].name
    except NotFoundError:
        return find_file(evolve(new, files=(*old.files, *new.files)), name)[0].name


def _outcomes_between(folder: ProjectFolder, index: VersionIndex, old: str, new: str) -> Iterator[Savepoint]:
    for label in sorted(index.ancestors(new) - (index.ancestors(old) if old else set()), key=numbers):
        with contextlib.suppress(MalformedError):
            yield records.decode_outcomes(folder.reader.file(folder.version_path(label), records.META) or b"")


def _patch(
    folder: ProjectFolder, name: str, sides: list[tuple[str, FileEntry | None]], encoding: str | None, *, by_name: bool
) -> str | None:
    if not by_name and any(entry and (entry.size_bytes or 0) > _PATCHED_UP_TO for _, entry in sides):
        return f"{name} is large. Name it to see its changed lines.\n"
    try:
        contents = [
            read_verified(folder, entry, [label])[0] if entry and not entry.pending else b"" for label, entry in sides
        ]
    except DamagedError as error:
        return f"{error}\n"
    entries = [entry or FileEntry(name) for _, entry in sides]
    # An encoding that was stated later holds for the bytes before it too, unless they were UTF-8.
    stated = encoding or entries[1].encoding or entries[0].encoding
    old, new = (
        text if (text := as_text(data, entry.encoding)) is not None else as_text(data, stated)
        for data, entry in zip(contents, entries, strict=True)
    )
    if old is None or new is None:
        return f"{needs_encoding(name)}\n" if any(map(looks_like_text, entries, contents)) else None
    return patch(old, new, *(f"{label}/{name}" if entry else "/dev/null" for label, entry in sides))
