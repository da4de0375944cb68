"""Three-way merge of two versions: the state by item, text files by line, other files by hash."""

import codecs
import contextlib
import functools
import hashlib
from collections.abc import Callable, Collection, Mapping

from attrs import evolve, frozen

from stateark_core.compare.merge_state import merge_states
from stateark_core.compare.merge_text import merge_sources, only_adds_lines
from stateark_core.errors import DamagedError
from stateark_core.model.artifacts import FileEntry, renamed, with_content
from stateark_core.model.encodings import as_bytes
from stateark_core.model.file_names import NameSpace
from stateark_core.model.lineage import file_id
from stateark_core.model.results import Conflict, Resolution
from stateark_core.model.savepoint import Snapshot
from stateark_core.model.text import as_text, listing

# Gives a stored file's bytes, or raises DamagedError.
Reader = Callable[[FileEntry], bytes]
_BLOCK_BYTES = 1 << 20


class _NotTextError(Exception):
    """The file is binary or damaged, so it cannot be merged by line."""


@frozen
class Merged:
    """`contents` holds the files that neither side had in this form. With conflicts, do not save it."""

    snapshot: Snapshot
    contents: dict[str, bytes]
    conflicts: tuple[Conflict, ...]
    resolved: tuple[str, ...]


@frozen
class _Rewritten:
    entry: FileEntry
    data: bytes


def merge_snapshots(
    base: Snapshot,
    ours: Snapshot,
    theirs: Snapshot,
    read: Reader,
    *,
    resolutions: Mapping[str, Resolution],
    theirs_is_newer: bool,
    disputed: Collection[str] = (),
) -> Merged:
    """The result depends on which side is newer, never on which is ours, so two machines agree.

    A file whose id is `disputed` conflicts unless both sides have it alike.
    """
    older, newer = (ours, theirs) if theirs_is_newer else (theirs, ours)
    state, unconfirmed = merge_states(base, older, newer)
    files, contents, conflicts, resolved = {}, {}, [], []
    for name in {**older.files, **newer.files}:
        was, our, their = (side.files.get(name) for side in (base, ours, theirs))
        outcome = _merge_file(name, was, our, their, read, None)
        is_disputed = bool(disputed) and file_id(name) in disputed and _content(our) != _content(their)
        if is_disputed and not isinstance(outcome, Conflict):
            outcome = Conflict(name, _disputed_reason(our, their))
        if isinstance(outcome, Conflict) and name in resolutions:
            by_line = not is_disputed or (resolutions[name].take == "theirs" and was and our and their)
            outcome = (
                _merge_file(name, was, our, their, read, resolutions[name])
                if by_line
                else _chosen(our, their, resolutions[name])
            )
            resolved.append(name)
        if isinstance(outcome, Conflict):
            conflicts.append(outcome)
        elif isinstance(outcome, _Rewritten):
            files[name] = with_content(outcome.entry, hashlib.sha256(outcome.data).hexdigest(), len(outcome.data))
            contents[name] = outcome.data
        elif outcome:
            files[name] = outcome
    files, contents = _without_twins(files, contents, older.files)
    return Merged(Snapshot(state, files, unconfirmed), contents, tuple(conflicts), tuple(resolved))


def _content(entry: FileEntry | None) -> str | None:
    return (entry.sha256 or "pending") if entry else None


def _merge_file(
    name: str,
    was: FileEntry | None,
    ours: FileEntry | None,
    theirs: FileEntry | None,
    read: Reader,
    resolution: Resolution | None,
) -> FileEntry | _Rewritten | Conflict | None:
    if _content(theirs) in (_content(was), _content(ours)):
        return _with_details(ours, was, theirs)
    if _content(ours) == _content(was):
        return _with_details(theirs, was, ours)
    if was is None and ours and theirs and ours.pending != theirs.pending:
        return theirs if ours.pending else ours

    conflict = Conflict(name, _reason(was, ours, theirs))
    if was is None and ours and theirs and (fuller := _fuller(ours, theirs, read)):
        return fuller
    if was and ours and theirs and not (was.pending or ours.pending or theirs.pending):
        base_text, our_text, their_text = (functools.partial(_in_utf8, read, each) for each in (was, ours, theirs))
        with contextlib.suppress(_NotTextError):
            merged = merge_sources(base_text, our_text, their_text, (resolution and resolution.take) or "ours")
            if not merged.conflicts or (resolution and resolution.take):
                return _rewritten(_with_details(ours, was, theirs) or ours, merged.data)
            lines, first = listing((str(clash.line) for clash in merged.conflicts), 5), merged.conflicts[0]
            conflict = Conflict(name, f"both sides changed line {lines}", first.ours, first.theirs)
    return conflict if resolution is None else _chosen(ours, theirs, resolution)


def _fuller(one: FileEntry, other: FileEntry, read: Reader) -> FileEntry | None:
    """Of a file that both sides added, the copy that has every line of the other."""
    shorter, longer = sorted([one, other], key=lambda entry: entry.size_bytes or 0)
    with contextlib.suppress(_NotTextError):
        if only_adds_lines(lambda: _in_utf8(read, shorter), lambda: _in_utf8(read, longer)):
            return _with_details(longer, None, shorter)
    return None


def _in_utf8(read: Reader, entry: FileEntry) -> bytes:
    """A file that is in UTF-8 already is checked a block at a time, and never held as a string."""
    try:
        data = read(entry)
        if entry.encoding:
            text = as_text(data, entry.encoding)
            del data
            if text is None:
                raise _NotTextError
            return text.encode()
        blocks = (data[start : start + _BLOCK_BYTES] for start in range(0, len(data), _BLOCK_BYTES))
        if any("\0" in block for block in codecs.iterdecode(blocks, "utf-8")):
            raise _NotTextError
        return data
    except (DamagedError, UnicodeDecodeError) as error:
        raise _NotTextError from error


def _chosen(ours: FileEntry | None, theirs: FileEntry | None, resolution: Resolution) -> FileEntry | _Rewritten | None:
    if resolution.content is None:
        return ours if resolution.take == "ours" else theirs
    content = resolution.content
    entry = ours or theirs or FileEntry(resolution.name)
    return _rewritten(entry, content.encode()) if isinstance(content, str) else _Rewritten(entry, content)


def _rewritten(entry: FileEntry, utf8: bytes) -> _Rewritten:
    """In the file's encoding, or in UTF-8 if the other side brought a character that it lacks."""
    data = as_bytes(utf8.decode(), entry.encoding) if entry.encoding else utf8
    return _Rewritten(evolve(entry, encoding=None), utf8) if data is None else _Rewritten(entry, data)


def _reason(was: FileEntry | None, ours: FileEntry | None, theirs: FileEntry | None) -> str:
    if ours is None or theirs is None:
        return f"deleted on {'our' if ours is None else 'their'} side and changed on the other"
    if was is None or was.pending:
        return "both sides added it, with different content"
    return "both sides changed it, and it cannot be merged by line"


def _disputed_reason(ours: FileEntry | None, theirs: FileEntry | None) -> str:
    if ours is None:
        return "deleted on our side and sent on the other"
    if theirs is None:
        return "deleted on their side, which had not seen it as it is now"
    return "their side would undo a change that ours made meanwhile"


def _with_details(chosen: FileEntry | None, was: FileEntry | None, other: FileEntry | None) -> FileEntry | None:
    """Keep a note, kind, media type or encoding that only the other side changed."""
    if chosen is None or other is None:
        return chosen
    before = was or FileEntry(chosen.name)
    changes = {
        detail: getattr(other, detail)
        for detail in ("note", "kind", "mime_type", "encoding")
        if getattr(chosen, detail) == getattr(before, detail) != getattr(other, detail)
    }
    return evolve(chosen, **changes) if changes else chosen


def _without_twins(
    files: dict[str, FileEntry], contents: dict[str, bytes], first_come: Mapping[str, FileEntry]
) -> tuple[dict[str, FileEntry], dict[str, bytes]]:
    """The two sides may have added names that differ only by case."""
    taken = NameSpace(name for name in files if name in first_come)
    names = {name: name if name in first_come else taken.claim(name) for name in files}
    entries = {
        names[name]: entry if names[name] == name else renamed(entry, names[name]) for name, entry in files.items()
    }
    return entries, {names[name]: data for name, data in contents.items()}
