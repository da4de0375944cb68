"""The files of the next version: the parent's, less those deleted, plus those sent."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve

from stateark_core.checks.secrets import mask_secrets
from stateark_core.compare.edits import EditError, apply_edits
from stateark_core.errors import DamagedError
from stateark_core.model.artifacts import Blob, FileEntry, as_pending, guess_kind, renamed, with_content
from stateark_core.model.encodings import as_bytes, looks_like_text, needs_encoding
from stateark_core.model.file_names import FileFinder, NameSpace, plain_name, safe_name
from stateark_core.model.savepoint import Finding
from stateark_core.model.text import as_text, clip, human_size, listing, marked_encoding, one_line, quote
from stateark_core.write.plan_encoding import encode_text, encoding_of
from stateark_core.write.request import Misfit, SentFile, require_file_count


class FilePlan:
    def __init__(
        self, parent: Mapping[str, FileEntry], content_of: Callable[[FileEntry], bytes], max_bytes: int
    ) -> None:
        self._parent = parent
        self._content_of = content_of
        self._max_bytes = max_bytes
        self.files = dict(parent)
        self.sent: set[str] = set()
        self.renamed: list[FileEntry] = []
        self.warnings: list[Finding] = []
        self.unused_input: list[dict[str, Any]] = []
        self.misfits: list[Misfit] = []
        # The bytes that edits and encodings made, by hash.
        self.edited: dict[str | None, bytes] = {}

    def apply(self, deletions: Iterable[str], sent_files: Sequence[SentFile]) -> None:
        self._sent_names = {plain_name(each.name) for each in sent_files}
        self._delete(deletions)
        self._finder = FileFinder(dict(self.files))
        self._names: NameSpace | None = None
        # The name that each path of this call ended up under.
        self._placed: dict[str, str] = {}
        # A name that is safe as it stands must not be taken by one that had to change.
        for sent_file in sorted(sent_files, key=lambda each: safe_name(each.name) != plain_name(each.name)):
            if self._is_as_saved(sent_file):
                self._placed[sent_file.name] = sent_file.name
            elif sent_file.edits:
                self._edit(sent_file)
            elif not (sent_file.blob or plain_name(sent_file.name)):
                self.warnings.append(Finding("input_problem", "An artifact had neither a name nor content."))
                self.unused_input += [dict(sent_file.unused)] if sent_file.unused else []
            else:
                self._put(sent_file)
        require_file_count(len(self.files))

    def _is_as_saved(self, sent_file: SentFile) -> bool:
        """An unchanged file of a folder is carried forward, and so not checked again."""
        entry = self.files.get(sent_file.name) if sent_file.from_folder and not sent_file.encoding else None
        is_same = entry and sent_file.blob and sent_file.blob.sha256 == entry.sha256
        return bool(entry and is_same and entry.folder_id == sent_file.folder_id and entry.name not in self._placed)

    def _delete(self, names: Iterable[str]) -> None:
        finder = FileFinder(self._parent)
        for name in names:
            if entry := finder.find(name):
                self.files.pop(entry.name, None)
                continue
            folder = plain_name(name) + "/"
            inside = [known for known in self._parent if known.startswith(folder)]
            for known in inside if name.endswith("/") else ():
                self.files.pop(known, None)
            if not (inside and name.endswith("/")):
                hint = f" For the folder, write {folder}" if inside else _similar(finder, name)
                message = f"{quote(name)} was not deleted: there is no such file.{hint}"
                self.misfits.append(Misfit(Finding("input_problem", message), delete=[name]))

    def _put(self, sent_file: SentFile) -> None:
        wanted, blob = plain_name(sent_file.name), sent_file.blob
        earlier = self.files.get(self._placed.get(wanted, ""))
        is_second_content = earlier and earlier.sha256 and blob and blob.sha256 != earlier.sha256
        entry = None if is_second_content else earlier or self._existing(sent_file.name)
        if entry is None:
            entry = self._new_entry(sent_file)
        keeps_old_bytes = not blob and not entry.pending and bool(sent_file.problem or earlier)
        entry = _with_details(entry, sent_file)
        if blob:
            entry = self._in_its_encoding(entry, sent_file, blob)
        elif not keeps_old_bytes:
            reason = sent_file.problem and f"Not saved: {sent_file.problem}."
            entry = as_pending(entry, " ".join(filter(None, [sent_file.note, reason])) or entry.note)
        self.files[entry.name] = entry
        self._placed.setdefault(wanted, entry.name)
        if not keeps_old_bytes:
            self.sent.add(entry.name)
        if entry.name != wanted and entry.name not in self._parent:
            self.renamed.append(entry)
        outcome = "" if blob else " It keeps its earlier content." if keeps_old_bytes else " It is pending."
        self._report(sent_file, entry.name, outcome)

    def _in_its_encoding(self, old: FileEntry, sent_file: SentFile, blob: Blob) -> FileEntry:
        entry, stated = with_content(old, blob.sha256, blob.size), sent_file.encoding
        is_as_before = blob.sha256 == old.sha256 and stated in (None, old.encoding) and not sent_file.is_text
        if is_as_before or not (stated or old.encoding or sent_file.has_byte_order_mark):
            return entry
        try:
            if sent_file.is_text:
                return self._with_text(entry, self._content_of(entry).decode(), stated or old.encoding)
            encoding, problem = encoding_of(
                entry, stated, self._content_of(entry), only_if_needed=sent_file.from_folder
            )
        except DamagedError:
            return entry
        self.warnings += [Finding("input_problem", f"{entry.name}: {problem}.", entry.name)] if problem else []
        return evolve(entry, encoding=encoding)

    def _with_text(self, entry: FileEntry, text: str, encoding: str | None) -> FileEntry:
        data, encoding, problem = encode_text(text, encoding)
        self.warnings += [Finding("input_problem", f"{entry.name}: {problem}.", entry.name)] if problem else []
        blob = Blob.of(data)
        self.edited[blob.sha256] = data
        return evolve(with_content(entry, blob.sha256, blob.size), encoding=encoding)

    def _existing(self, name: str) -> FileEntry | None:
        entry, wanted = self._finder.exact(name), plain_name(name)
        if entry is None and (near := self._finder.find(name)) and near.name not in self._sent_names:
            return self.files.get(near.name)
        if entry is None or not wanted or entry.name not in self.files:
            return None
        # The TypeScript StateArk flattened paths. Such a file now gets its real name back.
        if entry.name != wanted == safe_name(name) and self._namespace().is_free(wanted):
            del self.files[entry.name]
            return evolve(renamed(entry, self._namespace().claim(wanted)), original_name=None)
        return self.files[entry.name]

    def _new_entry(self, sent_file: SentFile) -> FileEntry:
        name = self._namespace().claim(safe_name(sent_file.name))
        original = None if name == plain_name(sent_file.name) else sent_file.name[:4096] or None
        return FileEntry(name, guess_kind(name), status="pending", original_name=original)

    def _namespace(self) -> NameSpace:
        if self._names is None:
            self._names = NameSpace(self.files)
        return self._names

    def _edit(self, sent_file: SentFile) -> None:
        found = self._finder.find(sent_file.name)
        entry = self.files.get(self._placed.get(plain_name(sent_file.name)) or (found.name if found else ""))
        try:
            if entry is None:
                raise EditError(f"there is no such file.{_similar(self._finder, sent_file.name)}")
            edited = self._edited(entry, sent_file)
        except EditError as error:
            name = entry.name if entry else clip(one_line(sent_file.name), 240)
            failure = Finding("edit_failed", f"{name} is unchanged: {mask_secrets(str(error))}", name)
            self.misfits.append(Misfit(failure, files=[sent_file]))
        else:
            self.files[entry.name] = _with_details(edited, sent_file)
            self.sent.add(entry.name)
            self._report(sent_file, entry.name, "")

    def _edited(self, entry: FileEntry, sent_file: SentFile) -> FileEntry:
        if entry.pending:
            raise EditError("it is pending, so there is nothing to edit. Send the whole file.")
        try:
            data = self.edited[entry.sha256] if entry.sha256 in self.edited else self._content_of(entry)
        except DamagedError as error:
            raise EditError(str(error)) from error
        encoding = marked_encoding(data) or sent_file.encoding or entry.encoding
        if (text := as_text(data, encoding)) is None:
            cause = f"it is not {encoding} text." if encoding else "it is not text. Send the whole file."
            raise EditError(needs_encoding("it") if looks_like_text(entry, data) and not encoding else cause)
        text = apply_edits(text, sent_file.edits)
        if len(as_bytes(text, encoding) or text.encode()) > max(self._max_bytes, entry.size_bytes or 0):
            raise EditError(f"it would be larger than the limit of {human_size(self._max_bytes)}.")
        return self._with_text(entry, text, encoding)

    def _report(self, sent_file: SentFile, name: str, outcome: str) -> None:
        if sent_file.problem:
            self.warnings.append(Finding("input_problem", f"{name}: {sent_file.problem}.{outcome}", name))
        if sent_file.unused:
            self.unused_input.append({"name": name, **sent_file.unused})


def _with_details(entry: FileEntry, sent_file: SentFile) -> FileEntry:
    # A pending file's note says why it is missing, which stops being true when it arrives.
    old_note = None if entry.pending and (entry.note or "").startswith("Not saved: ") else entry.note
    return evolve(
        entry,
        kind=sent_file.kind or entry.kind,
        mime_type=sent_file.mime_type or entry.mime_type,
        note=sent_file.note or old_note,
        folder_id=sent_file.folder_id or entry.folder_id,
    )


def _similar(finder: FileFinder, name: str) -> str:
    similar = finder.similar(name)
    return f" Did you mean {listing((entry.name for entry in similar), 3)}?" if similar else ""
