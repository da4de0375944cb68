"""A request applied to a parent: what the next version holds, before anything is written."""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from attrs import evolve, field, frozen

from stateark_core.errors import InvalidInputError
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.journal import JournalEntry
from stateark_core.model.limits import MAX_STATE_BYTES
from stateark_core.model.savepoint import Finding, Snapshot
from stateark_core.model.state import LIST_FIELDS, REJECTED, TEXT_FIELDS, Item, Retired, State
from stateark_core.model.text import byte_length, human_size
from stateark_core.operations.intake import Arrival
from stateark_core.operations.plan_files import FilePlan
from stateark_core.operations.plan_state import StatePlan
from stateark_core.operations.writing import Writer


@frozen(kw_only=True)
class Changes:
    state: State = field(factory=State)
    add: Sequence[Item] = ()
    retire: Mapping[str, str] = field(factory=dict)
    arrivals: Sequence[Arrival] = ()
    delete: Sequence[str] = ()


@frozen
class Remarks:
    """Warnings about a call, and the input to keep because of them."""

    findings: Sequence[Finding] = ()
    unused_input: Sequence[Mapping[str, Any]] = ()


@frozen(kw_only=True)
class Plan:
    snapshot: Snapshot
    sent: frozenset[str] = frozenset()
    renamed: Sequence[FileEntry] = ()
    retired: Sequence[Retired] = ()
    dropped: Sequence[Item] = ()
    # The notes that were judged, those that the state lacks, and those that the version takes in.
    notes: Sequence[JournalEntry] = ()
    unreflected: Sequence[JournalEntry] = ()
    taken: Sequence[JournalEntry] = ()
    findings: Sequence[Finding] = ()
    unused_input: Sequence[Mapping[str, Any]] = ()
    # What can be tried again on another chat's files and items, and why it failed here.
    retry: Changes = field(factory=Changes)
    unmatched_retirements: Mapping[str, Finding] = field(factory=dict)
    file_failures: Sequence[Finding] = ()

    @property
    def failures(self) -> Remarks:
        edits = [{"name": each.name, "edits": each.edits} for each in self.retry.arrivals]
        retirements = [{"retire": item, "reason": self.retry.retire[item]} for item in self.unmatched_retirements]
        return Remarks([*self.file_failures, *self.unmatched_retirements.values()], [*edits, *retirements])

    def with_remarks(self, *remarks: Remarks) -> "Plan":
        return evolve(
            self,
            findings=[*(finding for each in remarks for finding in each.findings), *self.findings],
            unused_input=[*(entry for each in remarks for entry in each.unused_input), *self.unused_input],
        )


def make_plan(
    writer: Writer,
    parent: Snapshot,
    changes: Changes,
    *,
    likely: Sequence[str],
    keep_notes: bool,
    notes: Sequence[JournalEntry] | None = None,
    also_known: Iterable[Item] = (),
) -> Plan:
    """Off main, `keep_notes` leaves unreflected notes in the journal, where every branch still sees them."""
    notes = writer.notes if notes is None else notes
    read = functools.partial(writer.read, likely=likely)
    files = FilePlan(parent.files, read, writer.incoming.add, writer.context.settings.max_artifact_bytes)
    files.apply(changes.delete, changes.arrivals)
    items = StatePlan(parent, notes, also_known)
    items.replace(changes.state)
    items.retire(changes.retire)
    items.add(changes.add)
    state, unconfirmed = items.settle(files.files, keep_notes=keep_notes)
    require_state_size(state)
    waiting = {note.id for note in items.unreflected} if keep_notes else set()
    return Plan(
        snapshot=Snapshot(state, files.files, unconfirmed),
        sent=frozenset(files.sent),
        renamed=files.renamed,
        retired=items.retired,
        dropped=items.dropped,
        notes=notes,
        unreflected=items.unreflected,
        taken=[note for note in notes if note.id not in waiting],
        findings=[*items.findings, *files.findings],
        unused_input=files.unused_input,
        retry=Changes(
            add=items.added,
            # By id where it matched, so that the same text in another chat's other list is spared.
            retire={Item(each.field, each.item).id: each.reason for each in items.retired}
            | {item: changes.retire[item] for item in items.unmatched_retirements},
            arrivals=[arrival for arrival, _ in files.unapplied_edits],
            delete=[name for name, _ in files.unapplied_deletions],
        ),
        unmatched_retirements=items.unmatched_retirements,
        file_failures=[finding for _, finding in [*files.unapplied_edits, *files.unapplied_deletions]],
    )


def require_state_size(state: State) -> None:
    texts = [getattr(state, name) for name in TEXT_FIELDS]
    texts += [text for name in LIST_FIELDS if name != REJECTED for text in getattr(state, name)]
    texts += [rejected.approach + rejected.reason for rejected in state.rejected_approaches]
    if sum(map(byte_length, texts)) + len(texts) > MAX_STATE_BYTES:
        raise InvalidInputError(
            f"A state holds at most {human_size(MAX_STATE_BYTES)}, and this one would be larger. "
            "Nothing was saved. Retire old items, and save long texts as files."
        )
