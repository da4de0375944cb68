"""The list of projects, and one project's history."""

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.journal import Journal
from stateark_core.model import codec
from stateark_core.model.records import STATE
from stateark_core.model.results import History, ProjectSummary
from stateark_core.model.text import clip, one_line
from stateark_core.render.history import history_graph, history_text

_HEADLINE_CHARS = 120


def list_projects(context: Context) -> list[ProjectSummary]:
    summaries = filter(None, (_summary(context, folder) for folder in context.catalog.all_folders()))
    return sorted(summaries, key=lambda summary: summary.updated_at, reverse=True)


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
