"""Merging one line of versions into another."""

import functools
from collections.abc import Mapping, Sequence

from attrs import evolve

from stateark_core.compare.merge import Merged, merge_snapshots
from stateark_core.compare.merge_state import without_items
from stateark_core.context import Context
from stateark_core.errors import ConflictError, InvalidInputError
from stateark_core.model.file_names import plain_name
from stateark_core.model.results import Resolution, SaveResult
from stateark_core.model.savepoint import Savepoint, lineage_of
from stateark_core.model.text import listing, quote
from stateark_core.model.versions import MAIN
from stateark_core.read.head import Head, branch_head
from stateark_core.render.saved import changes_between, conflict_text
from stateark_core.write.ancestor import common_ancestor
from stateark_core.write.commit import commit
from stateark_core.write.locking import lock_project
from stateark_core.write.meanwhile import Meanwhile
from stateark_core.write.plan import Plan
from stateark_core.write.request import SaveRequest
from stateark_core.write.result import announce_save, result_of
from stateark_core.write.writer import Writer


def merge(
    context: Context, name: str, branch: str, into: str | None, resolutions: Sequence[Resolution], platform: str | None
) -> SaveResult:
    settled = _by_name(resolutions, context.settings.max_artifact_bytes)
    with lock_project(context, name) as writer:
        result, known = merge_branch(writer, writer.index.require_branch(branch), into, settled, platform=platform)
        change = writer.change("save")
    return announce_save(context, change, result, known, "Merged into")


def merge_branch(
    writer: Writer,
    branch: str,
    into: str | None,
    resolutions: Mapping[str, Resolution],
    *,
    automatic: bool = False,
    platform: str | None = None,
) -> tuple[SaveResult, Savepoint]:
    """The result, and the side that whoever merges has seen."""
    index = writer.index
    theirs = branch_head(writer.folder, index, branch)
    target = index.require_branch(into or theirs.savepoint.merges_into or MAIN)
    ours = branch_head(writer.folder, index, target)
    our_label, their_label = ours.savepoint.version, theirs.savepoint.version
    if their_label in index.ancestors(our_label):
        raise InvalidInputError(f"There is nothing to merge: {target} already has all of {quote(branch)}.")

    is_newer = index.age_order(their_label) > index.age_order(our_label)
    their_side = Plan(snapshot=theirs.snapshot, lineage=lineage_of(theirs.savepoint))
    if any(finding.code == "merge_conflict" for finding in theirs.savepoint.warnings):
        their_side = Meanwhile(writer, theirs, ours).guarded(their_side)
    merged = merge_sides(writer, ours, theirs, their_side, resolutions, theirs_is_newer=is_newer)
    if merged.conflicts:
        how = conflict_text(branch, target, merged.conflicts)
        raise ConflictError(f"Nothing was merged. {how}", tuple(conflict.name for conflict in merged.conflicts))
    # Only the user's own act may send content that was kept local to the mirror.
    may_travel = not automatic or (ours.savepoint.sync_to_cloud and theirs.savepoint.sync_to_cloud)
    request = SaveRequest(
        title="Merge" if automatic else f"Merge {branch}", sync_to_cloud=may_travel, source_platform=platform
    )
    plan = Plan(snapshot=merged.snapshot, sent=frozenset(merged.contents), warnings=their_side.warnings)
    savepoint = commit(writer, plan, request, [ours, theirs], target, id_from_content=automatic)
    # The chat that settles its conflict has still seen only its own side.
    known = theirs if theirs.savepoint.merges_into else ours
    result = evolve(result_of(savepoint), merged_in=tuple(changes_between(known.snapshot, merged.snapshot)))
    return evolve(result, next_base=their_label) if known is theirs else result, known.savepoint


def merge_sides(
    writer: Writer,
    ours: Head,
    their_line: Head,
    theirs: Plan,
    resolutions: Mapping[str, Resolution],
    *,
    theirs_is_newer: bool,
) -> Merged:
    """Merge `theirs`, which is `their_line` or builds on it. New content is ready for the commit.

    A save and a later merge of its branch both come through here, so they find the same conflicts.
    """
    look_in = [*ours.look_in, *their_line.look_in]
    ancestor = common_ancestor(writer, [ours.savepoint.version], [their_line.savepoint.version], look_in)
    # With the settled items gone from the other two, each is in the result only if their side has it.
    settled = theirs.lineage.settled_items
    merged = merge_snapshots(
        without_items(ancestor, settled),
        without_items(ours.snapshot, settled),
        theirs.snapshot,
        functools.partial(writer.read, look_in=look_in),
        resolutions=resolutions,
        theirs_is_newer=theirs_is_newer,
        disputed=theirs.lineage.disputed_files,
    )
    if unneeded := [name for name in resolutions if name not in merged.resolved]:
        conflicts = listing([*merged.resolved, *(conflict.name for conflict in merged.conflicts)]) or "none"
        raise InvalidInputError(f"Nothing was merged: {listing(unneeded)} is not in conflict. Conflicts: {conflicts}.")
    for data in merged.contents.values():
        writer.incoming.add(data)
    return merged


def _by_name(resolutions: Sequence[Resolution], max_bytes: int) -> dict[str, Resolution]:
    for resolution in resolutions:
        takes_a_side = resolution.take in ("ours", "theirs") and resolution.content is None
        gives_content = resolution.take is None and isinstance(resolution.content, str | bytes)
        if not (takes_a_side or gives_content):
            raise InvalidInputError("A resolution needs a file's name and one of: take ours, take theirs, content.")
        if len(resolution.content or "") > max_bytes:
            raise InvalidInputError(f"The content for {quote(resolution.name)} is past the limit for a file.")
    return {plain_name(resolution.name): resolution for resolution in resolutions}
