"""A save whose base is no longer the head: another chat has saved since.

The chat's own side is written as a version on a line of its own, and a second version merges it
into the branch. The chat continues from its own side. So a whole list or file that it sends later
is compared with what it has really seen, and cannot wipe out the other chat's work.
"""

from collections.abc import Iterator

from attrs import evolve

from stateark_core.compare.lines import line_distance
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.results import SaveResult
from stateark_core.model.savepoint import Finding, Savepoint, Snapshot
from stateark_core.model.state import GUARDED_LISTS, Item, item_key, list_items, state_of
from stateark_core.model.text import quote
from stateark_core.model.versions import MAIN
from stateark_core.read.head import Head, version_head
from stateark_core.render.saved import changes_between, conflict_text
from stateark_core.write.commit import commit
from stateark_core.write.merge import merge_sides
from stateark_core.write.plan import Plan
from stateark_core.write.request import SaveRequest
from stateark_core.write.result import result_of
from stateark_core.write.writer import Writer

# These concern the call rather than the content, so the merged version repeats them.
_ABOUT_THE_CALL = ("input_problem", "state_items_dropped")


def save_beside(
    writer: Writer, own: Plan, request: SaveRequest, base: Head, head: Head, branch: str
) -> tuple[SaveResult, Savepoint]:
    """Land `own`, a plan on `base`, on the branch that has moved on to `head`. Also gives what the chat knew."""
    heard, line = _last_heard(writer, base, head), writer.index.side_line([base.savepoint.version], branch)
    seen = _files_read_from_the_merge(writer, own, base, heard)
    merged = merge_sides(writer, head, base, own.snapshot, {}, theirs_is_newer=True, seen=seen)
    if merged.conflicts:
        message = f"Another chat changed the same files, so this is saved whole on {line} and {branch} is untouched. "
        conflict = Finding("merge_conflict", message + conflict_text(line, branch, merged.conflicts))
        side = commit(
            writer, evolve(own, warnings=[conflict, *own.warnings]), request, [base], line, merges_into=branch
        )
        return evolve(result_of(side), conflicts=merged.conflicts), base.savepoint
    final = _on_the_merge(writer, own, merged.snapshot, [*head.look_in, *base.look_in], keep_notes=branch != MAIN)
    final = evolve(final, sent=final.sent | set(merged.contents))
    if merged.snapshot.same_content(own.snapshot) and merged.snapshot.unconfirmed == own.snapshot.unconfirmed:
        # The other side brings nothing that the chat lacks, so one version will do.
        is_ancestor = base.savepoint.version in writer.index.ancestors(head.savepoint.version)
        plan = evolve(own, snapshot=final.snapshot, misfits=final.misfits, taken=final.taken)
        plan = evolve(plan, retired=list(dict.fromkeys([*own.retired, *final.retired])), unreflected=final.unreflected)
        return result_of(commit(writer, plan, request, [head] if is_ancestor else [head, base], branch)), base.savepoint
    # The merge judges the remaining notes, and is the version that counts as major.
    own_plan = evolve(own, unreflected=(), misfits=())
    side = commit(writer, own_plan, evolve(request, major=False), [base], line, merges_into=branch)
    repeated = [finding for finding in side.warnings if finding.code in _ABOUT_THE_CALL]
    final = evolve(final, warnings=[*repeated, *final.warnings], taken=[n for n in final.taken if n not in own.taken])
    savepoint = commit(writer, final, request, [head, Head(side)], branch)
    news = [
        *_replaced_by_both(base.snapshot, own.snapshot, heard.snapshot, head.snapshot),
        *changes_between(heard.snapshot, head.snapshot),
    ]
    known = evolve(base.savepoint, unconfirmed=(*base.savepoint.unconfirmed, *heard.savepoint.unconfirmed))
    return evolve(result_of(savepoint), next_base=side.version, merged_in=tuple(news)), known


def _on_the_merge(writer: Writer, own: Plan, merged: Snapshot, look_in: list[str], *, keep_notes: bool) -> Plan:
    """The chat may name what it only heard of from the other side: an item to retire, a line to edit."""
    unmatched = {item: reason for misfit in own.misfits for item, reason in misfit.retire.items()}
    rest = SaveRequest(
        add=state_of(own.added),
        # By id where it matched, so that the same text in another chat's other list is spared.
        retire={Item(each.field, each.item).id: each.reason for each in own.retired} | unmatched,
        files=[file for misfit in own.misfits for file in misfit.files],
        delete=[name for misfit in own.misfits for name in misfit.delete],
    )
    plan = writer.plan(merged, rest, look_in, keep_notes=keep_notes, notes=own.unreflected)
    misfits = [misfit for misfit in plan.misfits if misfit.retire.keys() <= unmatched.keys()]
    return evolve(plan, misfits=misfits, taken=[*own.taken, *plan.taken])


def _last_heard(writer: Writer, base: Head, head: Head) -> Head:
    """The branch as it was when this chat was last told about it."""
    index, label = writer.index, base.savepoint.version
    merges = (info.version for info in reversed(index.versions.values()) if label in info.parent_versions[1:])
    heard = next(merges, None) or index.merge_base(label, head.savepoint.version)
    return version_head(writer.folder, index, heard) if heard else base


def _files_read_from_the_merge(writer: Writer, own: Plan, base: Head, heard: Head) -> dict[str, FileEntry]:
    """A chat may read a merged file and send it back changed. Then it is nearer to that than to its own."""

    def text(entry: FileEntry | None) -> str:
        if entry is None or entry.pending:
            return ""
        return writer.read_text(entry, [*heard.look_in, *base.look_in]) or ""

    seen, merged_files, own_files = {}, heard.snapshot.files, base.snapshot.files
    for name in own.sent & merged_files.keys():
        merged, before = merged_files[name], own_files.get(name)
        if before is None or before.sha256 != merged.sha256:
            sent, merged_text = text(own.snapshot.files[name]), text(merged)
            if sent and merged_text and line_distance(sent, merged_text) < line_distance(sent, text(before)):
                seen[name] = merged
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
