"""Locking a project to write to its chats. It is the lock of saves, so that a purge or a rename sees all."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from stateark_core.chats.files import ChatFolder
from stateark_core.context import Context
from stateark_core.model.change import Change


@contextlib.contextmanager
def lock_chats(context: Context, name: str) -> Iterator[ChatFolder]:
    """Unlike a save, this does not read the project's history."""
    while True:
        project = context.catalog.require(name)
        with context.locks.hold(project.slug):
            # While this waited, the project may have been renamed or trashed.
            if context.catalog.exact(name) is project:
                yield ChatFolder(project)
                return


def announce_chats(context: Context, folder: ChatFolder, chat_ids: list[str]) -> None:
    """Call once the lock is released."""
    if chat_ids:
        project = folder.project
        name = project.name() or project.slug
        context.announce(Change(kind="chat", project=name, path=Path(project.path), chats=tuple(chat_ids)))
