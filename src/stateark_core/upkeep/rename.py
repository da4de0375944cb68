"""Renaming a project, and putting one in the trash or back."""

import os
from pathlib import Path

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk.catalog import TRASH
from stateark_core.disk.folder import Names
from stateark_core.errors import InvalidInputError, NotFoundError
from stateark_core.logs import suppress_and_log
from stateark_core.model.change import Change
from stateark_core.model.project_names import name_key
from stateark_core.model.text import listing, quote, time_for_a_name
from stateark_core.write.locking import CREATION_LOCK, lock_project


def rename(context: Context, name: str, new_name: str) -> None:
    with context.locks.hold(CREATION_LOCK), lock_project(context, name) as writer:
        folder, index = writer.folder, writer.index
        if context.catalog.exact(new_name) not in (None, folder):
            raise InvalidInputError(f"Another project is already called {quote(new_name)}. Choose another name.")
        former = [each for each in (*index.former_names, index.name) if name_key(each) != name_key(new_name)]
        folder.write_names(Names(new_name, tuple(dict.fromkeys(former))))
        context.catalog.forget()
        target = context.catalog.free_folder(new_name, own_slug=folder.slug)
        if target is not folder:
            _move(context, folder.path, target.path, folder.slug, target.slug)
        target.write_index(target.index())
    context.announce(Change(kind="rename", project=new_name, path=Path(target.path), former_name=index.name))


def trash(context: Context, name: str) -> None:
    with context.locks.hold(CREATION_LOCK), lock_project(context, name) as writer:
        entry = f"{TRASH}/{time_for_a_name()}-{writer.folder.slug}"
        # In the trash, the index is what remembers the name.
        writer.folder.write_index(writer.index)
        _move(context, writer.folder.path, os.path.join(context.root, entry), writer.folder.slug, entry)
        change = evolve(writer.change("trash"), path=Path(context.root, entry))
    context.announce(change)


def untrash(context: Context, name: str) -> str:
    with context.locks.hold(CREATION_LOCK):
        entries = context.catalog.trashed()
        wanted = (each for each in entries if name_key(name) in (name_key(each[0]), each[1].slug.partition("-")[2]))
        real_name, folder = next(wanted, (name, None))
        if folder is None:
            held = listing(quote(each) for each, _ in entries) or "nothing"
            raise NotFoundError(f"{quote(name)} is not in the trash. The trash holds {held}.")
        if context.catalog.named(real_name):
            raise InvalidInputError(f"A project called {quote(real_name)} exists. Rename it, then untrash this one.")
        target = context.catalog.free_folder(real_name, wished_slug=folder.slug.partition("-")[2])
        with context.locks.hold(target.slug):
            _move(context, folder.path, target.path, f"{TRASH}/{folder.slug}", target.slug)
            target.write_index(evolve(target.index(), name=real_name))
    context.announce(Change(kind="untrash", project=real_name, path=Path(target.path)))
    return real_name


def _move(context: Context, source: str, target: str, old_key: str, new_key: str) -> None:
    # The links stand under both keys during the move, so a crash on either side of it loses none.
    context.links.copy(old_key, new_key)
    context.disk.remove(target)  # At most the remains of a first save that was killed.
    context.disk.move(source, target)
    context.catalog.forget()
    with suppress_and_log(OSError):
        context.links.forget(old_key)
