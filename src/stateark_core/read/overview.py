"""The list of projects, and one project's history."""

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.journal import Journal
from stateark_core.errors import NotFoundError
from stateark_core.folders.linking import AnyPath, nearest_link
from stateark_core.model import codec
from stateark_core.model.records import STATE
from stateark_core.model.results import History, ProjectSummary
from stateark_core.model.text import clip, day_of, listing, one_line, quote
from stateark_core.render.history import history_graph, history_text

_HEADLINE_CHARS = 120
_RECENT_SHOWN = 5


def list_projects(context: Context) -> list[ProjectSummary]:
    summaries = filter(None, (_summary(context, folder) for folder in context.catalog.all_folders()))
    return sorted(summaries, key=lambda summary: summary.updated_at, reverse=True)


def project_meant(context: Context, working_folder: AnyPath | None) -> tuple[ProjectFolder, str]:
    """The project of a read that names none, and why it is that one."""
    if working_folder and (linked := nearest_link(context, working_folder)):
        return linked[0], "it is linked to the working folder"
    summaries = list_projects(context)
    if len(summaries) == 1:
        return context.catalog.folder(summaries[0].slug), "it is the only one"
    if not summaries:
        raise NotFoundError("The store has no projects yet; a savepoint starts one.")
    recent = (f"{quote(each.name, 60)} ({day_of(each.updated_at)})" for each in summaries)
    raise NotFoundError(f"Say which project. The most recently saved: {listing(recent, _RECENT_SHOWN)}.")


def _summary(context: Context, folder: ProjectFolder) -> ProjectSummary | None:
    index, notes = Journal(folder).pending()
    if index.newest is None:
        return None
    context.heal_index(folder, index)
    latest = index.versions[index.latest]
    return ProjectSummary(
        name=index.name,
        slug=index.slug,
        description=index.description,
        latest_version=latest.version,
        savepoint_count=len(index.versions),
        updated_at=index.versions[index.newest].created_at,
        title=latest.title,
        headline=_headline(folder, latest.version),
        source_platform=latest.source_platform,
        pending_journal=len(notes),
        unmerged_branches=index.unmerged_branches,
    )


def _headline(folder: ProjectFolder, label: str) -> str:
    try:
        state = codec.parse(folder.reader.file(folder.version_path(label), STATE) or b"")
        text = state.get("executive_summary") or state.get("current_state") or ""
        return clip(one_line(text.strip().partition("\n")[0][: _HEADLINE_CHARS * 2]), _HEADLINE_CHARS)
    except (codec.MalformedError, AttributeError):
        return "(its state cannot be read; run `stateark verify`)"


def history(context: Context, folder: ProjectFolder) -> History:
    index = folder.index()
    context.heal_index(folder, index)
    versions = tuple(index.versions.values())
    return History(
        project=index.name,
        versions=versions,
        unmerged_branches=index.unmerged_branches,
        text=history_text(index.name, versions, index.unmerged_branches),
        graph=history_graph(versions),
    )
