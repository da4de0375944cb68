"""Resume: all that the next chat needs, within a budget."""

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.journal import Journal
from stateark_core.errors import InvalidInputError
from stateark_core.folders.working_copy import WorkingCopy
from stateark_core.model.journal import JournalEntry, as_unconfirmed
from stateark_core.model.limits import MIN_REPLY_BYTES
from stateark_core.model.results import Resume
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import State, item_key
from stateark_core.model.text import clip, listing, one_line, quote
from stateark_core.model.versions import LATEST, MAIN, numbers
from stateark_core.read.drift import drift_of, gone_files, marker_of_gone_files
from stateark_core.read.everywhere import everywhere_section
from stateark_core.read.head import branch_head, project_notices
from stateark_core.read.inbox import new_in_inbox, waiting_in_inbox
from stateark_core.read.lookup import open_version
from stateark_core.read.origins import Dates
from stateark_core.read.unsaved import unsaved_parts
from stateark_core.render.drift import drift_lines
from stateark_core.render.folding import LEADING, MINOR, Section
from stateark_core.render.pages import require_page
from stateark_core.render.savepoint import heading, resume_pages, resume_sections, review_request, saved_line

_NEWER_WINS = "Dates say when each part was saved. Where two disagree, the newer wins."
_TITLES_SHOWN, _LOOKED_BACK = 3, 10
_INBOX_SHOWN = 10


def resume(
    context: Context,
    folder: ProjectFolder,
    *,
    version: str = LATEST,
    branch: str | None = None,
    max_bytes: int,
    page: int = 1,
    choice: str | None = None,
    copy: WorkingCopy | None = None,
    why_behind: str | None = None,
    own_chat: str | None = None,
) -> Resume:
    """`choice` says why this project was taken for the one that was asked for. With `copy`, its drift is told."""
    if max_bytes < MIN_REPLY_BYTES:
        raise InvalidInputError(f"max_bytes must be {MIN_REPLY_BYTES} or more.")
    index, notes = Journal(folder).pending()
    context.heal_index(folder, index)
    head = branch_head(folder, index, index.require_branch(branch)) if branch else open_version(folder, index, version)
    savepoint = head.savepoint
    is_head = not set(index.heads.values()).isdisjoint(head.stands_for)
    notes = [*_notes_that_went_to_main(folder, index, savepoint), *notes] if is_head else []
    dates = Dates(folder, index, savepoint)
    found = (*head.notices, *project_notices(folder, index, savepoint.version), *savepoint.open_warnings)
    warnings = tuple(finding for finding in found if finding.id not in dates.tending.dismissed)
    lines = [heading(savepoint, index.name) + _orientation(index, savepoint, is_head, choice)]
    if why_behind:
        warnings = (Finding("mirror_behind", f"Another machine may have saved since: {why_behind}"), *warnings)
        lines.append(f"This may be behind. {warnings[0].message}")
    if is_head and dates.due_for_review:
        lines.append(review_request(dates.due_for_review))
    chat_lines, chat_sections = unsaved_parts(folder, index, max_bytes, own_chat) if is_head else ([], [])
    header = "\n".join([*lines, *chat_lines, _NEWER_WINS, *_earlier_titles(index, savepoint)]) + "\n"
    drift = drift_of(copy, savepoint) if copy and is_head else None
    gone = gone_files(drift, savepoint)
    mark = marker_of_gone_files(gone, savepoint)
    sections = resume_sections(
        savepoint,
        warnings,
        notes,
        waiting_in_inbox(context, savepoint),
        (lambda item: "; ".join(filter(None, [dates.age(item), mark(item)]))) if gone else dates.age,
        gone=gone,
        taken_in=not is_head,
    )
    if is_head:
        sections.insert(3, everywhere_section(context, folder))
        sections += chat_sections
        inbox = new_in_inbox(context, savepoint)
        sections.append(
            Section("New in the inbox (save one by its path)", inbox[-_INBOX_SHOWN:], weight=MINOR, noun="inbox files")
        )
    if drift:
        sections.insert(2, Section("Changed on disk", drift_lines(drift), weight=LEADING, ranked=True, noun="changes"))
    # Other arguments would cut other pages.
    same_again = "" if max_bytes == context.settings.reply_max_bytes else f", max_bytes={max_bytes}"
    same_again += " of the same branch" if branch else "" if version == LATEST else " of the same version"
    pages, whole_bytes = resume_pages(header, sections, max_bytes, same_again)
    return Resume(
        project=index.name,
        savepoint=savepoint,
        warnings=warnings,
        journal=tuple(notes),
        unmerged_branches=index.unmerged_branches,
        text=pages[require_page(page, len(pages)) - 1],
        page=page,
        pages=len(pages),
        whole_bytes=whole_bytes,
        drift=drift,
        review_due=is_head and bool(dates.due_for_review),
    )


def _notes_that_went_to_main(folder: ProjectFolder, index: VersionIndex, savepoint: Savepoint) -> list[JournalEntry]:
    """A note names no branch, so one that a save on main took in unreflected may have been meant for this one."""
    main = folder.meta(index.latest) if savepoint.branch != MAIN else None
    if main is None or not main.unconfirmed:
        return []
    doubts = set(map(item_key, main.unconfirmed))
    later = (label for label in index.versions if numbers(label) > numbers(savepoint.version))
    taken = (note for label in later for note in folder.reader.journal(folder.version_path(label)))
    return [note for note in taken if item_key(as_unconfirmed(note)) in doubts]


def _orientation(index: VersionIndex, savepoint: Savepoint, is_head: bool, choice: str | None) -> str:
    standing = f"Next savepoint: base_version={savepoint.version}" if is_head else f"The latest is {index.latest}."
    lines = [f"{standing}\n{saved_line(savepoint)}"]
    if savepoint.branch != MAIN or not is_head:
        lines.append(f"Read its files with version={savepoint.version}.")
    if choice:
        lines.append(f"{choice}; save under its exact name.")
    if not (savepoint.files or savepoint.unconfirmed) and savepoint.state == State():
        lines.append("No state or file has been saved yet.")
    if index.description:
        lines.append(clip(one_line(index.description), 300))
    if others := [name for name in index.unmerged_branches if name != savepoint.branch]:
        lines.append(f"Unmerged branches: {listing((f'{one_line(name)} ({index.heads[name]})' for name in others), 5)}")
    if index.aliases:
        lines.append(f"Also called {listing((quote(alias, 40) for alias in index.aliases), 5)}.")
    if index.options and index.options.applies_everywhere:
        lines.append("Its constraints and decisions apply to every project.")
    return "\n".join(lines)


def _earlier_titles(index: VersionIndex, savepoint: Savepoint) -> list[str]:
    titles, label = [], savepoint.version
    for _ in range(_LOOKED_BACK):
        if not (parents := index.versions[label].parent_versions):
            break
        label = parents[0]
        if title := index.versions[label].title:
            titles.append(f"{label} {quote(title, 60)}")
    return [f"Earlier saves: {'; '.join(titles[:_TITLES_SHOWN])}"] if titles else []
