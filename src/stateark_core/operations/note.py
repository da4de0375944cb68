"""Adding to the journal."""

from attrs import evolve

from stateark_core.model.journal import JournalEntry
from stateark_core.model.results import NoteResult
from stateark_core.operations.context import Context
from stateark_core.operations.writing import writing


def note(context: Context, name: str, entry: JournalEntry) -> NoteResult:
    with writing(context, name) as writer:
        entry = evolve(entry, since_version=writer.index.latest)
        writer.journal.append([entry])
    pending = len(writer.notes) + 1
    return NoteResult(entry, pending, nudge=pending >= context.settings.journal_nudge_at)
