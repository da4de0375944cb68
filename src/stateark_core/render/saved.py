"""The reply to a save. It is read after every savepoint, so it says only what is new."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from attrs import frozen

from stateark_core.model.results import Conflict, DatedItem, SaveResult
from stateark_core.model.savepoint import Finding, Savepoint, Snapshot
from stateark_core.model.state import TEXT_FIELDS, Item, Unconfirmed, all_items, item_key, item_label
from stateark_core.model.tending import ProjectOptions
from stateark_core.model.text import clip, count, listing, one_line, quote, without_paths
from stateark_core.model.versions import MAIN
from stateark_core.render.folding import LEADING, MINOR, Section, fit_to_budget
from stateark_core.render.look_alikes import look_alikes
from stateark_core.render.savepoint import (
    age_of,
    file_line,
    inbox_hint,
    review_request,
    reworded_line,
    unconfirmed_line,
    warning_line,
)

# Rules that raise the same finding at every save until its cause is gone.
_REPEATING = ("artifacts_mentioned_but_missing", "secret_detected")


@frozen(kw_only=True)
class Afterthoughts:
    """What the reply brings up beside the result: things for the caller to check or to do next."""

    retired_by_part: Sequence[Item]
    steps: Sequence[DatedItem]
    ended: Sequence[Item]
    # Texts and questions that have stood for a while.
    standing: Sequence[DatedItem]
    dismissed_warnings: bool
    unreviewed_items: int
    # Set when the save changed them.
    options: ProjectOptions | None
    in_inbox: Mapping[str, str]


def saved_text(
    result: SaveResult, verb: str, own: Savepoint, known: Savepoint, more: Afterthoughts, budget: int
) -> str:
    """`own` is the caller's side of a merge, or else the savepoint itself."""
    before, known_warnings = Snapshot.of(known), set(known.warnings)
    savepoint = result.savepoint
    branch = "" if savepoint.branch == MAIN else f" on branch {one_line(savepoint.branch)}"
    lines = [
        f"{verb} {clip(one_line(savepoint.project_name), 60)} {savepoint.version}{branch}. "
        f"Next savepoint: base_version={result.next_base}",
        "; ".join([*_tally(own, before), *["warning dismissed"] * more.dismissed_warnings]).capitalize(),
    ]
    if savepoint.branch != MAIN:
        lines.append(f"Read its files with version={savepoint.version}.")
    if result.next_base != savepoint.version:
        lines.append(
            f"{result.next_base} is your side, without the other chat's work. "
            "Resume first if you want to change that work."
        )
    if savepoint.cloud_sync != "disabled":
        reason = (
            f" ({without_paths(savepoint.cloud_sync_error)}). It is safe locally" if savepoint.cloud_sync_error else ""
        )
        lines.append(f"Mirror: {savepoint.cloud_sync}{reason}.")
    if more.options:
        aliases = listing(quote(alias, 40) for alias in more.options.aliases) or "none"
        lines.append(f"Aliases: {aliases}. Applies everywhere: {'yes' if more.options.applies_everywhere else 'no'}.")
    if more.unreviewed_items:
        lines.append(review_request(more.unreviewed_items))
    warnings = [finding for finding in result.warnings if finding.code != "artifact_carried_forward"]
    old = [f for f in warnings if f in known_warnings and (f.lasting or f.code in _REPEATING)]
    if old:
        codes = Counter(finding.code for finding in old)
        lines.append("Still open: " + ", ".join(f"{code} ({number})" for code, number in codes.items()))
    shown_before, doubts_before = set(old), set(known.unconfirmed)
    sections = [
        Section("Warnings", [warning_line(f) for f in warnings if f not in shown_before], weight=LEADING, ranked=True),
        Section(
            "Taken as reworded (if the meaning changed by mistake, or both hold, add the old one again)",
            list(map(reworded_line, dict.fromkeys([*own.reworded, *savepoint.reworded]))),
            weight=LEADING,
            noun="rewordings, which the diff shows",
        ),
        Section("Retired by a part of its text", [f"[{i.id}] {quote(i.text, 300)}" for i in more.retired_by_part]),
        Section("Lines in conflict", list(_clashing_lines(result.conflicts)), noun="conflicts"),
        Section("Came in from the other side", result.merged_in, noun="incoming changes"),
        Section(
            "Now unconfirmed (add or retire each by id)",
            [
                clip(unconfirmed_line(item), 200)
                for item in _unannounced(savepoint, warnings)
                if item not in doubts_before
            ],
            noun="unconfirmed items",
        ),
        Section("Older items near the new ones (retire any that no longer hold)", list(_hints(result)), noun="hints"),
        Section(
            "Which of these next steps are done? Retire those", [_dated_line(each) for each in more.steps], noun="steps"
        ),
        Section(
            "If one of these is no longer so, rewrite the text or retire the question",
            list(map(_dated_line, more.standing)),
            noun="texts and questions",
        ),
        Section(
            "Left out, so taken as done or reworded (add back any that is neither)",
            [clip(one_line(item.text), 200) for item in more.ended],
            noun="steps and questions",
        ),
        Section("Both were kept", list(look_alikes(before, own)), noun="look-alikes"),
        Section("Renamed to be safe everywhere", list(map(file_line, result.renamed)), noun="renamed files"),
        Section("Pending files (content not saved)", list(_pending(savepoint, more.in_inbox)), noun="pending files"),
        Section("Skipped", result.skipped, weight=MINOR, noun="skipped files"),
    ]
    header = "".join(f"{line}\n" for line in lines if line)
    return fit_to_budget(header, sections, budget, lambda _: "Resume shows the savepoint in full.").text


def _hints(result: SaveResult) -> Iterator[str]:
    for item, older in result.related:
        yield "\n".join([f"Near {quote(item.text, 50)}:", *map(_dated_line, older)])


def _dated_line(dated: DatedItem) -> str:
    item = dated.item
    if item.field in TEXT_FIELDS and not isinstance(item, Unconfirmed):
        return f"{item.field}: {clip(one_line(item.text), 200)}"
    kind = f"unconfirmed {item_label(item.field)}" if isinstance(item, Unconfirmed) else item_label(item.field)
    return f"[{item.id}] ({kind}) {clip(one_line(item.text), 200)} ({age_of(dated)})"


def _tally(savepoint: Savepoint, before: Snapshot) -> Iterator[str]:
    stored = [entry for entry in savepoint.files if not entry.pending]
    carried = sum(entry.carried_forward_from is not None for entry in stored)
    names = {entry.name for entry in savepoint.files}
    removed = sum(entry.name not in names and entry.original_name not in names for entry in before.files.values())
    files = [(len(stored) - carried, "stored"), (carried, "carried forward"), (removed, "removed")]
    if any(number for number, _ in files):
        yield "files: " + ", ".join(f"{number:,} {what}" for number, what in files if number)
    if savepoint.retired:
        yield f"{count(len(savepoint.retired), 'item')} retired"
    if savepoint.reviewed:
        yield "reviewed"
    if savepoint.journal:
        yield f"{count(len(savepoint.journal), 'note')} taken in"


def _unannounced(savepoint: Savepoint, warnings: Sequence[Finding]) -> list[Unconfirmed]:
    """The unconfirmed items that no warning quotes already."""
    quoted = {word for finding in warnings for word in re.findall(r"\[(\w{6})\]", finding.message)}
    return [item for item in savepoint.unconfirmed if item.id not in quoted]


def _pending(savepoint: Savepoint, in_inbox: Mapping[str, str]) -> Iterator[str]:
    for entry in savepoint.pending_files:
        yield entry.name + inbox_hint(in_inbox.get(entry.name))


def changes_between(old: Snapshot, new: Snapshot) -> Iterator[str]:
    """A line for each change, to tell a chat what another one did."""
    for field in TEXT_FIELDS:
        if getattr(old.state, field) != getattr(new.state, field):
            yield f"{item_label(field)} changed"
    before, after = ({item_key(item): item for item in all_items(side.state)} for side in (old, new))
    for verb, items, others in (("added", after, before), ("removed", before, after)):
        for key, item in items.items():
            if key not in others:
                yield f"{item_label(item.field)} {verb}: [{item.id}] {clip(one_line(str(item)), 200)}"
    for name, entry in new.files.items():
        if name not in old.files or old.files[name].sha256 != entry.sha256:
            yield f"file {'changed' if name in old.files else 'added'}: {name}"
    yield from (f"file removed: {name}" for name in old.files if name not in new.files)


def conflict_text(branch: str, target: str, conflicts: Sequence[Conflict]) -> str:
    """Names each conflict, and the choice that settles it."""
    reasons = listing((f"{conflict.name} ({conflict.reason})" for conflict in conflicts), 50)
    return (
        f'{reasons}. Merge the branch {branch} with a choice for each: "theirs" takes {branch}, "ours" keeps '
        f"{target}, or give new content. A diff of the two branches shows both."
    )


def _clashing_lines(conflicts: Sequence[Conflict]) -> Iterator[str]:
    for conflict in conflicts:
        if conflict.ours is not None and conflict.theirs is not None:
            ours, theirs = quote(conflict.ours), quote(conflict.theirs)
            yield f"{conflict.name}: the other chat (ours) has {ours}; you (theirs) have {theirs}"
