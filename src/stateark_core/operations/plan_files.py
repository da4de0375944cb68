"""The files of the next version: the parent's, less those deleted, plus those sent."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from attrs import evolve

from stateark_core.checks.secrets import mask_secrets
from stateark_core.compare.edits import EditError, apply_edits
from stateark_core.disk.contents import Blob
from stateark_core.errors import DamagedError
from stateark_core.model.artifacts import FileEntry, as_pending, guess_kind, renamed, with_content
from stateark_core.model.file_names import FileFinder, NameSpace, plain_name, safe_name
from stateark_core.model.savepoint import Finding
from stateark_core.model.text import as_text, clip, human_size, listing, one_line, quote, scrub
from stateark_core.operations.intake import Arrival, require_file_count


class FilePlan:
    """What does not fit these files is listed as unapplied: it may yet fit another chat's."""

    def __init__(
        self,
        parent: Mapping[str, FileEntry],
        read: Callable[[FileEntry], bytes],
        keep: Callable[[bytes], Blob],
        max_bytes: int,
    ) -> None:
        self._parent = parent
        self._read = read
        self._keep = keep
        self._max_bytes = max_bytes
        self.files = dict(parent)
        self.sent: set[str] = set()
        self.renamed: list[FileEntry] = []
        self.findings: list[Finding] = []
        self.unused_input: list[dict[str, Any]] = []
        self.unapplied_edits: list[tuple[Arrival, Finding]] = []
        self.unapplied_deletions: list[tuple[str, Finding]] = []

    def apply(self, deletions: Iterable[str], arrivals: Iterable[Arrival]) -> None:
        self._delete(deletions)
        self._finder = FileFinder(dict(self.files))
        self._names: NameSpace | None = None
        # The name that each path of this call ended up under.
        self._placed: dict[str, str] = {}
        # A name that is safe as it stands must not be taken by one that had to change.
        for arrival in sorted(arrivals, key=lambda each: safe_name(each.name) != plain_name(each.name)):
            if arrival.edits:
                self._edit(arrival)
            elif not (arrival.blob or plain_name(arrival.name)):
                self.findings.append(Finding("input_problem", "An artifact had neither a name nor content."))
                self.unused_input += [dict(arrival.unused)] if arrival.unused else []
            else:
                self._put(arrival)
        require_file_count(len(self.files))

    def _delete(self, names: Iterable[str]) -> None:
        finder = FileFinder(self._parent)
        for name in names:
            if entry := finder.exact(name):
                self.files.pop(entry.name, None)
                continue
            folder = plain_name(name) + "/"
            inside = [known for known in self._parent if known.startswith(folder)]
            for known in inside if name.endswith("/") else ():
                self.files.pop(known, None)
            if not (inside and name.endswith("/")):
                hint = f" For the folder, write {folder}" if inside else _similar(finder, name)
                message = f"{quote(name)} was not deleted: there is no such file.{hint}"
                self.unapplied_deletions.append((name, Finding("input_problem", message)))

    def _put(self, arrival: Arrival) -> None:
        wanted, blob = plain_name(arrival.name), arrival.blob
        earlier = self.files.get(self._placed.get(wanted, ""))
        is_second_content = earlier and earlier.sha256 and blob and blob.sha256 != earlier.sha256
        entry = None if is_second_content else earlier or self._existing(arrival.name)
        if entry is None:
            entry = self._new_entry(arrival)
        keeps_old_bytes = not blob and not entry.pending and bool(arrival.problem or earlier)
        entry = _with_details(entry, arrival)
        if blob:
            entry = with_content(entry, blob.sha256, blob.size)
        elif not keeps_old_bytes:
            reason = arrival.problem and f"Not saved: {arrival.problem}."
            entry = as_pending(entry, " ".join(filter(None, [arrival.note, reason])) or entry.note)
        self.files[entry.name] = entry
        self._placed.setdefault(wanted, entry.name)
        if not keeps_old_bytes:
            self.sent.add(entry.name)
        if entry.name != wanted and entry.name not in self._parent:
            self.renamed.append(entry)
        outcome = "" if blob else " It keeps its earlier content." if keeps_old_bytes else " It is pending."
        self._report(arrival, entry.name, outcome)

    def _existing(self, name: str) -> FileEntry | None:
        entry, wanted = self._finder.exact(name), plain_name(name)
        if entry is None or not wanted or entry.name not in self.files:
            return None
        # The TypeScript StateArk flattened paths. Such a file now gets its real name back.
        if entry.name != wanted == safe_name(name) and self._namespace().is_free(wanted):
            del self.files[entry.name]
            return evolve(renamed(entry, self._namespace().claim(wanted)), original_name=None)
        return self.files[entry.name]

    def _new_entry(self, arrival: Arrival) -> FileEntry:
        name = self._namespace().claim(safe_name(arrival.name))
        original = None if name == plain_name(arrival.name) else scrub(arrival.name)[:4096] or None
        return FileEntry(name, guess_kind(name), status="pending", original_name=original)

    def _namespace(self) -> NameSpace:
        if self._names is None:
            self._names = NameSpace(self.files)
        return self._names

    def _edit(self, arrival: Arrival) -> None:
        found = self._finder.exact(arrival.name)
        entry = self.files.get(self._placed.get(plain_name(arrival.name)) or (found.name if found else ""))
        try:
            if entry is None:
                raise EditError(f"there is no such file.{_similar(self._finder, arrival.name)}")
            blob = self._edited(entry, arrival)
        except EditError as error:
            name = entry.name if entry else clip(one_line(arrival.name), 240)
            failure = Finding("edit_failed", f"{name} is unchanged: {mask_secrets(str(error))}", name)
            self.unapplied_edits.append((arrival, failure))
        else:
            self.files[entry.name] = with_content(_with_details(entry, arrival), blob.sha256, blob.size)
            self.sent.add(entry.name)
            self._report(arrival, entry.name, "")

    def _edited(self, entry: FileEntry, arrival: Arrival) -> Blob:
        if entry.pending:
            raise EditError("it is pending, so there is nothing to edit. Send the whole file.")
        try:
            text = as_text(self._read(entry))
        except DamagedError as error:
            raise EditError(str(error)) from error
        if text is None:
            raise EditError("it is not UTF-8 text. Send the whole file.")
        data = apply_edits(text, arrival.edits).encode()
        if len(data) > max(self._max_bytes, entry.size_bytes or 0):
            raise EditError(f"it would be larger than the limit of {human_size(self._max_bytes)}.")
        return self._keep(data)

    def _report(self, arrival: Arrival, name: str, outcome: str) -> None:
        if arrival.problem:
            self.findings.append(Finding("input_problem", f"{name}: {arrival.problem}.{outcome}", name))
        if arrival.unused:
            self.unused_input.append({"name": name, **arrival.unused})


def _with_details(entry: FileEntry, arrival: Arrival) -> FileEntry:
    # A pending file's note says why it is missing, which stops being true when it arrives.
    old_note = None if entry.pending and (entry.note or "").startswith("Not saved: ") else entry.note
    return evolve(
        entry,
        kind=arrival.kind or entry.kind,
        mime_type=arrival.mime_type or entry.mime_type,
        note=arrival.note or old_note,
    )


def _similar(finder: FileFinder, name: str) -> str:
    similar = finder.similar(name)
    return f" Did you mean {listing((entry.name for entry in similar), 3)}?" if similar else ""
