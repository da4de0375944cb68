"""Tying folders on this machine to projects."""

import os
from pathlib import Path

from stateark_core.context import Context
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.links import Link
from stateark_core.errors import InvalidInputError, NotFoundError


def link(context: Context, project: ProjectFolder, folder: str | os.PathLike[str]) -> Path:
    real = _real(folder)
    if not os.path.isdir(real):
        raise InvalidInputError(f"{real} is not a folder.")
    if real.is_relative_to(_real(context.root)):
        raise InvalidInputError("A folder inside the store cannot be linked. Its inbox is always readable.")
    context.links.update(lambda links: [*links, Link(project.slug, str(real))])
    return real


def unlink(context: Context, project: ProjectFolder, folder: str | os.PathLike[str]) -> None:
    wanted = Link(project.slug, str(_real(folder)))
    if wanted not in context.links.all():
        raise NotFoundError(f"{wanted.folder} is not linked to this project.")
    context.links.update(lambda links: [each for each in links if each != wanted])


def project_linked_to(context: Context, folder: str | os.PathLike[str]) -> ProjectFolder | None:
    """The project of the nearest linked folder at or above `folder`. The later link wins a tie."""
    real = _real(folder)
    around = [each for each in context.links.all() if os.path.isabs(each.folder) and real.is_relative_to(each.folder)]
    known = {project.slug: project for project in context.catalog.all_folders()} if around else {}
    for each in sorted(around, key=lambda each: len(each.folder))[::-1]:
        if each.project in known and known[each.project].index().versions:
            return known[each.project]
    return None


def _real(folder: str | os.PathLike[str]) -> Path:
    if "\0" in os.fspath(folder):
        raise InvalidInputError("A path cannot hold a NUL character.")
    return Path(os.path.realpath(os.path.expanduser(folder)))
