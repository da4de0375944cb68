"""From a plan to a durable version: stage the files, run the checks, publish."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path

from attrs import evolve, field, frozen
from blake3 import blake3

from stateark_core.disk.carry import Placed
from stateark_core.disk.staging import Staging
from stateark_core.model import codec, records
from stateark_core.model.artifacts import FileEntry, artifact_path, as_pending
from stateark_core.model.candidate import Candidate
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.text import timestamp
from stateark_core.model.versions import MAIN, next_label
from stateark_core.operations.head import Head
from stateark_core.operations.intake import require_file_count
from stateark_core.operations.plan import Plan
from stateark_core.operations.review import distinct, over_budget, run_checks, still_lasting
from stateark_core.operations.writing import Writer

UNUSED_INPUT = f"{records.KEPT}/input.json"


@frozen(kw_only=True)
class Labels:
    """What the caller says about a version, apart from its content."""

    title: str | None = None
    description: str | None = None
    major: bool = False
    source_platform: str | None = None
    sync_to_cloud: bool = True


@frozen(kw_only=True)
class Draft:
    plan: Plan
    parents: Sequence[Head]
    labels: Labels = field(factory=Labels)
    branch: str = MAIN
    merges_into: str | None = None
    # A version other than a parent that the content comes from.
    restored: Head | None = None
    # Two machines that merge the same versions the same way then make the same savepoint.
    id_from_content: bool = False


def commit(writer: Writer, draft: Draft) -> Savepoint:
    plan = draft.plan
    require_file_count(len(plan.snapshot.files))
    label = next_label(writer.index.highest, major=draft.labels.major)
    sources = [*draft.parents, *filter(None, [draft.restored])]
    with Staging(writer.folder) as staging:
        files, damage = _stage_files(writer, staging, draft, sources)
        if plan.unused_input:
            staging.write(UNUSED_INPUT, codec.encode(plan.unused_input))
        savepoint = _describe(writer, draft, label, files)
        parent = draft.parents[0].savepoint if draft.parents else None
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
            opener=lambda entry: writer.folder.disk.open(f"{staging.path}/{artifact_path(entry.name)}"),
        )
        warnings = [
            *plan.findings,
            *(notice for source in sources for notice in source.notices),
            *damage,
            *run_checks(writer, candidate),
            *over_budget(savepoint, writer.context.settings.reply_max_bytes),
            *still_lasting(sources, files, plan.sent),
        ]
        savepoint = evolve(savepoint, warnings=distinct(warnings))
        writer.publish(staging, savepoint, writer.records_of(savepoint))
    return savepoint


def _stage_files(
    writer: Writer, staging: Staging, draft: Draft, sources: Sequence[Head]
) -> tuple[dict[str, FileEntry], list[Finding]]:
    parents = [parent.savepoint.version for parent in draft.parents]
    carrier = writer.carrier(staging, parents, [label for source in sources for label in source.likely])
    holdings = [(source.savepoint.version, source.snapshot.files) for source in sources]
    files, damage = {}, []
    for name, entry in draft.plan.snapshot.files.items():
        origin = None
        if name not in draft.plan.sent:
            origin = next(
                (label for label, held in holdings if name in held and held[name].sha256 == entry.sha256), None
            )
        files[name] = entry if entry.carried_forward_from == origin else evolve(entry, carried_forward_from=origin)
        placed = Placed.INTACT if entry.pending else carrier.place(entry)
        if placed is Placed.FROM_GOOD_COPY:
            message = f"{name} was changed or deleted on disk in {parents[0]}. A good copy was carried instead."
            damage.append(Finding("artifact_damaged", message, name))
        elif placed is Placed.NOWHERE:
            files[name] = as_pending(files[name], "Not saved: it was damaged on disk.")
            message = f"{name} was changed or deleted on disk and has no good copy, so it is pending. Send it again."
            damage.append(Finding("artifact_damaged", message, name, lasting=True))
    return files, damage


def _describe(writer: Writer, draft: Draft, label: str, files: Mapping[str, FileEntry]) -> Savepoint:
    plan, labels, parents = draft.plan, draft.labels, [parent.savepoint for parent in draft.parents]
    savepoint = records.sealed(
        Savepoint(
            project_name=writer.index.name,
            project_slug=writer.folder.slug,
            project_description=labels.description or writer.index.description,
            version=label,
            id=uuid.uuid4().hex,
            title=labels.title,
            checkpoint_type="major" if labels.major else "minor",
            source_platform=labels.source_platform,
            created_at=timestamp(),
            previous_version=parents[0].version if parents else None,
            branch=draft.branch,
            merges_into=draft.merges_into,
            parents=tuple(parent.id for parent in parents if parent.id),
            sync_to_cloud=labels.sync_to_cloud,
            cloud_sync=writer.sync_status(labels.sync_to_cloud),
            retired=tuple(plan.retired),
            unconfirmed=plan.snapshot.unconfirmed,
            state=plan.snapshot.state,
            files=tuple(files.values()),
            journal=tuple(plan.taken),
            path=Path(writer.folder.version_path(label)),
        )
    )
    if not draft.id_from_content:
        return savepoint
    identity = " ".join([*sorted(savepoint.parents), savepoint.fingerprint or ""])
    newest = max(parent.created_at for parent in parents)
    return evolve(savepoint, id=blake3(identity.encode()).hexdigest(16), created_at=newest)
