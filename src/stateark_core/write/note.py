"""Adding to the journal."""

from attrs import evolve

from stateark_core.context import Context
from stateark_core.model.journal import JournalEntry
from stateark_core.model.results import NoteResult
from stateark_core.write.locking import lock_project


def note(context: Context, name: str, entry: JournalEntry) -> NoteResult:
    with lock_project(context, name) as writer:
        entry = evolve(entry, since_version=writer.index.latest)
        writer.journal.append([entry])
        pending, change = len(writer.notes) + 1, writer.change("note")
    context.announce(change)
    return NoteResult(entry, pending, nudge=pending >= context.settings.journal_nudge_at)
