"""A save whose base is no longer the head: another chat has saved since.

The chat's own side is written as a version on a line of its own, and a second version merges it
into the branch. The chat continues from its own side. So a whole list or file that it sends later
is compared with what it has really seen, and cannot wipe out the other chat's work.
"""

import itertools
from collections.abc import Iterator

from attrs import evolve

from stateark_core.compare.lines import line_distance
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.savepoint import Finding, Snapshot
from stateark_core.model.state import GUARDED_LISTS, all_items, item_key, list_items
from stateark_core.model.text import quote
from stateark_core.model.versions import MAIN
from stateark_core.operations.commit import Draft, Labels, commit
from stateark_core.operations.head import Head, version_head
from stateark_core.operations.merge import merge_sides
from stateark_core.operations.outcome import Outcome
from stateark_core.operations.plan import Changes, Plan, Remarks, make_plan
from stateark_core.operations.writing import Writer
from stateark_core.render.saved import changes_between, conflict_text

# These concern the call rather than the content, so the merged version repeats them.
_ABOUT_THE_CALL = ("input_problem", "state_items_dropped")


def save_beside(
    writer: Writer, changes: Changes, remarks: Remarks, *, base: Head, head: Head, branch: str, labels: Labels
) -> Outcome:
    index = writer.index
    others_items = itertools.chain(all_items(head.savepoint.state), head.savepoint.unconfirmed)
    own = make_plan(
        writer, base.snapshot, changes, likely=base.likely, keep_notes=True, also_known=others_items
    )
    heard = _last_heard(writer, base, head)
    seen = _files_read_from_the_merge(writer, own, base, heard)
    merged = merge_sides(writer, head, base, own.snapshot, {}, theirs_is_newer=True, seen=seen)
    side = Draft(
        plan=own,
        parents=[base],
        labels=labels,
        branch=index.side_line([base.savepoint.version], branch),
        merges_into=branch,
    )

    if merged.conflicts:
        message = (
            f"Another chat changed the same files, so this is saved whole on {side.branch} and {branch} is "
            f"untouched. {conflict_text(index.name, side.branch, branch, merged.conflicts)}"
        )
        plan = own.with_remarks(Remarks([Finding("merge_conflict", message)]), remarks, own.failures)
        return Outcome(
            commit(writer, evolve(side, plan=plan)), base, conflicts=merged.conflicts, renamed=own.renamed
        )

    # The chat may name what it only heard of from the other side: an item to retire, a line to edit.
    likely = [*head.likely, *base.likely]
    final = make_plan(
        writer, merged.snapshot, own.retry, likely=likely, keep_notes=branch != MAIN, notes=own.unreflected
    )
    unmatched = {
        item: why for item, why in final.unmatched_retirements.items() if item in own.unmatched_retirements
    }
    final = evolve(final, unmatched_retirements=unmatched, sent=final.sent | set(merged.contents))
    on_branch = Draft(
        plan=final, parents=[head], labels=labels, branch=branch, merges_into=head.savepoint.merges_into
    )

    if merged.snapshot.same_content(own.snapshot) and merged.snapshot.unconfirmed == own.snapshot.unconfirmed:
        # The other side brings nothing that this chat lacks, so one version will do.
        retired = list(dict.fromkeys([*own.retired, *final.retired]))
        plan = evolve(final, sent=final.sent | own.sent, retired=retired, dropped=own.dropped)
        plan = evolve(plan, notes=own.notes, taken=[*own.taken, *final.taken])
        plan = plan.with_remarks(remarks, Remarks(own.findings, own.unused_input), final.failures)
        is_behind = base.savepoint.version in index.ancestors(head.savepoint.version)
        draft = evolve(on_branch, plan=plan, parents=[head] if is_behind else [head, base])
        return Outcome(commit(writer, draft), base, renamed=own.renamed)

    merged_in = [
        *_replaced_by_both(base.snapshot, own.snapshot, heard.snapshot, head.snapshot),
        *changes_between(heard.snapshot, head.snapshot),
    ]
    own_plan = evolve(own.with_remarks(remarks), unreflected=())
    own_side = commit(writer, evolve(side, plan=own_plan, labels=evolve(labels, major=False)))
    repeated = Remarks([finding for finding in own_side.warnings if finding.code in _ABOUT_THE_CALL])
    plan = final.with_remarks(repeated, final.failures)
    savepoint = commit(writer, evolve(on_branch, plan=plan, parents=[head, Head(own_side)]))
    return Outcome(
        savepoint,
        base,
        own=own_side,
        merged_in=merged_in,
        known_doubts=heard.savepoint.unconfirmed,
        renamed=own.renamed,
    )


def _last_heard(writer: Writer, base: Head, head: Head) -> Head:
    """The branch as it was when this chat was last told about it."""
    index, label = writer.index, base.savepoint.version
    merges = (info.version for info in reversed(index.versions.values()) if label in info.parent_versions[1:])
    heard = next(merges, None) or index.merge_base(label, head.savepoint.version)
    return version_head(writer.folder, index, heard) if heard else base


def _files_read_from_the_merge(writer: Writer, own: Plan, base: Head, heard: Head) -> dict[str, FileEntry]:
    """A chat may read a merged file and send it back changed. Then it is nearer to that than to its own."""
    seen, merged_files, own_files = {}, heard.snapshot.files, base.snapshot.files
    for name in own.sent & merged_files.keys():
        entries = (own.snapshot.files[name], merged_files[name], own_files.get(name))
        if entries[2] is not None and entries[2].sha256 == entries[1].sha256:
            continue
        likely = [*heard.likely, *base.likely]
        sent, merged, old = (
            writer.read_text(entry, likely) if entry and not entry.pending else "" for entry in entries
        )
        if (
            sent is not None
            and merged
            and old is not None
            and line_distance(sent, merged) < line_distance(sent, old)
        ):
            seen[name] = merged_files[name]
    return seen


def _replaced_by_both(base: Snapshot, own: Snapshot, heard: Snapshot, head: Snapshot) -> Iterator[str]:
    """Lists merge without conflict, but two replacements for one item may contradict each other."""
    for field in GUARDED_LISTS:
        was, mine, told, theirs = (
            {item_key(i): i for i in list_items(s.state, field)} for s in (base, own, heard, head)
        )
        if mine.keys() - was.keys() - theirs.keys() and theirs.keys() - told.keys() - mine.keys():
            for key in was:
                if key in told and key not in mine and key not in theirs:
                    yield f"both chats replaced {quote(was[key].text)}: check that the two replacements agree"
