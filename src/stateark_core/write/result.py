"""After the lock: announcing a save, merge or restore, and telling the caller what it did."""

from attrs import evolve

from stateark_core.checks.secrets import mask_secrets
from stateark_core.context import Context
from stateark_core.model.change import Change
from stateark_core.model.results import SaveResult
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.read.inbox import waiting_in_inbox
from stateark_core.render.saved import saved_text

# Room for a line that a transport adds, such as where to upload a pending file.
_TRANSPORT_BYTES = 200
_PURGED_ELSEWHERE = "This held what the user purged on another machine, so that was taken out. Do not send it again."


def result_of(savepoint: Savepoint) -> SaveResult:
    return SaveResult(savepoint=savepoint, warnings=savepoint.warnings, next_base=savepoint.version)


def announce_save(
    context: Context, change: Change, result: SaveResult, known: Savepoint, verb: str = "Saved"
) -> SaveResult:
    """`known` is what the caller knew before, which the text does not repeat."""
    failures = context.announce(change)
    folder = context.catalog.folder(change.path.name)
    savepoint = folder.with_sync_status(result.savepoint)
    own = savepoint if result.next_base == savepoint.version else folder.read(result.next_base).savepoint
    if savepoint.cloud_sync != "disabled" and (meta := folder.meta(savepoint.version)) and meta.revised_at:
        failures = [*failures, Finding("secret_detected", _PURGED_ELSEWHERE)]
    result = evolve(result, savepoint=savepoint, warnings=(*result.warnings, *failures))
    budget = context.settings.reply_max_bytes - _TRANSPORT_BYTES
    text = saved_text(result, verb, own, known, waiting_in_inbox(context, savepoint), budget)
    return evolve(result, text=mask_secrets(text))
