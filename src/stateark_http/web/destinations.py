"""Where an uploaded file goes, and when to ask first."""

import mimetypes
import unicodedata
from collections.abc import Sequence

from attrs import frozen

from stateark_core import DamagedError, FileEntry, InvalidInputError, Project
from stateark_http.language import gettext as _
from stateark_http.logs import suppress_and_log
from stateark_http.web.downloads import ending
from stateark_http.web.form import SentFile
from stateark_http.web.versions import Versions

_NEAREST_VERSIONS = 25


@frozen
class Question:
    """Each choice is a name to store the file under, and what to call that."""

    text: str
    choices: Sequence[tuple[str, str]]


def full_name(sent_as: str, files: Sequence[FileEntry]) -> str:
    """A browser sends no folder, so `plot.png` stands for the pending `figures/plot.png`."""
    fitting = [entry.name for entry in _called(sent_as, files) if entry.pending]
    if len(fitting) > 1 and sent_as not in fitting:
        message = _('%(name)s could be %(names)s. Say which under "Store as".')
        raise InvalidInputError(message % {"name": sent_as, "names": " / ".join(fitting)})
    return fitting[0] if len(fitting) == 1 else sent_as


def question_about(
    file: SentFile, name: str, files: Sequence[FileEntry], *, was_named: bool, other_project: str | None
) -> Question | None:
    """`name` is where the file would go. `other_project` is the one that it goes to, if the page was for another."""
    values = {"file": file.name, "name": name, "project": other_project}
    choices = [(each, _("Store it as %(name)s") % {"name": each}) for each in dict.fromkeys([name, file.name])]
    if other_project and was_named:
        return Question(
            _("You chose the name %(name)s for another project. Store it in %(project)s?") % values, choices
        )
    if not file.size and any(_folded(entry.name) == _folded(name) for entry in files):
        return Question(_("%(file)s is empty. Is it really meant for %(name)s?") % values, choices)
    if _sort_of(file.name) != _sort_of(name) and any(_folded(entry.name) == _folded(name) for entry in files):
        return Question(_("%(file)s is another sort of file than %(name)s. Is it the right one?") % values, choices)
    twins = [] if was_named or name != file.name else [entry.name for entry in _called(name, files)]
    if twins and _folded(name) not in map(_folded, twins):
        replacing = [(twin, _("Replace %(name)s") % {"name": twin}) for twin in twins]
        new = (name, _("Add it as a new file, %(name)s") % values)
        return Question(_("A file called %(file)s is already stored in a folder.") % values, [*replacing, new])
    return None


def versions_to_serve(project: Project, label: str, name: str) -> list[str]:
    """`label`, and the versions around it that have waited without a break for the same pending file, oldest first.

    Each costs a write of its own, so of those from which no work goes on, only the nearest are taken.
    """
    versions, reached = Versions(project), [label]
    waiting: list[str] = []
    for each in reached:
        with suppress_and_log(DamagedError):
            if any(_folded(entry.name) == _folded(name) for entry in project.get(each).pending_files):
                waiting.append(each)
                around = (*versions.by_label[each].parent_versions, *versions.children(each))
                reached.extend(other for other in around if other in versions.by_label and other not in reached)
    served = {label, *waiting[:_NEAREST_VERSIONS], *filter(versions.is_open, waiting)}
    return list(filter(served.__contains__, versions.by_label))


def _called(name: str, files: Sequence[FileEntry]) -> list[FileEntry]:
    return [entry for entry in files if f"/{_folded(entry.name)}".endswith(f"/{_folded(name)}")]


def _sort_of(name: str) -> str:
    return mimetypes.types_map.get(ending(name), ending(name))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
