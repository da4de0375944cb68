"""Retiring a warning's id dismisses it."""

from collections.abc import Sequence

from attrs import evolve

from stateark_core.checks.state_rules import missing_file_ids
from stateark_core.read.head import Head, project_notices
from stateark_core.write.item_lookup import id_in
from stateark_core.write.plan import Plan
from stateark_core.write.writer import Writer

# These report on one call and end with it. Were one dismissed for good, the same slip would next time pass unseen.
_OF_ONE_CALL = ("edit_failed", "input_problem", "journal_not_reflected", "merge_conflict", "state_items_dropped")


def with_dismissals(writer: Writer, plan: Plan, seen: Sequence[Head]) -> Plan:
    """`seen` are the versions whose warnings the caller may have read."""
    if not any(id_in(item) for misfit in plan.misfits for item in misfit.retire):
        return plan
    shown = {
        finding.id: (finding, head)
        for head in seen
        for finding in (
            *head.notices,
            *head.savepoint.warnings,
            *project_notices(writer.folder, writer.index, head.savepoint.version),
        )
    }
    dismissed = list(plan.dismissed)
    misfits = []
    for misfit in plan.misfits:
        warning_id = id_in(next(iter(misfit.retire), "")) or ""
        if warning_id not in shown:
            misfits.append(misfit)
            continue
        finding, head = shown[warning_id]
        if finding.code == "artifacts_mentioned_but_missing":
            dismissed += missing_file_ids(head.savepoint.state, head.snapshot.files).values()
        elif finding.code not in _OF_ONE_CALL:
            dismissed.append(finding.id)
    return evolve(plan, dismissed=dismissed, misfits=misfits)
