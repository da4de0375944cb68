"""A save whose base is no longer the head: another chat has saved since.

The chat's own side is written as a version on a line of its own, and a second version merges it
into the branch. The chat continues from its own side. So a whole list or file that it sends later
is compared with what it has really seen, and cannot wipe out the other chat's work.
"""

import itertools
from collections.abc import Iterator, Sequence

from attrs import evolve

from stateark_core.compare.lines import line_distance
from stateark_core.compare.merge import Merged
from stateark_core.model.artifacts import FileEntry
from stateark_core.model.results import Conflict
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


class ParallelSave:
    def __init__(self, writer: Writer, *, base: Head, head: Head, branch: str, labels: Labels) -> None:
        self._writer = writer
        self._base = base
        self._head = head
        self._branch = branch
        self._labels = labels
        self._heard = _last_heard(writer, base, head)

    def save(self, changes: Changes, remarks: Remarks) -> Outcome:
        writer, base, head = self._writer, self._base, self._head
        others_items = itertools.chain(all_items(head.savepoint.state), head.savepoint.unconfirmed)
        own = make_plan(writer, base.snapshot, changes, likely=base.likely, keep_notes=True, also_known=others_items)
        own = own.with_remarks(remarks)
        seen = _files_read_from_the_merge(writer, own, base, self._heard)
        merged = merge_sides(writer, head, base, own.snapshot, {}, theirs_is_newer=True, seen=seen)
        if merged.conflicts:
            return self._own_side_only(own, merged.conflicts)
        final = self._second_try(own, merged)
        brings_nothing = (
            merged.snapshot.same_content(own.snapshot) and merged.snapshot.unconfirmed == own.snapshot.unconfirmed
        )
        return self._one_version(own, final) if brings_nothing else self._own_side_and_merge(own, final)

    def _second_try(self, own: Plan, merged: Merged) -> Plan:
        """The chat may name what it only heard of from the other side: an item to retire, a line to edit."""
        likely, keep_notes = [*self._head.likely, *self._base.likely], self._branch != MAIN
        final = make_plan(
            self._writer, merged.snapshot, own.retry, likely=likely, keep_notes=keep_notes, notes=own.unreflected
        )
        unmatched = {
            item: why for item, why in final.unmatched_retirements.items() if item in own.unmatched_retirements
        }
        final = evolve(final, unmatched_retirements=unmatched, sent=final.sent | set(merged.contents))
        return final.with_remarks(final.failures)

    def _own_side_only(self, own: Plan, conflicts: Sequence[Conflict]) -> Outcome:
        side = self._on_own_line(own)
        message = (
            f"Another chat changed the same files, so this is saved whole on {side.branch} and {self._branch} is "
            f"untouched. {conflict_text(self._writer.index.name, side.branch, self._branch, conflicts)}"
        )
        plan = own.with_remarks(Remarks([Finding("merge_conflict", message)]), own.failures)
        return Outcome(
            commit(self._writer, evolve(side, plan=plan)), self._base, conflicts=conflicts, renamed=own.renamed
        )

    def _one_version(self, own: Plan, final: Plan) -> Outcome:
        plan = evolve(
            final.with_remarks(Remarks(own.findings, own.unused_input)),
            sent=final.sent | own.sent,
            retired=list(dict.fromkeys([*own.retired, *final.retired])),
            dropped=own.dropped,
            notes=own.notes,
            taken=[*own.taken, *final.taken],
        )
        is_behind = self._base.savepoint.version in self._writer.index.ancestors(self._head.savepoint.version)
        draft = self._on_branch(plan, [self._head] if is_behind else [self._head, self._base])
        return Outcome(commit(self._writer, draft), self._base, renamed=own.renamed)

    def _own_side_and_merge(self, own: Plan, final: Plan) -> Outcome:
        # The merge judges the remaining notes, and is the version that counts as major.
        side = evolve(self._on_own_line(evolve(own, unreflected=())), labels=evolve(self._labels, major=False))
        own_side = commit(self._writer, side)
        repeated = Remarks([finding for finding in own_side.warnings if finding.code in _ABOUT_THE_CALL])
        savepoint = commit(self._writer, self._on_branch(final.with_remarks(repeated), [self._head, Head(own_side)]))
        heard, head = self._heard.snapshot, self._head.snapshot
        merged_in = [*_replaced_by_both(self._base.snapshot, own.snapshot, heard, head), *changes_between(heard, head)]
        return Outcome(
            savepoint,
            self._base,
            own=own_side,
            merged_in=merged_in,
            known_doubts=heard.unconfirmed,
            renamed=own.renamed,
        )

    def _on_own_line(self, plan: Plan) -> Draft:
        line = self._writer.index.side_line([self._base.savepoint.version], self._branch)
        return Draft(plan=plan, parents=[self._base], labels=self._labels, branch=line, merges_into=self._branch)

    def _on_branch(self, plan: Plan, parents: Sequence[Head]) -> Draft:
        onward = self._head.savepoint.merges_into
        return Draft(plan=plan, parents=parents, labels=self._labels, branch=self._branch, merges_into=onward)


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
        return writer.read_text(entry, [*heard.likely, *base.likely]) or ""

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
