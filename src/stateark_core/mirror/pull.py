"""Bringing the mirror's projects into the store."""

from collections.abc import Iterator

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import BusyError, DamagedError, InvalidInputError, NotFoundError
from stateark_core.mirror.documents import ProjectInfo
from stateark_core.mirror.incoming import IncomingVersion, legacy_versions
from stateark_core.mirror.pull_project import ProjectPull
from stateark_core.mirror.remote import Remote, opened
from stateark_core.mirror.report import Report
from stateark_core.mirror.survey import LocalProjects, MirroredProject, survey
from stateark_core.model.mirror import SyncResult
from stateark_core.model.project_names import checked_name, name_key, slugs_for
from stateark_core.model.results import Progress
from stateark_core.model.text import listing, quote

_Source = tuple[MirroredProject, ProjectFolder | None, list[IncomingVersion]]


def pull(context: Context, name: str | None, *, salvage: bool, progress: Progress) -> SyncResult:
    report = Report(progress)
    with opened(context, create=False) as remote:
        local = LocalProjects(context)
        sources = list(_sources(remote, local, report))
        for project, folder, legacy in _chosen(context, sources, name) if name else sources:
            title = quote(project.newest.name)
            if folder in local.in_trash:
                if name:
                    report.notices.append(f"{title} is in the trash. `stateark untrash` brings it back.")
            elif project.trashed and not (folder or name):
                report.notices.append(f"{title} was trashed, so it was left. Pull it by name to have it.")
            else:
                try:
                    target = folder or local.named(project.newest.name)
                    ProjectPull(context, remote, project, target, report, salvage=salvage).run(legacy)
                except (BusyError, DamagedError, InvalidInputError, NotFoundError) as error:
                    report.problems.append(f"{title} was not pulled whole: {error}")
    return report.result("Pulled", "The store has everything." if sources else "The mirror is empty.")


def _sources(remote: Remote, local: LocalProjects, report: Report) -> Iterator[_Source]:
    legacy = {} if remote.cipher.encryption else legacy_versions(remote, report.problems)
    matched = [(project, local.match(remote, project)) for project in survey(remote, report.problems)]
    together: dict[object, tuple[MirroredProject, ProjectFolder | None]] = {}
    # Known projects go first: a rename among them may free the name of a new one.
    for project, folder in sorted(matched, key=lambda each: each[1] is None):
        same = folder or (min(project.ids) if project.trashed else name_key(project.newest.name))
        if same in together:
            together[same][0].include(project)
        else:
            together[same] = project, folder
    for project, folder in together.values():
        names = set(map(name_key, [project.newest.name, *project.newest.former_names]))
        earlier = [each for name in list(legacy) if name_key(name) in names for each in legacy.pop(name)]
        yield project, folder, earlier
    for name, versions in legacy.items():
        info = ProjectInfo(project_ids=(), name=checked_name(name), renames=-1)
        folder = local.named(name) or next(iter(local.once_called([name])), None)
        yield MirroredProject([info]), folder, versions


def _chosen(context: Context, sources: list[_Source], name: str) -> list[_Source]:
    here = context.catalog.exact(name)

    def is_meant(project: MirroredProject, folder: ProjectFolder | None) -> bool:
        called = project.newest.name
        return name_key(name) in (name_key(called), next(slugs_for(called))) or bool(here and folder is here)

    chosen = [source for source in sources if is_meant(*source[:2])]
    if not chosen:
        held = listing((quote(project.newest.name) for project, _, _ in sources), 20) or "nothing"
        raise NotFoundError(f"The mirror has no project {quote(name)}. It holds {held}.")
    return [source for source in chosen if not source[0].trashed] or chosen[:1]
