"""Adding a file to a version that exists."""

import uuid
from collections.abc import Iterable
from typing import IO

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk.carry import Placed
from stateark_core.disk.contents import find_verified
from stateark_core.disk.files import stored_path
from stateark_core.disk.folder import SET_ASIDE
from stateark_core.disk.staging import Staging
from stateark_core.errors import InvalidInputError
from stateark_core.folders.working_copy import WorkingCopy
from stateark_core.model.artifacts import Artifact, FileEntry, artifact_path
from stateark_core.model.candidate import Candidate
from stateark_core.model.file_names import FileFinder
from stateark_core.model.lineage import Attachment, file_id
from stateark_core.model.records import KEPT, STATE_PAGE
from stateark_core.model.results import AttachResult
from stateark_core.model.savepoint import Finding, Savepoint, Snapshot, lineage_of, tending_of
from stateark_core.model.tending import Tending
from stateark_core.model.text import human_size, one_line, time_for_a_name
from stateark_core.read.lookup import resolve_version
from stateark_core.render.folding import Section, fit_to_budget
from stateark_core.render.savepoint import warning_line
from stateark_core.write.checking import distinct, run_checks
from stateark_core.write.intake import Intake
from stateark_core.write.locking import lock_project
from stateark_core.write.request import SaveRequest
from stateark_core.write.writer import Writer

# Facts about the save that made the version. Running the rules again could not bring them back.
_ABOUT_THE_SAVE = (
    "artifact_carried_forward",
    "artifact_damaged",
    "edit_failed",
    "input_problem",
    "journal_not_reflected",
    "merge_conflict",
    "similar_project_exists",
    "state_items_dropped",
    "state_over_budget",
)


def attach(
    context: Context, name: str, artifact: Artifact, version: str, max_bytes: int | None, working_folder: str | None
) -> AttachResult:
    with lock_project(context, name) as writer:
        old = writer.folder.read(resolve_version(writer.index, version)).unaltered()
        copy = WorkingCopy(context, writer.folder, working_folder)
        files, entry, findings = _plan(writer, copy, old, artifact, max_bytes)
        replaced = FileFinder(Snapshot.of(old).files).exact(entry.name)
        with Staging(writer.folder) as staging:
            # Versions that get the same file one after the other share it, as saves do.
            carrier = writer.carrier(staging, writer.index.versions[old.version].parent_versions, [old.version])
            if not entry.pending and carrier.place(entry) is Placed.NOWHERE:
                raise InvalidInputError(f"{entry.name} changed while it was being read. Try again.")
            kept = _keep_replaced(writer, staging, old, replaced, entry)
            warnings = _recheck(writer, staging, old, files, entry, replaced)
            moved = (
                [replaced.relative_path] if replaced and replaced.relative_path and replaced.name != entry.name else []
            )
            new = evolve(old, files=tuple(files.values()), warnings=distinct([*findings, *warnings]))
            if old.version in writer.index.heads.values():
                attached = Attachment(uuid.uuid4().hex[:16], file_id(entry.name), kept and kept.split("/")[1])
                lineage = lineage_of(old)
                new = evolve(new, lineage=evolve(lineage, attachments=(*lineage.attachments, attached)))
            page = _page_notice(writer, old)
            savepoint = writer.revise(staging, new, moved)
        text, change = _text(writer, savepoint, entry, kept) + page, writer.change("attach")
    context.announce(change)
    path = savepoint.path / entry.relative_path if entry.relative_path else None
    savepoint = context.catalog.folder(change.path.name).with_sync_status(savepoint)
    return AttachResult(savepoint=savepoint, entry=entry, path=path, text=text)


def _plan(
    writer: Writer, copy: WorkingCopy, old: Savepoint, artifact: Artifact, max_bytes: int | None
) -> tuple[dict[str, FileEntry], FileEntry, list[Finding]]:
    before = Snapshot.of(old).files
    intake = Intake(writer, copy, before, max_bytes)
    intake.take([artifact])
    if len(intake.sent_files) != 1 or not intake.sent_files[0].name.strip():
        raise InvalidInputError("attach takes one file, with a name. For a folder, make a savepoint.")
    sent_file = evolve(intake.sent_files[0], from_folder=False)
    if sent_file.problem and not (sent_file.blob or sent_file.edits):
        raise InvalidInputError(f"{one_line(sent_file.name)} was not attached: {sent_file.problem}.")
    plan = writer.plan(Snapshot(files=before), SaveRequest(files=[sent_file]), [old.version], keep_notes=True, notes=())
    if plan.misfits:
        raise InvalidInputError(plan.misfits[0].warning.message)
    (name,) = plan.sent
    entry = evolve(plan.snapshot.files[name], carried_forward_from=None)
    if entry.pending and (known := FileFinder(before).find(sent_file.name)) and not known.pending:
        raise InvalidInputError(f"{known.name} is already stored in {old.version}. Attach content to replace it.")
    return {**plan.snapshot.files, name: entry}, entry, [*intake.warnings, *plan.warnings]


def _keep_replaced(
    writer: Writer, staging: Staging, old: Savepoint, replaced: FileEntry | None, entry: FileEntry
) -> str | None:
    """Keep whatever lies in the file's place, even if it is not what the manifest says."""
    disk = writer.folder.disk
    source = stored_path(str(old.path), artifact_path((replaced or entry).name))
    measured = disk.measure(source)
    if measured is None or measured[0] == entry.sha256:
        return None
    kept = f"{KEPT}/{measured[0][:8]}/{(replaced or entry).name}"
    with disk.open(source) as stream:
        if not staging.copy(kept, stream, *measured):
            raise InvalidInputError(f"The stored {entry.name} changed while it was being kept. Try again.")
    return kept


def _page_notice(writer: Writer, old: Savepoint) -> str:
    """An attach writes state.md anew. `Writer` keeps an edited one; here, so is one that merely may be."""
    folder = writer.folder
    edited = folder.page_was_edited(old.version)
    if edited is None and folder.disk.read(f"{old.path}/{STATE_PAGE}") != writer.records_of(old)[STATE_PAGE]:
        folder.copy_aside(f"{old.version}/{STATE_PAGE}", time_for_a_name())
    return f"Its {STATE_PAGE} had been edited by hand. That is kept in the project's {SET_ASIDE}/.\n" if edited else ""


def _recheck(
    writer: Writer,
    staging: Staging,
    old: Savepoint,
    files: dict[str, FileEntry],
    entry: FileEntry,
    replaced: FileEntry | None,
) -> Iterable[Finding]:
    def opener(wanted: FileEntry) -> IO[bytes]:
        if wanted.name == entry.name:
            return writer.folder.disk.open(f"{staging.path}/{entry.relative_path}")
        return writer.folder.disk.open(find_verified(writer.folder, wanted, [old.version]).path)

    parents = (writer.folder.read(label) for label in writer.index.versions[old.version].parent_versions[:1])
    parent = next((reading.savepoint for reading in parents if not reading.faults), None)
    previous = replaced if replaced and not replaced.pending else parent and Snapshot.of(parent).files.get(entry.name)
    dismissed = frozenset((tending_of(old) or Tending()).dismissed)
    candidate = Candidate(
        dismissed=dismissed,
        project=writer.index.name,
        state=old.state,
        files=files,
        parent=parent,
        journal=old.journal,
        changed_files=() if entry.pending else (entry,),
        previous_files={entry.name: previous} if previous else {},
        opener=opener,
    )
    names = (entry.name, (replaced or entry).name)
    others = (finding for finding in old.warnings if finding.artifact not in names)
    found = (finding for finding in run_checks(writer, candidate) if finding.id not in dismissed)
    return [*found, *(f for f in others if f.lasting or f.code in _ABOUT_THE_SAVE)]


def _text(writer: Writer, savepoint: Savepoint, entry: FileEntry, kept: str | None) -> str:
    size = "pending" if entry.pending else human_size(entry.size_bytes or 0)
    lines = [f"Attached {entry.name} ({size}) to {one_line(writer.index.name)} {savepoint.version}."]
    if kept:
        lines.append(f"The bytes it replaced are kept in {savepoint.version}/{kept}.")
    if (head := writer.index.heads[writer.index.versions[savepoint.version].branch]) != savepoint.version:
        lines.append(f"{head} is newer and is unchanged; attach it there too if it should carry forward.")
    sections = [
        Section("Open warnings", list(map(warning_line, savepoint.open_warnings)), noun="warnings"),
        Section("Still pending", [other.name for other in savepoint.pending_files], noun="pending files"),
    ]
    budget = writer.context.settings.reply_max_bytes
    return fit_to_budget("\n".join(lines) + "\n", sections, budget, lambda _: "Resume shows them.").text
