"""Locking a project for writing. Each function gives a `Writer` that is valid until its block ends."""

import contextlib
from collections.abc import Iterator

from stateark_core.context import Context
from stateark_core.disk import fs
from stateark_core.disk.folder import NAMES_FILE, ProjectFolder
from stateark_core.disk.staging import leftovers
from stateark_core.errors import BusyError, NotFoundError
from stateark_core.logs import suppress_and_log
from stateark_core.model.project_names import slugs_for
from stateark_core.write.writer import Writer

CREATION_LOCK = ".create"


@contextlib.contextmanager
def lock_project(context: Context, name: str, *, create: bool = False) -> Iterator[Writer]:
    """Lock the project with this exact name."""
    catalog = context.catalog
    while True:
        folder = catalog.exact(name) if create else catalog.require(name)
        with contextlib.ExitStack() as locks:
            locks.enter_context(context.locks.hold(folder.slug if folder else CREATION_LOCK))
            # While this waited, the project may have been created, renamed or trashed.
            if catalog.exact(name) is folder:
                yield _writer(context, folder or _new_folder(context, name, locks), name, locks)
                return


@contextlib.contextmanager
def lock_folder(context: Context, folder: ProjectFolder) -> Iterator[Writer]:
    """Lock a project whose folder is already known."""
    with contextlib.ExitStack() as locks:
        locks.enter_context(context.locks.hold(folder.slug))
        if not folder.index().versions:
            raise NotFoundError(f"The project {folder.slug} was renamed or trashed just now. Try again.")
        yield _writer(context, folder, folder.slug, locks)


@contextlib.contextmanager
def lock_new_project(context: Context, name: str, wished_slug: str) -> Iterator[Writer]:
    """Lock a new folder for a project from elsewhere. It keeps its slug if that is free and well formed."""
    with contextlib.ExitStack() as locks:
        locks.enter_context(context.locks.hold(CREATION_LOCK))
        if context.catalog.named(name):
            raise BusyError("A project of that name was created just now. Try again.")
        slug = wished_slug if next(slugs_for(wished_slug)) == wished_slug else ""
        yield _writer(context, _new_folder(context, name, locks, slug), name, locks)


def _writer(context: Context, folder: ProjectFolder, name: str, locks: contextlib.ExitStack) -> Writer:
    context.create_layout()
    writer = Writer(context, folder, name)
    locks.callback(writer.incoming.discard)
    for leftover in leftovers(folder, writer.index.other_names, context.settings.lock_stale_ms):
        with suppress_and_log(OSError):
            context.disk.remove(f"{folder.path}/{leftover}")
    return writer


def _new_folder(context: Context, name: str, locks: contextlib.ExitStack, wished_slug: str = "") -> ProjectFolder:
    """Call with the creation lock held. The folder goes again if no version lands in it."""
    folder = context.catalog.free_folder(name, wished_slug=wished_slug)
    locks.enter_context(context.locks.hold(folder.slug))
    locks.callback(_remove_if_empty, folder)
    context.links.forget(folder.slug)
    context.disk.remove(f"{folder.path}/{NAMES_FILE}")
    context.disk.make_folders(folder.path)
    return folder


def _remove_if_empty(folder: ProjectFolder) -> None:
    with suppress_and_log(OSError):
        if folder.name() is None:
            folder.disk.remove(f"{folder.path}/{NAMES_FILE}")
            fs.rmdir(folder.path)
