"""A review: the whole state, arranged so that a reader can judge what still holds."""

from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.journal import Journal
from stateark_core.errors import InvalidInputError
from stateark_core.folders.working_copy import WorkingCopy
from stateark_core.model.journal import as_unconfirmed, is_routine
from stateark_core.model.limits import MIN_REPLY_BYTES
from stateark_core.model.results import DatedItem, Review
from stateark_core.model.state import TEXT_FIELDS, Unconfirmed
from stateark_core.model.text import day_of
from stateark_core.model.versions import MAIN, numbers
from stateark_core.read.drift import drift_of, gone_files, marker_of_gone_files
from stateark_core.read.head import branch_head
from stateark_core.read.origins import Dates, statements
from stateark_core.read.related import Cosines, related_groups
from stateark_core.render.pages import require_page
from stateark_core.render.review import review_pages


def review(
    folder: ProjectFolder, branch: str | None, max_bytes: int, page: int, cosines: Cosines, copy: WorkingCopy | None
) -> Review:
    if max_bytes < MIN_REPLY_BYTES:
        raise InvalidInputError(f"max_bytes must be {MIN_REPLY_BYTES} or more.")
    index, notes = Journal(folder).pending()
    savepoint = branch_head(folder, index, index.require_branch(branch or MAIN)).savepoint
    dated = sorted(
        map(Dates(folder, index, savepoint).of, statements(savepoint)),
        key=lambda each: (each.date, numbers(each.version or "v0.0")),
    )
    dated += (DatedItem(item=as_unconfirmed(note), date=day_of(note.at)) for note in notes)
    dated = [each for each in dated if not (isinstance(each.item, Unconfirmed) and is_routine(each.item))]
    groups = related_groups([each for each in dated if each.item.field not in TEXT_FIELDS], cosines)
    gone = gone_files(drift_of(copy, savepoint) if copy else None, savepoint)
    mark = marker_of_gone_files(gone, savepoint)
    marks = {each: text for each in dated if (text := mark(each.item))}
    pages = review_pages(index.name, savepoint, dated, groups, marks, max_bytes)
    return Review(
        project=index.name,
        version=savepoint.version,
        related=tuple(map(tuple, groups)),
        text=pages[require_page(page, len(pages)) - 1],
        page=page,
        pages=len(pages),
    )
