"""Starting a pulled project under the folder name that it had where it came from."""

import contextlib

from stateark_core.disk.folder import ProjectFolder
from stateark_core.errors import BusyError
from stateark_core.model.project_names import name_key, slugs_for
from stateark_core.operations.context import Context
from stateark_core.operations.writing import CREATION_LOCK, Writer, _remove_if_empty, _writing


def founding(context: Context, name: str, wished_slug: str) -> contextlib.AbstractContextManager[Writer]:
    """Like `writing` for a new project. The slug is untrusted, and is taken only if it is free and well formed."""

    def lock(locks: contextlib.ExitStack) -> ProjectFolder:
        locks.enter_context(context.locks.hold(CREATION_LOCK))
        if (rival := context.catalog.exact(name)) and name_key(rival.index().name) == name_key(name):
            raise BusyError("A project of that name was created just now. Pull again.")
        is_slug = next(slugs_for(wished_slug)) == wished_slug
        folder = context.catalog.free_folder(name, wished_slug=wished_slug if is_slug else "")
        locks.enter_context(context.locks.hold(folder.slug))
        locks.callback(_remove_if_empty, folder)
        context.links.forget(folder.slug)
        context.disk.make_folders(folder.path)
        return folder

    return _writing(context, name, lock)
