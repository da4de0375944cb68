"""Mending what `verify` finds. Foreign bytes are set aside, never discarded."""

import contextlib
import itertools
import uuid
from collections.abc import Callable, Iterator, Sequence

from attrs import evolve, frozen

from stateark_core.disk import fs
from stateark_core.disk.carry import Placed
from stateark_core.disk.files import stored_path
from stateark_core.disk.folder import SET_ASIDE
from stateark_core.disk.staging import Staging
from stateark_core.disk.strays import is_copied_version
from stateark_core.disk.versions import Reading
from stateark_core.errors import DamagedError
from stateark_core.model import records
from stateark_core.model.artifacts import Blob, FileEntry, artifact_path
from stateark_core.model.records import MANIFEST, META, RECORDS, STATE
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.text import time_for_a_name
from stateark_core.read.head import files_in_folder, version_head
from stateark_core.upkeep.chat_faults import mend_chat
from stateark_core.upkeep.untangle import untangle
from stateark_core.write.writer import Writer

# Takes in another machine's version from a folder. `Store` supplies it, because exchange lies above upkeep.
AdoptCopy = Callable[[Writer, str], str]


@frozen
class Fault:
    """`place` is relative to the project's folder."""

    code: str
    place: str
    message: str
    version: str = ""
    entry: FileEntry | None = None


class Repair:
    def __init__(self, writer: Writer, adopt_copy: AdoptCopy) -> None:
        self._adopt_copy = adopt_copy
        self._writer = writer
        self._folder = writer.folder
        self._disk = writer.folder.disk
        self._occasion = time_for_a_name()
        self._kept_contents: dict[str, str] = {}

    def mend(self, faults: Sequence[Fault]) -> Iterator[tuple[Fault, str]]:
        """Each fault, with what was done about it."""
        writer = self._writer
        writer.index = self._folder.true_index()
        # Later versions show which of an earlier folder's savepoints must stay in it.
        tangled = [fault for fault in faults if fault.code == "conflict_copy" and fault.version]
        for fault in tangled[::-1] or faults:
            yield fault, self._mend(fault)
        self._folder.write_index(
            evolve(index := self._folder.true_index(), missing=(), highest_remembered=index.highest)
        )

    def _mend(self, fault: Fault) -> str:
        if fault.entry:
            return self._restore_file(fault.version, fault.entry)
        match fault.code:
            case "unreadable_record" | "fingerprint_mismatch":
                return self._rebuild_records(self._folder.read(fault.version))
            case "conflict_copy" if fault.version:
                return self._untangle(fault.version)
            case "edited_page":
                return self._rewrite_page(fault.version)
            case "ignored_by_git" | "unfinished_purge" | "unfinished_revision":
                return ""
            case "conflict_copy":
                return self._take_in_copy(fault.place)
            case "stray_file" | "unreadable_file":
                return f"It was moved to {self._folder.set_aside(fault.place, self._occasion)}."
            case "abandoned_staging":
                self._disk.remove(f"{self._folder.path}/{fault.place}")
                return "It was removed."
            case "broken_journal":
                self._rewrite_journal()
                return f"They were moved to {SET_ASIDE}/."
            case "broken_chat" | "chat_copy" | "undeleted_chat":
                return mend_chat(self._writer.context, self._folder, fault.code, fault.place, self._occasion)
            case "missing_version":
                return "Its number will not be used again."
        return "It was rebuilt."

    def _untangle(self, label: str) -> str:
        try:
            untangle(self._writer, label, self._occasion)
        except DamagedError as error:
            return f"{error} Let the drive finish syncing, then repair again."
        self._writer.reindex()
        return "They were parted."

    def _rewrite_page(self, label: str) -> str:
        with Staging(self._folder) as staging:
            self._writer.replace_files(staging, label, self._writer.records_of(self._folder.load(label)), ())
        return f"It was written anew. The edited one is in {SET_ASIDE}/."

    def _offer_other_line_endings(self, place: str, entry: FileEntry) -> None:
        """git may have converted them. The hash tells whether converting them back gives the saved bytes."""
        path = stored_path(self._folder.path, place)
        if fs.isfile(path) and fs.getsize(path) <= 2 * (entry.size_bytes or 0):
            unix = (self._disk.read(path) or b"").replace(b"\r\n", b"\n")
            for data in (unix, unix.replace(b"\n", b"\r\n")):
                if Blob.of(data).sha256 == entry.sha256:
                    self._writer.incoming.add(data)

    def _restore_file(self, label: str, entry: FileEntry) -> str:
        place = f"{label}/{artifact_path(entry.name)}"
        self._writer.incoming.in_memory.clear()
        self._offer_other_line_endings(place, entry)
        with Staging(self._folder) as staging:
            carrier = self._writer.carrier(staging, self._writer.index.versions[label].parent_versions)
            if carrier.place(entry) is Placed.NOWHERE:
                return "No version holds a good copy: attach the file to this version again."
            kept = self._keep_a_copy(place)
            if fs.isdir(f"{self._folder.path}/{place}"):
                kept = self._folder.set_aside(place, self._occasion)
            self._writer.replace_files(staging, label, {}, ())
        return "It was restored from a good copy." + (f" The changed bytes are in {kept}." if kept else "")

    def _keep_a_copy(self, place: str) -> str | None:
        measured = self._disk.measure(stored_path(self._folder.path, place))
        if measured and measured[0] not in self._kept_contents:
            self._kept_contents[measured[0]] = self._folder.copy_aside(place, self._occasion)
        return self._kept_contents[measured[0]] if measured else None

    def _rebuild_records(self, reading: Reading) -> str:
        label = reading.savepoint.version
        if reading.newer_format:
            return "It was left alone."
        for name in RECORDS:
            self._keep_a_copy(f"{label}/{name}")
            if fs.isdir(f"{self._folder.path}/{label}/{name}"):
                self._folder.set_aside(f"{label}/{name}", self._occasion)
        exact = next((each for each in self._guesses(reading) if records.fingerprint(each) == each.fingerprint), None)
        with Staging(self._folder) as staging:
            self._writer.revise(staging, exact or self._best_effort(reading))
        self._writer.reindex()
        how = "were restored exactly" if exact else "were rebuilt from what could be read, so check this version"
        return f"They {how}. The earlier ones are in {SET_ASIDE}/{self._occasion}/."

    def _relatives(self, label: str) -> tuple[Savepoint | None, list[Savepoint]]:
        versions = self._writer.index.versions
        parents = [self._folder.read(parent).savepoint for parent in versions[label].parent_versions[:1]]
        children = [self._folder.read(child).savepoint for child in self._writer.index.children(label)]
        return next(iter(parents), None), children

    def _guesses(self, reading: Reading) -> Iterator[Savepoint]:
        """A neighbour often has the same state or files. The fingerprint tells when a guess is right."""
        damaged = reading.savepoint
        parent, children = self._relatives(damaged.version)
        sources = [damaged, *filter(None, [parent]), *children[:3]]
        on_disk = tuple(files_in_folder(self._folder, damaged.version, [e for s in sources[::-1] for e in s.files]))
        names = {entry.name for entry in on_disk}
        manifests = [source.files for source in sources]
        manifests += [on_disk + tuple(e for e in source.pending_files if e.name not in names) for source in sources]
        for source, files in itertools.product(sources, manifests):
            yield evolve(damaged, state=source.state, files=files)

    def _best_effort(self, reading: Reading) -> Savepoint:
        savepoint, index = reading.savepoint, self._writer.index
        label, info = savepoint.version, index.versions[savepoint.version]
        parent, children = self._relatives(label)
        if reading.altered:
            savepoint = version_head(self._folder, index, label).savepoint
        if STATE in reading.faults and parent:
            savepoint = evolve(savepoint, state=parent.state)
        if MANIFEST in reading.faults:
            inherited = parent.files if parent else ()
            files = {entry.name: entry for entry in [*inherited, *files_in_folder(self._folder, label, inherited)]}
            savepoint = evolve(savepoint, files=tuple(files.values()))
        if META in reading.faults:
            named_by_child = (c.parents[0] for c in children if c.previous_version == label and c.parents)
            savepoint = evolve(
                savepoint,
                project_name=index.name,
                project_slug=index.slug,
                id=next(named_by_child, uuid.uuid4().hex),
                title=info.title,
                checkpoint_type=info.checkpoint_type,
                created_at=info.created_at or (parent.created_at if parent else ""),
                branch=info.branch,
                merges_into=info.merges_into,
                previous_version=parent.version if parent else None,
                unconfirmed=parent.unconfirmed if parent else (),
            )
        message = f"A repair rebuilt {label}'s records from what could be read. The earlier ones are in {SET_ASIDE}/."
        return evolve(savepoint, warnings=(*savepoint.warnings, Finding("artifact_damaged", message)))

    def _rewrite_journal(self) -> None:
        self._writer.journal.rewrite(self._writer.journal.pending()[1])

    def _take_in_copy(self, place: str) -> str:
        outcome = ""
        if is_copied_version(place):
            with contextlib.suppress(DamagedError):
                outcome = self._adopt_copy(self._writer, f"{self._folder.path}/{place}")
        if "/" not in place:
            self._rewrite_journal()  # The waiting notes already include the copy's.
            outcome = outcome or "Any notes in it were taken in."
        return f"{outcome} It was moved to {self._folder.set_aside(place, self._occasion)}.".strip()
