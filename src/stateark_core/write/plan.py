"""What the next version holds: a pure function of the parent and the request."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from attrs import field, frozen

from stateark_core.model.artifacts import FileEntry
from stateark_core.model.journal import JournalEntry, as_unconfirmed, is_routine
from stateark_core.model.lineage import Lineage
from stateark_core.model.records import UNUSED_INPUT
from stateark_core.model.savepoint import Finding, Snapshot
from stateark_core.model.sources import OWNER
from stateark_core.model.state import Item, Retired, Reworded, all_items
from stateark_core.model.tending import ProjectOptions
from stateark_core.write.plan_files import FilePlan
from stateark_core.write.plan_state import StatePlan
from stateark_core.write.request import Misfit, OtherChats, SaveRequest, require_state_size


@frozen(kw_only=True)
class Plan:
    snapshot: Snapshot
    # The files that were sent or edited, those of them that had to be renamed, and the bytes that edits made.
    sent: frozenset[str] = frozenset()
    renamed: Sequence[FileEntry] = ()
    contents: Sequence[bytes] = ()
    # The items that are new, or that `add` gave again.
    added: Sequence[Item] = ()
    retired: Sequence[Retired] = ()
    retired_by_part: Sequence[Item] = ()
    reworded: Sequence[Reworded] = ()
    dropped: Sequence[Item] = ()
    ended: Sequence[Item] = ()
    # The notes that were judged, those that the state lacks, and those that the version takes in.
    notes: Sequence[JournalEntry] = ()
    unreflected: Sequence[JournalEntry] = ()
    taken: Sequence[JournalEntry] = ()
    warnings: Sequence[Finding] = ()
    misfits: Sequence[Misfit] = ()
    unused_input: Sequence[Mapping[str, Any]] = ()
    # The ids of warnings to dismiss, and the project's options if the save changes them.
    dismissed: Sequence[str] = ()
    options: ProjectOptions | None = None
    lineage: Lineage = field(factory=Lineage)

    @property
    def has_news(self) -> bool:
        return bool(self.added or self.sent)


def make_plan(
    parent: Snapshot,
    request: SaveRequest,
    notes: Sequence[JournalEntry],
    content_of: Callable[[FileEntry], bytes],
    *,
    max_file_bytes: int,
    keep_notes: bool,
    others: OtherChats | None = None,
) -> Plan:
    """`content_of` looks a file's bytes up by their hash.

    Off main, `keep_notes` leaves unreflected notes in the journal, where every branch still sees them.
    """
    files = FilePlan(parent.files, content_of, max_file_bytes)
    files.apply(request.delete, request.files)
    items = StatePlan(parent, notes, others)
    items.replace(request.state)
    items.retire(request.retire)
    items.reword(request.reword)
    items.add(all_items(request.add))
    is_correction = request.source_platform == OWNER
    state, unconfirmed = items.settle(keep_notes=keep_notes or is_correction)
    require_state_size(state)
    waiting = {note.id for note in items.unreflected} if keep_notes or is_correction else set()
    # A correction takes in no work, so every note that it does not settle waits for a chat's savepoint.
    waiting |= {note.id for note in notes if is_correction and is_routine(as_unconfirmed(note))}
    kept = f" Its content is kept in {UNUSED_INPUT}."
    problems = [Finding("input_problem", each.message + kept * (each.value is not None)) for each in request.problems]
    unused = [{"field": each.field, "value": each.value} for each in request.problems if each.value is not None]
    return Plan(
        snapshot=Snapshot(state, files.files, unconfirmed),
        sent=frozenset(files.sent),
        renamed=files.renamed,
        contents=list(files.edited.values()),
        added=list(dict.fromkeys([*items.arrived, *items.added.values()])),
        retired=[*items.retired, *request.retired_before],
        retired_by_part=items.retired_by_part,
        reworded=items.reworded,
        dropped=items.dropped,
        ended=items.ended,
        notes=notes,
        unreflected=[] if is_correction else items.unreflected,
        taken=[note for note in notes if note.id not in waiting],
        warnings=[*problems, *items.warnings, *files.warnings],
        misfits=[*files.misfits, *items.misfits],
        unused_input=[*unused, *files.unused_input],
        dismissed=request.dismissed,
        lineage=Lineage(settled_items=items.settled_for_others()),
    )
