"""A savepoint as text: the Resume page, state.md and the handoff all share these sections."""

from collections.abc import Mapping, Sequence

from attrs import evolve

from stateark_core.model.artifacts import FileEntry
from stateark_core.model.journal import JournalEntry, as_unconfirmed, is_routine
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import Item, Unconfirmed, item_label, list_items
from stateark_core.model.text import byte_length, clip, head_bytes, human_size, one_line, short_time
from stateark_core.model.versions import MAIN
from stateark_core.render.folding import LEADING, MINOR, NORMAL, Section, fit_to_budget
from stateark_core.render.pages import paginate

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
_SIZE_SHOWN_FROM = 100 * 1024
_PAGE_FRAME_BYTES = 180
# The unconfirmed section and the paging hint already say what these do.
_SHOWN_OTHERWISE = ("state_items_dropped", "journal_not_reflected", "state_over_budget")


def item_line(item: Item) -> str:
    return f"[{item.id}] {item}"


def unconfirmed_line(item: Unconfirmed) -> str:
    return f"[{item.id}] ({_ORIGINS[item.origin]} {item_label(item.field)}) {item}"


def note_line(entry: JournalEntry) -> str:
    item = as_unconfirmed(entry)
    return f"[{item.id}] ({one_line(entry.type)}) {item}"


def warning_line(finding: Finding) -> str:
    return f"{finding.code}: {finding.message}"


def file_line(entry: FileEntry) -> str:
    details = [
        human_size(entry.size_bytes) if entry.size_bytes and entry.size_bytes >= _SIZE_SHOWN_FROM else None,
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


def state_sections(savepoint: Savepoint) -> dict[str, Section]:
    sections = {}
    for field, title in FIELD_TITLES.items():
        weight = LEADING if field in ("executive_summary", "resume_instructions", "constraints") else NORMAL
        if isinstance(value := getattr(savepoint.state, field), str):
            sections[field] = Section(title, text=value.strip(), weight=weight)
        else:
            sections[field] = Section(title, list(map(item_line, list_items(savepoint.state, field))), weight=weight)
    sections["unconfirmed"] = Section(
        "Unconfirmed (not current fact: add or retire each by id)",
        [unconfirmed_line(item) for item in savepoint.unconfirmed if not is_routine(item)],
        noun="unconfirmed items",
    )
    return sections


def _file_sections(savepoint: Savepoint, in_inbox: Mapping[str, str]) -> list[Section]:
    pending = [file_line(entry) + inbox_hint(in_inbox.get(entry.name)) for entry in savepoint.pending_files]
    stored = [file_line(entry) for entry in savepoint.files if not entry.pending]
    return [
        Section("Pending files (content not saved)", pending, noun="pending files"),
        Section(f"Files ({len(stored):,})", stored, weight=MINOR, noun="files"),
    ]


def resume_sections(
    savepoint: Savepoint,
    warnings: Sequence[Finding],
    notes: Sequence[JournalEntry],
    in_inbox: Mapping[str, str],
    *,
    taken_in: bool = False,
) -> list[Section]:
    state = state_sections(savepoint)
    leading = [state.pop(field) for field in ("executive_summary", "resume_instructions", "constraints")]
    # A version from the TypeScript StateArk has no fingerprint, and no unconfirmed section to point to.
    hidden = _SHOWN_OTHERWISE if savepoint.fingerprint else ()
    shown = [warning_line(finding) for finding in warnings if finding.code not in hidden]
    if savepoint.unconfirmed and (codes := [f.code for f in warnings if f.code in hidden[:2]]):
        shown.append(f"{', '.join(codes)}: see Unconfirmed.")
    return [
        *leading,
        Section("Warnings", shown, weight=LEADING, ranked=True),
        *state.values(),
        Section("Journal since this savepoint", list(map(note_line, notes)), noun="journal entries"),
        Section("Notes that it took in", list(map(note_line, savepoint.journal if taken_in else ())), noun="notes"),
        *_file_sections(savepoint, in_inbox),
    ]


def resume_pages(header: str, sections: Sequence[Section], budget: int, same_again: str) -> tuple[list[str], int]:
    """The folded first page, the pages with all that it leaves out, and the size of the whole."""
    bodies: list[str] = []

    def paging_hint(rest: Sequence[Section]) -> str:
        newest_first = (evolve(s, title=f"{s.title}, continued", items=s.items[::-1]) for s in rest)
        bodies.extend(paginate("".join(map(str, newest_first)), budget - _PAGE_FRAME_BYTES))
        return f"{len(bodies) + 1} pages; ask for page=2{same_again}."

    folded = fit_to_budget(header, sections, budget, paging_hint)
    pages, title = [folded.text], ""
    for number, body in enumerate(bodies if folded.rest else [], 2):
        # A page that starts inside a section repeats its heading, so unconfirmed never reads as fact.
        opening = "" if body.startswith(("\n## ", "## ")) else f"## {head_bytes(title, 60)}\n"
        onward = f" Next: page={number + 1}{same_again}." if number <= len(bodies) else ""
        pages.append(f"{opening}{body}\n(Page {number} of {len(bodies) + 1}, newest first.{onward})\n")
        title = next((line[3:] for line in reversed(body.split("\n")) if line.startswith("## ")), title)
    return pages, folded.whole_bytes


def state_size(savepoint: Savepoint) -> int:
    """The bytes that the state takes in an unfolded Resume."""
    sections = state_sections(savepoint).values()
    return sum(byte_length(str(section)) for section in sections if section.items or section.text)


def state_page(savepoint: Savepoint, budget: int) -> str:
    """state.md."""
    state = state_sections(savepoint)
    how_to_resume = state.pop("resume_instructions")
    warnings = Section("Warnings", list(map(warning_line, savepoint.open_warnings)), weight=LEADING, ranked=True)
    header = f"{heading(savepoint, savepoint.project_name)}\n{saved_line(savepoint)}\n"
    sections = [warnings, *state.values(), *_file_sections(savepoint, {}), how_to_resume]
    where = "state.json, meta.json and manifest.json have everything."
    return fit_to_budget(header, sections, budget, lambda _: where).text
