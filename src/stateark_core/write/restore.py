"""Making an old version the head again, as a new version."""

from stateark_core.context import Context
from stateark_core.model.results import SaveResult
from stateark_core.model.savepoint import Snapshot
from stateark_core.model.state import Item, Retired, all_items, item_key
from stateark_core.read.head import Head, branch_head
from stateark_core.read.lookup import resolve_version
from stateark_core.write.commit import commit
from stateark_core.write.locking import lock_project
from stateark_core.write.plan import Plan
from stateark_core.write.request import SaveRequest
from stateark_core.write.result import announce_save, result_of


def restore(context: Context, name: str, version: str, branch: str, platform: str | None) -> SaveResult:
    with lock_project(context, name) as writer:
        branch = writer.index.require_branch(branch)
        old = Head(writer.folder.load(resolve_version(writer.index, version)))
        head = branch_head(writer.folder, writer.index, branch)
        label, restored = old.savepoint.version, set(map(item_key, _items(old.snapshot)))
        gone = [item for item in _items(head.snapshot) if item_key(item) not in restored]
        plan = Plan(snapshot=old.snapshot, retired=[Retired(i.field, i.text, f"{label} was restored") for i in gone])
        request = SaveRequest(title=f"Restore {label}", source_platform=platform)
        savepoint = commit(writer, plan, request, [head], branch, restored=old)
        change = writer.change("save")
    return announce_save(context, change, result_of(savepoint), head.savepoint, f"Restored {label} as")


def _items(snapshot: Snapshot) -> list[Item]:
    return [*all_items(snapshot.state), *snapshot.unconfirmed]
