"""What waits for the owner in a project."""

from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from stateark_core import DatedItem, Drift, FileEntry, Finding, Project, Resume, StateArkError, Unconfirmed, UnsavedChat

# These only point at the unconfirmed items, which are listed themselves.
_ABOUT_UNCONFIRMED = ("journal_not_reflected", "state_items_dropped")


@frozen(kw_only=True)
class Attention:
    warnings: Sequence[Finding] = ()
    unconfirmed: Sequence[Unconfirmed] = ()
    pending_files: Sequence[FileEntry] = ()
    branches: Sequence[str] = ()
    unsaved_chats: Sequence[UnsavedChat] = ()
    drift: Drift | None = None
    review_due: bool = False
    # Set only for the list of projects. A project's own page shows the related items.
    has_related: bool = False

    def __bool__(self) -> bool:
        return self != Attention()


def attention_in(project: Project, resume: Resume, *, is_open: bool = True) -> Attention:
    savepoint = resume.savepoint
    return Attention(
        warnings=tuple(
            each for each in resume.warnings if not (savepoint.unconfirmed and each.code in _ABOUT_UNCONFIRMED)
        ),
        unconfirmed=savepoint.unconfirmed,
        pending_files=savepoint.pending_files,
        branches=resume.unmerged_branches if is_open else (),
        unsaved_chats=project.chats.unsaved() if is_open else (),
        drift=resume.drift,
        review_due=resume.review_due,
    )


class Cards:
    """Finding related items costs far more than the rest of a card, so the answer lasts until the project changes."""

    def __init__(self) -> None:
        self._has_related: dict[Path, tuple[object, bool]] = {}

    def attention_in(self, project: Project) -> Attention:
        try:
            resume = project.resume(pull=False)
            return evolve(attention_in(project, resume), has_related=self._any_related(project, resume))
        except StateArkError as error:
            return Attention(warnings=(Finding("artifact_damaged", str(error)),))

    def _any_related(self, project: Project, resume: Resume) -> bool:
        content = (resume.savepoint.version, resume.savepoint.state, resume.journal)
        known = self._has_related.get(project.path)
        if known is None or known[0] != content:
            known = self._has_related[project.path] = content, bool(likeliest_rivals(project.review().related))
        return known[1]


def unreviewed(groups: Sequence[Sequence[DatedItem]]) -> list[Sequence[DatedItem]]:
    """The groups whose items nobody has seen side by side: they came in apart, and one came after the last review."""
    return [group for group in groups if len({each.saves_unchanged for each in group}) > 1]


def likeliest_rivals(groups: Sequence[Sequence[DatedItem]]) -> list[Sequence[DatedItem]]:
    """Of the unreviewed, those in one list: a decision is far more often outdated by a decision than by a question."""
    by_list = (
        [each for each in group if each.item.field == field]
        for group in groups
        for field in dict.fromkeys(each.item.field for each in group)
    )
    return unreviewed(list(by_list))
