"""A savepoint with purged files and texts taken out. Used by purge, and on versions that arrive later."""

from collections.abc import Callable
from typing import Any

from attrs import evolve

from stateark_core.errors import DamagedError
from stateark_core.model.artifacts import Blob, FileEntry, renamed, with_content
from stateark_core.model.file_names import NameSpace, safe_name
from stateark_core.model.purged import Eraser
from stateark_core.model.savepoint import Finding, Savepoint, options_of, tending_of
from stateark_core.model.state import LIST_FIELDS, TEXT_FIELDS, AnyItem, Retired, State, list_items, list_value, long_id
from stateark_core.model.tending import Tending, decode_origins, encode_origins
from stateark_core.read.origins import statements


class Erasure:
    def __init__(
        self,
        eraser: Eraser,
        drops: Callable[[FileEntry], bool],
        keep: Callable[[bytes], Blob],
        clean: set[str | None] | None = None,
    ) -> None:
        self.eraser = eraser
        self._drops = drops
        self._keep = keep
        # By hash: the contents that hold nothing to erase, and what the others became.
        self._clean = set() if clean is None else clean
        self._erased: dict[str | None, Blob] = {}

    def of(self, savepoint: Savepoint, read: Callable[[FileEntry], bytes]) -> Savepoint:
        """An equal savepoint when there is nothing to take out."""
        savepoint = self._without_files(savepoint)
        # A file that was purged after a text in it is known only by what that first purge left of it.
        return self._without_files(self._without_texts(savepoint, read)) if self.eraser.active else savepoint

    def _without_files(self, savepoint: Savepoint) -> Savepoint:
        dropped = {entry.name for entry in savepoint.files if self._drops(entry)}
        return evolve(
            savepoint,
            files=tuple(entry for entry in savepoint.files if entry.name not in dropped),
            warnings=tuple(finding for finding in savepoint.warnings if finding.artifact not in dropped),
        )

    def _without_texts(self, old: Savepoint, read: Callable[[FileEntry], bytes]) -> Savepoint:
        text, optional, in_json = self.eraser.in_text, self._optional, self.eraser.in_json
        names = NameSpace(entry.name for entry in old.files)
        files = {entry.name: self._file(entry, names, read) for entry in old.files}
        state, options = self._state(old.state), options_of(old)
        rewritten = {entry.name for entry in old.files if files[entry.name].sha256 != entry.sha256}
        return evolve(
            old,
            project_name=text(old.project_name),
            project_slug=text(old.project_slug),
            project_description=optional(old.project_description),
            title=optional(old.title),
            source_platform=optional(old.source_platform),
            state=state,
            files=tuple(files.values()),
            retired=tuple(Retired(item.field, text(item.item), text(item.reason)) for item in old.retired),
            failed_retirements=tuple(
                Retired(each.field, text(each.item), text(each.reason)) for each in old.failed_retirements
            ),
            reworded=tuple(evolve(pair, old=text(pair.old), new=text(pair.new)) for pair in old.reworded),
            unconfirmed=tuple(map(self._item, old.unconfirmed)),
            git=old.git and evolve(old.git, branch=optional(old.git.branch)),
            tending=self._tending(old),
            options=options and evolve(options, aliases=tuple(name for name in options.aliases if text(name) == name)),
            journal=tuple(map(self.eraser.in_note, old.journal)),
            warnings=tuple(
                self._finding(finding, files)
                for finding in old.warnings
                if not (finding.code == "secret_detected" and finding.artifact in rewritten)
            ),
            unknown_keys=in_json(dict(old.unknown_keys)),
        )

    def _tending(self, old: Savepoint) -> Tending | None:
        """A statement's id follows from its text, so one that loses words takes its date along to the new id."""
        tending = tending_of(old)
        ids = {long_id(item.field, item.text): long_id(item.field, self._item(item).text) for item in statements(old)}
        if tending is None or all(before == after for before, after in ids.items()):
            return tending
        origins = {ids.get(each, each): origin for each, origin in decode_origins(tending).items()}
        return evolve(tending, origins=encode_origins(origins))

    def _state(self, state: State) -> State:
        text = self.eraser.in_text
        lists: dict[str, Any] = {
            field: list_value(field, [self._item(item) for item in list_items(state, field)]) for field in LIST_FIELDS
        }
        texts: dict[str, Any] = {field: text(getattr(state, field)) for field in TEXT_FIELDS}
        return evolve(state, **lists, **texts, unknown_keys=self.eraser.in_json(dict(state.unknown_keys)))

    def _item(self, item: AnyItem) -> AnyItem:
        text, reason = self.eraser.in_parts(item.text, item.reason)
        return evolve(item, text=text, reason=reason)

    def _file(self, entry: FileEntry, names: NameSpace, read: Callable[[FileEntry], bytes]) -> FileEntry:
        looked_at = f"{entry.sha256} {entry.encoding}"
        if not (entry.pending or looked_at in self._clean or entry.sha256 in self._erased):
            try:
                data = read(entry)
            except DamagedError:
                data = b""
            if (erased := self.eraser.in_bytes(data, entry.encoding)) == data:
                self._clean.add(looked_at)
            else:
                self._erased[entry.sha256] = self._keep(erased)
        if blob := self._erased.get(entry.sha256):
            entry = with_content(entry, blob.sha256, blob.size)
        if (name := self.eraser.in_text(entry.name)) != entry.name:
            entry = evolve(renamed(entry, names.claim(safe_name(name))), original_name=entry.original_name)
        return evolve(
            entry,
            note=self._optional(entry.note),
            mime_type=self._optional(entry.mime_type),
            original_name=self._optional(entry.original_name),
            unknown_keys=self.eraser.in_json(dict(entry.unknown_keys)),
        )

    def _finding(self, finding: Finding, files: dict[str, FileEntry]) -> Finding:
        entry = files.get(finding.artifact or "")
        artifact = entry.name if entry else self._optional(finding.artifact)
        return evolve(finding, message=self.eraser.in_message(finding.message), artifact=artifact)

    def _optional(self, value: str | None) -> str | None:
        return value and self.eraser.in_text(value)
