"""Which projects the mirror holds, and which of the store's each one is."""

import contextlib
from collections.abc import Collection, Sequence
from pathlib import Path

from attrs import define, evolve, field

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import DamagedError, InvalidInputError
from stateark_core.mirror.documents import ProjectInfo, ProjectKeys, Record
from stateark_core.mirror.ledger import Ledger
from stateark_core.mirror.remote import Remote, damaged, in_parallel
from stateark_core.model import codec
from stateark_core.model.project_names import checked_name, name_key
from stateark_core.model.records import META, decode_meta


@define
class MirroredProject:
    """All that the mirror files under the ids of one project."""

    infos: list[ProjectInfo] = field(factory=list)
    records: dict[str, list[str]] = field(factory=dict)

    @property
    def ids(self) -> set[str]:
        return {each for info in self.infos for each in info.project_ids}

    @property
    def newest(self) -> ProjectInfo:
        return max(self.infos, key=lambda info: (info.renames, info.name, info.description or ""))

    @property
    def trashed(self) -> bool:
        """Only when no machine still has it in use."""
        return all(info.trashed for info in self.infos)

    def include(self, other: "MirroredProject") -> None:
        self.infos += other.infos
        for name, keys in other.records.items():
            self.records.setdefault(name, []).extend(keys)


def survey(remote: Remote, problems: list[str]) -> list[MirroredProject]:
    projects: list[MirroredProject] = []
    for project in in_parallel(
        lambda project_keys: _read(remote, project_keys, problems), remote.keys_by_project().values()
    ):
        if project.infos:
            for same in [other for other in projects if other.ids & project.ids]:
                projects.remove(same)
                project.include(same)
            projects.append(project)
    return sorted(projects, key=lambda project: (project.newest.name, sorted(project.ids)))


def _read(remote: Remote, project_keys: ProjectKeys, problems: list[str]) -> MirroredProject:
    project = MirroredProject(records=project_keys.records)
    for key in project_keys.infos:
        try:
            if info := remote.get(key, ProjectInfo):
                project.infos.append(_checked(remote, key, info))
        except DamagedError as error:
            problems.append(f"{error} Delete it there, and push from a machine that has the project.")
    # The versions can do without it.
    for key in (key for keys in project_keys.records.values() for key in keys if not project.infos):
        with contextlib.suppress(DamagedError, InvalidInputError, codec.MalformedError):
            if record := remote.get(key, Record):
                meta = decode_meta(record.texts.get(META, "").encode(), Path(record.bundle.version))
                name = checked_name(meta.project_name)
                project.infos.append(ProjectInfo(project_ids=(record.project_id,), name=name, renames=-1))
    if project_keys.records and not project.infos:
        problems.append(str(damaged(min(project_keys.records.values())[0], "no record of its project can be read")))
    return project


def _checked(remote: Remote, key: str, info: ProjectInfo) -> ProjectInfo:
    with contextlib.suppress(InvalidInputError):
        if info.project_ids and key.startswith(remote.project_key(info.project_ids[0])):
            return evolve(info, name=checked_name(info.name))
    raise damaged(key, "it does not name this project")


class LocalProjects:
    """The store's projects, in the trash too, as they were before the pull."""

    def __init__(self, context: Context) -> None:
        self._catalog = context.catalog
        self.in_trash = [folder for _, folder in context.catalog.trashed()]
        self._folders = [*(each for each in context.catalog.all_folders() if each.index().versions), *self.in_trash]
        self._ids = [set(Ledger.read(folder).project_ids) for folder in self._folders]

    def following(self, ids: Collection[str]) -> ProjectFolder | None:
        return next((each for each, own in zip(self._folders, self._ids, strict=True) if own & set(ids)), None)

    def once_called(self, names: Sequence[str]) -> list[ProjectFolder]:
        keys = set(map(name_key, names))
        indexes = ((folder, folder.index()) for folder in self._folders)
        return [each for each, index in indexes if keys & set(map(name_key, [index.name, *index.former_names]))]

    def named(self, name: str) -> ProjectFolder | None:
        return self._catalog.named(name)

    def match(self, remote: Remote, project: MirroredProject) -> ProjectFolder | None:
        """By its id; else by a name that both once had and a version that both hold."""
        if folder := self.following(project.ids):
            return folder
        for folder in self.once_called([project.newest.name, *project.newest.former_names]):
            if any(remote.cipher.name(each) in project.records for each in folder.index().labels_by_id):
                return folder
        return None
