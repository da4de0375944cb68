"""Making an old version the head again, as a new version."""

from stateark_core.model.results import SaveResult
from stateark_core.model.savepoint import Snapshot
from stateark_core.model.state import Item, Retired, all_items, item_key
from stateark_core.operations.commit import Draft, Labels, commit
from stateark_core.operations.context import Context
from stateark_core.operations.head import Head, branch_head
from stateark_core.operations.outcome import Outcome, save_result
from stateark_core.operations.plan import Plan
from stateark_core.operations.read import resolve_version
from stateark_core.operations.writing import writing


def restore(context: Context, name: str, version: str, branch: str) -> SaveResult:
    with writing(context, name) as writer:
        branch = writer.index.require_branch(branch)
        old = Head(writer.folder.load(resolve_version(writer.index, version)))
        head = branch_head(writer.folder, writer.index, branch)
        label, restored = old.savepoint.version, set(map(item_key, _items(old.snapshot)))
        gone = [item for item in _items(head.snapshot) if item_key(item) not in restored]
        draft = Draft(
            plan=Plan(snapshot=old.snapshot, retired=[Retired(i.field, i.text, f"{label} was restored") for i in gone]),
            parents=[head],
            labels=Labels(title=f"Restore {label}"),
            branch=branch,
            merges_into=head.savepoint.merges_into,
            restored=old,
        )
        outcome = Outcome(commit(writer, draft), head, f"Restored {label} as")
    return save_result(writer, outcome)


def _items(snapshot: Snapshot) -> list[Item]:
    return [*all_items(snapshot.state), *snapshot.unconfirmed]
