"""From a plan to a durable version: stage the files, run the checks, publish."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from attrs import evolve, field, frozen
from blake3 import blake3

from stateark_core.checks.secrets import mask_secrets
from stateark_core.compare.wording import near_duplicates
from stateark_core.disk.carry import Placed
from stateark_core.disk.folder import PURGED_FILE
from stateark_core.disk.staging import Staging
from stateark_core.errors import DamagedError
from stateark_core.model import codec, records
from stateark_core.model.artifacts import FileEntry, artifact_path, as_pending
from stateark_core.model.candidate import Candidate
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import GUARDED_LISTS, TEXT_FIELDS, State, all_items, list_items
from stateark_core.model.text import quote, scrub, timestamp
from stateark_core.model.versions import MAIN, next_label
from stateark_core.operations.head import Head
from stateark_core.operations.intake import require_file_count
from stateark_core.operations.plan import Plan
from stateark_core.operations.writing import Writer
from stateark_core.render.savepoint import state_size

UNUSED_INPUT = f"{records.KEPT}/input.json"
# What Resume needs beside the state: its heading, and room to list some files.
_FRAME_BYTES = 300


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
            changed_files=tuple(
                entry for entry in files.values() if entry.name in plan.sent and not entry.pending
            ),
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
            *_over_budget(savepoint, writer.context.settings.reply_max_bytes),
            *_lasting(sources, files, plan.sent),
        ]
        savepoint = evolve(savepoint, warnings=distinct(warnings))
        writer.publish(staging, savepoint, writer.records_of(savepoint))
    return savepoint


def run_checks(writer: Writer, candidate: Candidate) -> list[Finding]:
    plugins = writer.context.plugins
    findings, failures = plugins.call("stateark_check_savepoint", Finding, candidate=candidate)
    return [*_purged_again(writer, candidate), *findings, *failures, *plugins.load_failures()]


def _purged_again(writer: Writer, candidate: Candidate) -> Iterable[Finding]:
    """A chat that was open during a purge still has the content, and may send it again."""
    if PURGED_FILE not in writer.index.other_names:
        return
    try:
        purged = writer.folder.purged()
    except DamagedError:
        return
    advice = "holds what the user purged. Leave it out, and tell them to run `stateark purge` again."
    for entry in candidate.changed_files:
        blocks = candidate.text_blocks(entry.name) if purged.texts else ()
        if purged.has_file(entry.name, entry.sha256 or "") or any(
            any(purged.texts_in(b.encode())) for _, b in blocks
        ):
            yield Finding("secret_detected", f"{entry.name} {advice}", entry.name, lasting=True)
    texts = [*(getattr(candidate.state, name) for name in TEXT_FIELDS), *map(str, all_items(candidate.state))]
    if any(purged.texts_in("\n".join(texts).encode())):
        yield Finding("secret_detected", f"The state {advice}")


def distinct(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The first of each. A file has one lasting finding for each code."""
    first: dict[object, Finding] = {}
    for finding in findings:
        about_a_file = finding.lasting and finding.artifact
        storable = Finding(
            scrub(finding.code),
            scrub(finding.message),
            finding.artifact and scrub(finding.artifact),
            finding.lasting,
        )
        first.setdefault((finding.code, finding.artifact) if about_a_file else storable, storable)
    return tuple(first.values())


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
                (label for label, held in holdings if name in held and held[name].sha256 == entry.sha256),
                None,
            )
        files[name] = (
            entry if entry.carried_forward_from == origin else evolve(entry, carried_forward_from=origin)
        )
        placed = Placed.INTACT if entry.pending else carrier.place(entry)
        if placed is Placed.FROM_GOOD_COPY:
            message = (
                f"{name} was changed or deleted on disk in {parents[0]}. A good copy was carried instead."
            )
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


def _lasting(
    sources: Sequence[Head], files: Mapping[str, FileEntry], sent: frozenset[str]
) -> Iterable[Finding]:
    for source in sources:
        lasting = [finding for finding in source.savepoint.warnings if finding.lasting]
        held = source.snapshot.files if lasting else {}
        for finding in lasting:
            name = finding.artifact or ""
            unchanged = name in files and name in held and files[name].sha256 == held[name].sha256
            # A file that was sent again has just been checked afresh.
            if unchanged and (name not in sent or files[name].pending):
                yield finding


def _over_budget(savepoint: Savepoint, budget: int) -> Iterable[Finding]:
    size = state_size(savepoint) + _FRAME_BYTES
    if size > budget:
        message = f"The state takes {size:,} bytes and a reply holds {budget:,}, so Resume folds it. "
        yield Finding("state_over_budget", message + _retirement_advice(savepoint.state))


def _retirement_advice(state: State) -> str:
    lists = sorted((list_items(state, name) for name in GUARDED_LISTS), key=len, reverse=True)
    twins = [
        f"[{items[older].id}] repeats [{items[newer].id}]"
        for items in lists
        for older, newer in near_duplicates([item.text for item in items], 3)
    ]
    oldest = [f"[{item.id}] {quote(mask_secrets(item.text), 60)}" for item in lists[0][:3]]
    advice = [
        f"Duplicates: {', '.join(twins[:5])}." if twins else "",
        f"The oldest, to retire if they no longer matter: {'; '.join(oldest)}." if oldest else "",
    ]
    return " ".join(filter(None, advice)) or "Shorten the texts, or save them as files."
