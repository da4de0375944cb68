"""Telling the caller what a save, merge or restore did."""

from collections.abc import Sequence

from attrs import evolve, frozen

from stateark_core.checks.secrets import mask_secrets
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.results import Conflict, SaveResult
from stateark_core.model.savepoint import Savepoint, Snapshot
from stateark_core.model.state import Unconfirmed
from stateark_core.operations.head import Head
from stateark_core.operations.inbox import waiting_in_inbox
from stateark_core.operations.writing import Writer
from stateark_core.render.saved import saved_text

# Room for a line that a transport adds, such as where to upload a pending file.
_TRANSPORT_BYTES = 200


@frozen
class Outcome:
    savepoint: Savepoint
    # What the caller knew before.
    before: Head | None
    verb: str = "Saved"
    # The chat's own side, when `savepoint` merges it with another's.
    own: Savepoint | None = None
    merged_in: Sequence[str] = ()
    # Unconfirmed items that the chat was told of in an earlier merge.
    known_doubts: Sequence[Unconfirmed] = ()
    conflicts: Sequence[Conflict] = ()
    renamed: Sequence[FileEntry] = ()
    skipped: Sequence[str] = ()


def save_result(writer: Writer, outcome: Outcome) -> SaveResult:
    """Call after the lock is released, so that what the plugins reported is in."""
    savepoint, before = writer.as_it_stands(outcome.savepoint), outcome.before
    result = SaveResult(
        savepoint=savepoint,
        warnings=(*savepoint.warnings, *dict.fromkeys(writer.late_warnings)),
        next_base=(outcome.own or savepoint).version,
        merged_in=tuple(outcome.merged_in),
        conflicts=tuple(outcome.conflicts),
        renamed=tuple(outcome.renamed),
        skipped=tuple(outcome.skipped),
    )
    text = saved_text(
        result,
        verb=outcome.verb,
        own=outcome.own or savepoint,
        before=before.snapshot if before else Snapshot(),
        known_doubts=outcome.known_doubts,
        known_warnings=set(before.savepoint.warnings) if before else (),
        in_inbox=waiting_in_inbox(writer.context, savepoint),
        budget=writer.context.settings.reply_max_bytes - _TRANSPORT_BYTES,
    )
    return evolve(result, text=mask_secrets(text))
