"""After the lock: announcing a save, merge or restore, and telling the caller what it did and may have outdated."""

import functools

from attrs import evolve

from stateark_core.checks.secrets import mask_secrets
from stateark_core.context import Context
from stateark_core.model.change import Change
from stateark_core.model.results import DatedItem, SaveResult
from stateark_core.model.savepoint import Finding, Savepoint, Snapshot
from stateark_core.model.state import all_items, list_items, text_items
from stateark_core.read.inbox import waiting_in_inbox
from stateark_core.read.origins import Dates
from stateark_core.read.related import nearest_older
from stateark_core.render.saved import Afterthoughts, saved_text
from stateark_core.search.related import cosines
from stateark_core.write.plan import Plan

# Room for a line that a transport adds, such as where to upload a pending file.
_TRANSPORT_BYTES = 200
_PURGED_ELSEWHERE = "This held what the user purged on another machine, so that was taken out. Do not send it again."
_SAVES_BETWEEN_ASKING = 3
_MOST_QUESTIONS = 10


def result_of(savepoint: Savepoint) -> SaveResult:
    return SaveResult(savepoint=savepoint, warnings=savepoint.warnings, next_base=savepoint.version)


def _worth_asking(savepoint: Savepoint, dates: Dates, plan: Plan) -> list[DatedItem]:
    """Texts and questions go out of date in other words than what ends them, so they are asked about by time."""
    is_due = not dates.tending.saves_with_news % _SAVES_BETWEEN_ASKING
    has_moved_on = bool(plan.retired or plan.ended)
    # An answer to a reply gets no new question, and a review will ask anyway.
    if savepoint.reviewed or dates.due_for_review or not (plan.has_news and (is_due or has_moved_on)):
        return []
    texts = [item for item in text_items(savepoint.state) if item.field != "executive_summary"]
    questions = list_items(savepoint.state, "open_questions")[-_MOST_QUESTIONS:] if is_due else []
    return [each for each in map(dates.of, [*texts, *questions]) if each.saves_unchanged >= (1 if has_moved_on else 2)]


def announce_save(
    context: Context,
    change: Change,
    result: SaveResult,
    known: Savepoint,
    verb: str = "Saved",
    plan: Plan | None = None,
) -> SaveResult:
    """`known` is what the caller knew before, which the text does not repeat. `plan` is that of the caller's side."""
    failures = context.announce(change)
    folder = context.catalog.folder(change.path.name)
    savepoint = folder.with_sync_status(result.savepoint)
    own = savepoint if result.next_base == savepoint.version else folder.read(result.next_base).savepoint
    if savepoint.cloud_sync != "disabled" and (meta := folder.meta(savepoint.version)) and meta.revised_at:
        failures = [*failures, Finding("secret_detected", _PURGED_ELSEWHERE)]
    plan, dates = plan or Plan(snapshot=Snapshot()), Dates(folder, folder.index(), savepoint)
    # A note that the state did not take up may overturn an item just as an added one may.
    new = list(plan.added)
    new += (item for item in savepoint.unconfirmed if item.origin == "journal" and item not in known.unconfirmed)
    older = [*all_items(savepoint.state), *savepoint.unconfirmed]
    hints = nearest_older(new, older, functools.partial(cosines, context, folder)) if new else []
    quiet_saves = dates.tending.saves_since_a_step_ended
    steps = list_items(savepoint.state, "next_steps") if quiet_saves and not quiet_saves % _SAVES_BETWEEN_ASKING else []
    result = evolve(
        result,
        savepoint=savepoint,
        warnings=(*result.warnings, *failures),
        related=tuple((item, tuple(map(dates.of, older))) for item, older in hints),
        review_due=bool(dates.due_for_review),
    )
    afterthoughts = Afterthoughts(
        retired_by_part=plan.retired_by_part,
        steps=[dates.of(step) for step in steps if step not in plan.added],
        ended=plan.ended,
        standing=_worth_asking(savepoint, dates, plan),
        dismissed_warnings=bool(plan.dismissed),
        unreviewed_items=dates.due_for_review,
        options=plan.options,
        in_inbox=waiting_in_inbox(context, savepoint),
    )
    text = saved_text(result, verb, own, known, afterthoughts, context.settings.reply_max_bytes - _TRANSPORT_BYTES)
    return evolve(result, text=mask_secrets(text))
