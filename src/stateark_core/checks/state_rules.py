"""Rules about the state of a savepoint."""

from collections.abc import Iterator, Mapping, Sequence

from stateark_core.checks.secrets import find_secret, mask_secrets
from stateark_core.language.mentions import missing_files
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.candidate import Candidate, dismissed_in
from stateark_core.model.journal import as_unconfirmed
from stateark_core.model.savepoint import Finding, Snapshot
from stateark_core.model.state import LIST_FIELDS, REJECTED, TEXT_FIELDS, Item, State, item_label, list_items, long_id
from stateark_core.model.text import count, listing, quote

_NOTES_THAT_BELONG_IN_STATE = ("decision", "rejected", "finding", "requirement")
_MOST_QUOTED = 10


def no_change(candidate: Candidate) -> Iterator[Finding]:
    if candidate.parent and Snapshot.of(candidate.parent).same_content(Snapshot(candidate.state, candidate.files)):
        yield Finding("no_change", f"The state and files are the same as in {candidate.parent.version}.")


def state_items_dropped(candidate: Candidate) -> Iterator[Finding]:
    if items := candidate.dropped_items:
        yield Finding("state_items_dropped", f"{count(len(items), 'item')} vanished: {_to_settle(items)}")


def journal_not_reflected(candidate: Candidate) -> Iterator[Finding]:
    notes = [as_unconfirmed(note) for note in candidate.unreflected_notes if note.type in _NOTES_THAT_BELONG_IN_STATE]
    if notes:
        yield Finding("journal_not_reflected", f"The state lacks {count(len(notes), 'note')}: {_to_settle(notes)}")


def missing_file_ids(state: State, files: Mapping[str, FileEntry], elsewhere: Sequence[str] = ()) -> dict[str, str]:
    """The files that the state names and the version lacks, each with an id under which it alone can be dismissed."""
    known = [*files, *elsewhere, *(entry.original_name for entry in files.values() if entry.original_name)]
    # A rejected approach may well name a file that should not exist.
    text = "\n".join(text for field, text in _field_texts(state) if field != REJECTED)
    return {name: long_id("file", name) for name in missing_files(text, known)}


def artifacts_mentioned_but_missing(candidate: Candidate) -> Iterator[Finding]:
    ids = missing_file_ids(candidate.state, candidate.files)
    if missing := [name for name in ids if ids[name] not in dismissed_in(candidate)]:
        message = f"The state names files that were not handed over: {listing(missing, 20)}. Are they only planned?"
        yield Finding("artifacts_mentioned_but_missing", message)


def secret_in_state(candidate: Candidate) -> Iterator[Finding]:
    notes = "\n".join(f"{note.summary}\n{note.detail or ''}" for note in candidate.journal)
    places = [*_field_texts(candidate.state), ("the journal", notes)]
    # One look at everything is quicker, and nearly always finds nothing.
    for place, text in places if find_secret("\n\n".join(text for _, text in places)) else ():
        if text and (secret := find_secret(text)):
            message = f"{place} seems to hold {secret.kind}. The user can erase it with `stateark purge`."
            yield Finding("secret_detected", message)


def _field_texts(state: State) -> Iterator[tuple[str, str]]:
    for field in TEXT_FIELDS:
        yield field, getattr(state, field)
    for field in LIST_FIELDS:
        yield field, "\n".join(map(str, list_items(state, field)))


def _to_settle(items: Sequence[Item]) -> str:
    quoted = [f"[{item.id}] {item_label(item.field)} {quote(mask_secrets(item.text))}" for item in items[:_MOST_QUOTED]]
    more = f"; and {len(items) - _MOST_QUOTED:,} more" if len(items) > _MOST_QUOTED else ""
    return f"{'; '.join(quoted)}{more}. Each stays unconfirmed until you add or retire it, by id."
