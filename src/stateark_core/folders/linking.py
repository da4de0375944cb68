"""Tying folders on this machine to projects."""

import os
from pathlib import Path

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.links import Link
from stateark_core.errors import InvalidInputError, NotFoundError
from stateark_core.folders.places import Checkout, below, checkout_of, folder_id, is_same, real_path

AnyPath = str | os.PathLike[str]


def require_linkable(context: Context, folder: AnyPath) -> Path:
    real = real_path(folder)
    if not fs.isdir(real):
        raise InvalidInputError(f"{real} is not a folder.")
    if below(real, real_path(context.root)):
        raise InvalidInputError("A folder inside the store cannot be linked. Its inbox is always readable.")
    return real


def link(context: Context, project: ProjectFolder, folder: AnyPath, autosave: bool | None = None) -> Path:
    real = require_linkable(context, folder)

    def with_link(links: list[Link]) -> list[Link]:
        own = [each for each in links if each.project == project.slug]
        # With no linked folder left, the new one is where they have moved to.
        moved = [] if any(fs.isdir(each.folder) for each in own) else own
        earlier_ids = tuple(known for each in moved for known in (*each.earlier_ids, folder_id(Path(each.folder))))
        new = Link(project.slug, str(real), earlier_ids=earlier_ids)
        known = next((each for each in own if _ties(each, project, real)), new)
        wanted = known if autosave is None else evolve(known, autosave=autosave)
        return [wanted if each == known else each for each in (*links, known)]

    context.links.update(with_link)
    return real


def unlink(context: Context, project: ProjectFolder, folder: AnyPath) -> None:
    real = real_path(folder)
    if not any(_ties(each, project, real) for each in context.links.all()):
        raise NotFoundError(f"{real} is not linked to this project.")
    context.links.update(lambda links: [each for each in links if not _ties(each, project, real)])


def _ties(link: Link, project: ProjectFolder, folder: Path) -> bool:
    return link.project == project.slug and is_same(Path(link.folder), folder)


def nearest_link(context: Context, folder: AnyPath) -> tuple[ProjectFolder, Link] | None:
    """The link of the nearest linked folder at or above `folder`, and its project."""
    around = _links_around(context.links.all(), real_path(folder))
    known = {project.slug: project for project in context.catalog.all_folders()} if around else {}
    for each, _ in around:
        if each.project in known and known[each.project].index().versions:
            return known[each.project], each
    return None


def working_folders(context: Context, project: ProjectFolder, folder: AnyPath | None) -> list[Path]:
    """The project's linked folders, with the one that holds `folder` first. A worktree stands in for its link."""
    links = [each for each in context.links.all() if each.project == project.slug and os.path.isabs(each.folder)]
    around = _links_around(links, real_path(folder))[:1] if folder and links else []
    used = [each for each, _ in around]
    return [*(place for _, place in around), *(Path(each.folder) for each in links if each not in used)]


def _links_around(links: list[Link], folder: Path) -> list[tuple[Link, Path]]:
    """Each with its place at or above `folder`, the nearest first. A direct link wins a tie, and then the later."""
    checkout = checkout_of(folder) if links else None
    placed = [(each, _place_of(Path(each.folder), checkout)) for each in links if os.path.isabs(each.folder)]
    around = [(each, place) for each, place in placed if below(folder, place)]
    return sorted(around, key=lambda pair: (len(pair[1].parts), pair[1] == Path(pair[0].folder)))[::-1]


def _place_of(linked: Path, checkout: Checkout | None) -> Path:
    """Where `checkout` has the `linked` folder, if both belong to one repository."""
    if checkout and (own := checkout_of(linked)) and is_same(own.repository, checkout.repository):
        return checkout.top / linked.relative_to(own.top)
    return linked
