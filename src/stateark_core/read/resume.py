"""Resume: all that the next chat needs, within a budget."""

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.index import VersionIndex
from stateark_core.disk.journal import Journal
from stateark_core.errors import InvalidInputError
from stateark_core.model.journal import JournalEntry, as_unconfirmed
from stateark_core.model.limits import MIN_REPLY_BYTES
from stateark_core.model.results import Resume
from stateark_core.model.savepoint import Finding, Savepoint
from stateark_core.model.state import item_key
from stateark_core.model.text import clip, listing, one_line, quote
from stateark_core.model.versions import LATEST, MAIN, numbers
from stateark_core.read.head import branch_head, project_notices
from stateark_core.read.inbox import waiting_in_inbox
from stateark_core.read.lookup import open_version
from stateark_core.render.pages import require_page
from stateark_core.render.savepoint import heading, resume_pages, resume_sections, saved_line


def resume(
    context: Context,
    folder: ProjectFolder,
    *,
    version: str = LATEST,
    branch: str | None = None,
    max_bytes: int,
    page: int = 1,
    asked_as: str | None = None,
    why_behind: str | None = None,
) -> Resume:
    if max_bytes < MIN_REPLY_BYTES:
        raise InvalidInputError(f"max_bytes must be {MIN_REPLY_BYTES} or more.")
    index, notes = Journal(folder).pending()
    context.heal_index(folder, index)
    head = branch_head(folder, index, index.require_branch(branch)) if branch else open_version(folder, index, version)
    savepoint = head.savepoint
    is_head = not set(index.heads.values()).isdisjoint(head.stands_for)
    notes = [*_notes_that_went_to_main(folder, index, savepoint), *notes] if is_head else []
    warnings = (*head.notices, *project_notices(folder, index, savepoint.version), *savepoint.open_warnings)
    header = heading(savepoint, index.name) + _orientation(index, savepoint, is_head, asked_as)
    if why_behind:
        warnings = (Finding("mirror_behind", f"Another machine may have saved since: {why_behind}"), *warnings)
    sections = resume_sections(savepoint, warnings, notes, waiting_in_inbox(context, savepoint), taken_in=not is_head)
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


def _orientation(index: VersionIndex, savepoint: Savepoint, is_head: bool, asked_as: str | None) -> str:
    standing = f"Next savepoint: base_version={savepoint.version}" if is_head else f"The latest is {index.latest}."
    lines = [f"{standing}\n{saved_line(savepoint)}"]
    if savepoint.branch != MAIN or not is_head:
        lines.append(f"Read its files with version={savepoint.version}.")
    if asked_as:
        lines.append(f"{quote(asked_as, 60)} was taken to mean this project; save under its exact name.")
    if index.description:
        lines.append(clip(one_line(index.description), 300))
    if others := [name for name in index.unmerged_branches if name != savepoint.branch]:
        lines.append(f"Unmerged branches: {listing((f'{one_line(name)} ({index.heads[name]})' for name in others), 5)}")
    return "\n".join(lines) + "\n"
