"""A save whose base is no longer the head: another chat has saved since.

Nothing leaves the branch unseen. The save is applied to its base, which is all that the chat is known to have
seen, and a three-way merge brings that own side onto the branch. The chat goes on from its own side. Of the
other chats' work it can remove only what it names exactly, and where that is in doubt there is a conflict.
"""

from collections.abc import Iterator

from attrs import evolve

from stateark_core.model.results import SaveResult
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import GUARDED_LISTS, item_key, list_items
from stateark_core.model.text import quote
from stateark_core.model.versions import MAIN
from stateark_core.read.head import Head
from stateark_core.render.saved import changes_between, conflict_text
from stateark_core.write.commit import commit
from stateark_core.write.meanwhile import Meanwhile, disputing
from stateark_core.write.merge import merge_sides
from stateark_core.write.plan import Plan
from stateark_core.write.request import SaveRequest
from stateark_core.write.result import result_of
from stateark_core.write.writer import Writer

# These concern the call rather than the content, so the merged version repeats them.
_ABOUT_THE_CALL = ("input_problem", "state_items_dropped", "file_gone")


def save_beside(
    writer: Writer, own: Plan, request: SaveRequest, meanwhile: Meanwhile, branch: str
) -> tuple[SaveResult, Savepoint]:
    """Land `own`, a plan on the chat's base, on the branch. Also gives what the chat knew before."""
    base, head = meanwhile.base, meanwhile.head
    line, look_in = writer.index.side_line([base.savepoint.version], branch), [*head.look_in, *base.look_in]
    # Edits and deletions that found nothing on the own side may mean the other chats' files.
    rest = SaveRequest(
        files=[file for misfit in own.misfits for file in misfit.files],
        delete=[name for misfit in own.misfits for name in misfit.delete],
    )
    deletion = writer.plan(head.snapshot, SaveRequest(delete=rest.delete), look_in, keep_notes=True, notes=())
    deleted = head.snapshot.files.keys() - deletion.snapshot.files.keys()
    own = disputing(meanwhile.guarded(own), [name for name in deleted if not meanwhile.was_told_of(name)])
    merged = merge_sides(writer, head, base, own, {}, theirs_is_newer=True)
    if merged.conflicts:
        # The merge that settles them must make the deletions too.
        own = disputing(own, list(deleted))
        conflicts = merge_sides(writer, head, base, own, {}, theirs_is_newer=True).conflicts
        message = f"Another chat changed the same files, so this is saved whole on {line} and {branch} is untouched. "
        message += conflict_text(line, branch, conflicts) + " Send the failed edits again after it." * bool(rest.files)
        misfits = [*deletion.misfits, *(misfit for misfit in own.misfits if not misfit.delete)]
        own = evolve(own, warnings=[Finding("merge_conflict", message), *own.warnings], misfits=misfits)
        side = commit(writer, own, request, [base], line, merges_into=branch)
        return evolve(result_of(side), conflicts=conflicts), base.savepoint
    final = writer.plan(merged.snapshot, rest, look_in, keep_notes=branch != MAIN, notes=own.unreflected)
    unmatched = [misfit for misfit in own.misfits if misfit.retire]
    is_same = final.snapshot.same_content(own.snapshot) and merged.snapshot.unconfirmed == own.snapshot.unconfirmed
    if is_same and meanwhile.is_one_step:
        # As when a host repeats a call: the other side brings nothing, so one version will do.
        plan = evolve(own, snapshot=final.snapshot, unreflected=final.unreflected, taken=[*own.taken, *final.taken])
        is_ancestor = base.savepoint.version in writer.index.ancestors(head.savepoint.version)
        parents = [head] if is_ancestor else [head, base]
        savepoint = commit(writer, evolve(plan, misfits=[*unmatched, *final.misfits]), request, parents, branch)
        return result_of(savepoint), base.savepoint
    # The merge judges the remaining notes, and is the version that counts as major.
    own = evolve(own, unreflected=(), misfits=unmatched)
    side = commit(writer, own, evolve(request, major=False), [base], line, merges_into=branch)
    repeated = [finding for finding in side.warnings if finding.code in _ABOUT_THE_CALL]
    final = evolve(final, warnings=[*repeated, *final.warnings], sent=final.sent | set(merged.contents))
    told = meanwhile.told
    news = (*_replaced_by_both(meanwhile, own), *changes_between(told.snapshot, head.snapshot))
    # A review vouches only for what the chat had seen, so the merge is none.
    result = result_of(commit(writer, final, evolve(request, reviewed=False), [head, Head(side)], branch))
    known = evolve(base.savepoint, unconfirmed=(*base.savepoint.unconfirmed, *told.savepoint.unconfirmed))
    return evolve(result, next_base=side.version, merged_in=news), known


def _replaced_by_both(meanwhile: Meanwhile, own: Plan) -> Iterator[str]:
    """Lists merge without conflict, but two replacements for one item may contradict each other."""
    sides = (meanwhile.base.snapshot, own.snapshot, meanwhile.told.snapshot, meanwhile.head.snapshot)
    for field in GUARDED_LISTS:
        was, mine, told, theirs = ({item_key(item): item for item in list_items(s.state, field)} for s in sides)
        if mine.keys() - was.keys() - theirs.keys() and theirs.keys() - told.keys() - mine.keys():
            for key in was:
                if key in told and key not in mine and key not in theirs:
                    yield f"both chats replaced {quote(was[key].text)}: check that the two replacements agree"
