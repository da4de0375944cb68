"""From a plan to a durable version: stage the files, run the checks, publish."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import evolve
from blake3 import blake3

from stateark_core.disk.carry import Placed
from stateark_core.disk.staging import Staging
from stateark_core.model import codec, records
from stateark_core.model.artifacts import FileEntry, artifact_path, as_pending, carried_from
from stateark_core.model.candidate import Candidate
from stateark_core.model.lineage import Lineage
from stateark_core.model.savepoint import Finding, Savepoint, lineage_of
from stateark_core.model.state import Retired
from stateark_core.model.text import timestamp
from stateark_core.model.versions import next_label
from stateark_core.read.head import Head
from stateark_core.write.checking import distinct, over_budget, run_checks, still_lasting
from stateark_core.write.plan import Plan
from stateark_core.write.request import SaveRequest, require_file_count
from stateark_core.write.tending import next_tending
from stateark_core.write.writer import Writer


def commit(
    writer: Writer,
    plan: Plan,
    request: SaveRequest,
    parents: Sequence[Head],
    branch: str,
    *,
    merges_into: str | None = None,
    restored: Head | None = None,
    id_from_content: bool = False,
) -> Savepoint:
    """`request` gives the title and the like. `restored` is a version other than a parent that the content is from.

    With `id_from_content`, two machines that merge the same versions the same way make the same savepoint.
    """
    require_file_count(len(plan.snapshot.files))
    sources = [*parents, *filter(None, [restored])]
    continued = next((each.savepoint for each in parents if each.savepoint.branch == branch), Savepoint())
    with Staging(writer.folder) as staging:
        files, warnings = _stage_files(writer, staging, plan, parents, sources)
        if unused := [*plan.unused_input, *(each for misfit in plan.misfits for each in misfit.unused_input)]:
            staging.write(records.UNUSED_INPUT, codec.encode(unused))
        savepoint = _describe(writer, plan, request, [parent.savepoint for parent in parents], files)
        merges_into = merges_into or continued.merges_into
        seen = tuple(each.id for parent in parents for each in lineage_of(parent.savepoint).attachments)
        newest_source = restored or max(parents, key=lambda each: each.savepoint.created_at, default=None)
        git = request.git or (newest_source.savepoint.git if newest_source else None)
        lineage = evolve(plan.lineage if merges_into else Lineage(), seen_attachments=seen)
        savepoint = evolve(savepoint, branch=branch, merges_into=merges_into, lineage=lineage, git=git)
        if id_from_content:
            identity = " ".join([*sorted(savepoint.parents), savepoint.fingerprint or ""])
            newest = max(parent.savepoint.created_at for parent in parents)
            savepoint = evolve(savepoint, id=blake3(identity.encode()).hexdigest(16), created_at=newest)
        tending = next_tending(writer, savepoint, sources, plan, request.days)
        savepoint = evolve(savepoint, tending=tending, options=plan.options or writer.index.options)
        parent = parents[0].savepoint if parents else None
        candidate = Candidate(
            project=writer.index.name,
            state=savepoint.state,
            files=files,
            parent=parent,
            journal=tuple(plan.notes),
            changed_files=tuple(entry for entry in files.values() if entry.name in plan.sent and not entry.pending),
            carried_files=tuple(entry for entry in files.values() if entry.name not in plan.sent),
            previous_files={entry.name: entry for entry in parent.files} if parent else {},
            dropped_items=tuple(plan.dropped),
            unreflected_notes=tuple(plan.unreflected),
            dismissed=frozenset([*tending.dismissed, *request.explained_files]),
            opener=lambda entry: writer.folder.disk.open(f"{staging.path}/{artifact_path(entry.name)}"),
        )
        warnings += run_checks(writer, candidate)
        warnings += over_budget(savepoint, writer.context.settings.reply_max_bytes)
        warnings += still_lasting(sources, files, plan.sent)
        warnings = [finding for finding in warnings if finding.id not in tending.dismissed]
        # These change something, though neither state nor files.
        if lineage.disputed_files or plan.dismissed or plan.options or request.reviewed or _states_encoding(candidate):
            warnings = [finding for finding in warnings if finding.code != "no_change"]
        savepoint = evolve(savepoint, warnings=distinct(warnings))
        writer.publish(staging, savepoint, writer.records_of(savepoint))
    return savepoint


def _states_encoding(candidate: Candidate) -> bool:
    before = candidate.previous_files
    return any(entry.encoding != before.get(entry.name, entry).encoding for entry in candidate.changed_files)


def _stage_files(
    writer: Writer, staging: Staging, plan: Plan, parents: Sequence[Head], sources: Sequence[Head]
) -> tuple[dict[str, FileEntry], list[Finding]]:
    """The manifest, and the plan's warnings followed by those about damage."""
    labels = [parent.savepoint.version for parent in parents]
    carrier = writer.carrier(staging, labels, [label for source in sources for label in source.look_in])
    holders = {
        (entry.name, entry.sha256): source.savepoint.version
        for source in reversed(sources)
        for entry in source.savepoint.files
    }
    files, warnings = {}, [*plan.warnings, *(misfit.warning for misfit in plan.misfits)]
    warnings += (notice for source in sources for notice in source.notices)
    for name, entry in plan.snapshot.files.items():
        files[name] = carried_from(entry, None if name in plan.sent else holders.get((name, entry.sha256)))
        placed = Placed.INTACT if entry.pending else carrier.place(entry)
        if placed is Placed.FROM_GOOD_COPY:
            message = f"{name} was changed or deleted on disk in {labels[0]}. A good copy was carried instead."
            warnings.append(Finding("artifact_damaged", message, name))
        elif placed is Placed.NOWHERE:
            files[name] = as_pending(files[name], "Not saved: it was damaged on disk.")
            message = f"{name} was changed or deleted on disk and has no good copy, so it is pending. Send it again."
            warnings.append(Finding("artifact_damaged", message, name, lasting=True))
    return files, warnings


def _describe(
    writer: Writer, plan: Plan, request: SaveRequest, parents: Sequence[Savepoint], files: Mapping[str, FileEntry]
) -> Savepoint:
    label = next_label(writer.index.highest, major=request.major)
    savepoint = Savepoint(
        project_name=writer.index.name,
        project_slug=writer.folder.slug,
        project_description=request.description or writer.index.description,
        version=label,
        id=uuid.uuid4().hex,
        title=request.title,
        checkpoint_type="major" if request.major else "minor",
        source_platform=request.source_platform,
        created_at=timestamp(),
        previous_version=parents[0].version if parents else None,
        parents=tuple(parent.id for parent in parents if parent.id),
        sync_to_cloud=request.sync_to_cloud,
        cloud_sync=writer.sync_status(request.sync_to_cloud),
        retired=tuple(plan.retired),
        reworded=tuple(plan.reworded),
        failed_retirements=tuple(Retired("", *each) for misfit in plan.misfits for each in misfit.retire.items()),
        reviewed=request.reviewed,
        unconfirmed=plan.snapshot.unconfirmed,
        state=plan.snapshot.state,
        files=tuple(files.values()),
        journal=tuple(plan.taken),
        path=Path(writer.folder.version_path(label)),
    )
    return records.sealed(savepoint)
