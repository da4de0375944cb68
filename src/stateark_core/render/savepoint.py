"""A savepoint as text: the Resume page, state.md and the handoff all share these sections."""

from collections.abc import Callable, Mapping, Sequence

from attrs import evolve

from stateark_core.model.artifacts import FileEntry
from stateark_core.model.journal import JournalEntry, as_unconfirmed, is_routine
from stateark_core.model.limits import MAX_STATE_BYTES
from stateark_core.model.results import DatedItem
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import TEXT_FIELDS, AnyItem, Item, Reworded, Unconfirmed, item_label, list_items
from stateark_core.model.text import byte_length, clip, day_of, head_bytes, human_size, one_line, short_time
from stateark_core.model.versions import MAIN
from stateark_core.render.drift import fate
from stateark_core.render.folding import LEADING, MINOR, NORMAL, Section, fit_to_budget
from stateark_core.render.pages import MAX_LINES, paginate

FIELD_TITLES = {
    "executive_summary": "Summary",
    "resume_instructions": "How to resume",
    "constraints": "Constraints",
    "current_state": "Current state",
    "decisions": "Decisions",
    "requirements": "Requirements",
    "assumptions": "Assumptions",
    "validated_findings": "Findings",
    "rejected_approaches": "Rejected approaches",
    "open_questions": "Open questions",
    "next_steps": "Next steps",
}
_ORIGINS = {"dropped": "dropped", "journal": "noted", "other_chat": "another chat's", "damaged": "recovered"}
_UNCONFIRMED = "Unconfirmed (not current fact: add or retire each by id)"
_MANY_SAVES = 5
GO_STALE = ("next_steps", "open_questions", *TEXT_FIELDS)
_SIZE_SHOWN_FROM = 100 * 1024
_PAGE_FRAME_BYTES = 180
# Warnings that Resume leaves out, because its unconfirmed section or its paging hint says the same.
_SHOWN_OTHERWISE = ("state_items_dropped", "journal_not_reflected", "state_over_budget")


def item_line(item: Item) -> str:
    return f"[{item.id}] {item}"


def unconfirmed_line(item: Unconfirmed) -> str:
    return f"[{item.id}] ({_ORIGINS[item.origin]} {item_label(item.field)}) {item}"


def note_line(entry: JournalEntry) -> str:
    item = as_unconfirmed(entry)
    return f"[{item.id}] ({one_line(entry.type)}) {item}"


def warning_line(finding: Finding) -> str:
    return f"[{finding.id}] {finding.code}: {finding.message}"


def file_line(entry: FileEntry) -> str:
    details = [
        human_size(entry.size_bytes) if entry.size_bytes and entry.size_bytes >= _SIZE_SHOWN_FROM else None,
        entry.encoding and one_line(entry.encoding),
        f"sent as {one_line(entry.original_name)}" if entry.original_name else None,
        clip(one_line(entry.note), 200) if entry.note else None,
    ]
    return f"{entry.name} ({'; '.join(filter(None, details))})" if any(details) else entry.name


def inbox_hint(place: str | None) -> str:
    return f' — now in the inbox: attach it by its path, "inbox/{place}"' if place else ""


def heading(savepoint: Savepoint, project: str) -> str:
    branch = "" if savepoint.branch == MAIN else f" (branch {one_line(savepoint.branch)})"
    title = f": {one_line(savepoint.title)}" if savepoint.title else ""
    return f"# {one_line(project)} {savepoint.version}{branch}{title}\n"


def saved_line(savepoint: Savepoint) -> str:
    platform = f" from {clip(one_line(savepoint.source_platform), 40)}" if savepoint.source_platform else ""
    return f"Saved {short_time(savepoint.created_at)}{platform}."


def reworded_line(pair: Reworded) -> str:
    """Both whole, because a change of meaning may lie in the last word."""
    moved = "" if pair.old_field in ("", pair.field) else f" ({item_label(pair.old_field)} → {item_label(pair.field)})"
    return f'"{one_line(pair.old)}" → "{one_line(pair.new)}"{moved}'


def review_request(new_items: int) -> str:
    return f"{new_items:,} items have come in unreviewed, and may outdate others. Review the project as your next step."


def age_of(dated: DatedItem) -> str:
    """Its date and version. Steps, questions and texts go stale by standing still, so for those it says that too."""
    return age_text(dated.date, dated.version, dated.saves_unchanged if dated.item.field in GO_STALE else 0)


def age_text(date: str, version: str | None, stale_for: int) -> str:
    stamp = f"{date} {version or ''}".strip()
    return f"{stamp}, unchanged for {stale_for:,} saves" if stale_for >= _MANY_SAVES else stamp


def state_sections(savepoint: Savepoint, age: Callable[[Item], str] | None = None) -> dict[str, Section]:
    sections = {}
    for field, title in FIELD_TITLES.items():
        weight = LEADING if field in ("executive_summary", "resume_instructions", "constraints") else NORMAL
        if isinstance(value := getattr(savepoint.state, field), str):
            aside = age(Item(field, value)) if age and value.strip() else ""
            sections[field] = Section(title, text=value.strip(), weight=weight, aside=aside)
        elif value:
            sections[field] = _dated(title, list_items(savepoint.state, field), item_line, age, weight=weight)
    if doubts := [item for item in savepoint.unconfirmed if not is_routine(item)]:
        sections["unconfirmed"] = _dated(_UNCONFIRMED, doubts, unconfirmed_line, age, noun="unconfirmed items")
    return sections


def _dated(
    title: str,
    items: Sequence[AnyItem],
    line_of: Callable[[AnyItem], str],
    age: Callable[[Item], str] | None,
    weight: int = NORMAL,
    noun: str = "",
) -> Section:
    """A date that all items share stands once, under the heading."""
    lines, ages = list(map(line_of, items)), list(map(age, items)) if age else []
    is_shared = len(ages) > 1 and len(set(ages)) == 1
    if ages and not is_shared:
        lines = [f"{line} ({each})" for line, each in zip(lines, ages, strict=True)]
    return Section(title, lines, weight=weight, noun=noun, aside=ages[0] if is_shared else "")


def _file_sections(savepoint: Savepoint, in_inbox: Mapping[str, str], gone: Mapping[str, str | None]) -> list[Section]:
    pending = [file_line(entry) + inbox_hint(in_inbox.get(entry.name)) for entry in savepoint.pending_files]
    stored = [
        f"{file_line(entry)} {fate(gone[entry.name])}" if entry.name in gone else file_line(entry)
        for entry in savepoint.files
        if not entry.pending
    ]
    return [
        Section("Pending files (content not saved)", pending, noun="pending files"),
        Section(f"Files ({len(stored):,})", stored, weight=MINOR, noun="files"),
    ]


def resume_sections(
    savepoint: Savepoint,
    warnings: Sequence[Finding],
    notes: Sequence[JournalEntry],
    in_inbox: Mapping[str, str],
    age: Callable[[Item], str],
    *,
    gone: Mapping[str, str | None] | None = None,
    taken_in: bool = False,
) -> list[Section]:
    state = state_sections(savepoint, age)
    leading = [state.pop(field, Section("")) for field in ("executive_summary", "resume_instructions", "constraints")]
    # A version from the TypeScript StateArk has no fingerprint, and no unconfirmed section to point to.
    hidden = _SHOWN_OTHERWISE if savepoint.fingerprint else ()
    shown = [warning_line(finding) for finding in warnings if finding.code not in (*hidden, "mirror_behind")]
    shown += [
        f"[{f.id}] {f.code}: see Unconfirmed." for f in warnings if f.code in hidden[:2] and savepoint.unconfirmed
    ]
    return [
        *leading,
        Section("Warnings", shown, weight=LEADING, ranked=True),
        *state.values(),
        Section(
            "Journal since this savepoint",
            [f"{note_line(note)} ({day_of(note.at)})" for note in notes],
            noun="journal entries",
        ),
        Section("Notes that it took in", list(map(note_line, savepoint.journal if taken_in else ())), noun="notes"),
        *_file_sections(savepoint, in_inbox, gone or {}),
    ]


def resume_pages(header: str, sections: Sequence[Section], budget: int, same_again: str) -> tuple[list[str], int]:
    """The folded first page, the pages with all that it leaves out, and the size of the whole."""
    bodies: list[str] = []

    def paging_hint(rest: Sequence[Section]) -> str:
        newest_first = (evolve(s, title=f"{s.title}, continued", items=s.items[::-1]) for s in rest)
        bodies[:] = paginate("".join(map(str, newest_first)), budget - _PAGE_FRAME_BYTES, limit_lines=True)
        return f"{len(bodies) + 1} pages; ask for page=2{same_again}."

    # Whoever asks for more than any state holds wants all of it.
    capped = _UNCONFIRMED if budget < MAX_STATE_BYTES else None
    folded = fit_to_budget(header, sections, budget, paging_hint, capped)
    while budget < MAX_STATE_BYTES and folded.text.count("\n") > MAX_LINES:
        folded = fit_to_budget(header, sections, byte_length(folded.text) * 3 // 4, paging_hint, capped)
    pages, title = [folded.text], ""
    for number, body in enumerate(bodies if folded.rest else [], 2):
        # A page that starts inside a section repeats its heading, so unconfirmed never reads as fact.
        opening = "" if body.startswith(("\n## ", "## ")) else f"## {head_bytes(title, 60)}\n"
        onward = f" Next: page={number + 1}{same_again}." if number <= len(bodies) else ""
        pages.append(f"{opening}{body}\n(Page {number} of {len(bodies) + 1}, newest first.{onward})\n")
        title = next((line[3:] for line in reversed(body.split("\n")) if line.startswith("## ")), title)
    return pages, folded.whole_bytes


def state_size(savepoint: Savepoint) -> int:
    """The bytes that the state takes in an unfolded Resume, without its dates."""
    sections = state_sections(savepoint).values()
    return sum(byte_length(str(section)) for section in sections if section.items or section.text)


def state_page(savepoint: Savepoint, budget: int) -> str:
    """The text of a version's `state.md`."""
    state = state_sections(savepoint)
    how_to_resume = state.pop("resume_instructions")
    warnings = Section("Warnings", list(map(warning_line, savepoint.open_warnings)), weight=LEADING, ranked=True)
    header = f"{heading(savepoint, savepoint.project_name)}\n{saved_line(savepoint)}\n"
    sections = [warnings, *state.values(), *_file_sections(savepoint, {}, {}), how_to_resume]
    where = "state.json, meta.json and manifest.json have everything."
    return fit_to_budget(header, sections, budget, lambda _: where).text
