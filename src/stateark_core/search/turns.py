"""Reading the turns that a search found."""

import contextlib

from stateark_core.chats.files import ChatFolder, OpenChat
from stateark_core.disk.folder import ProjectFolder
from stateark_core.model.chats import Turn
from stateark_core.model.text import seconds_of

_MOST_OPEN = 32


class TurnReader:
    """It keeps the last few chats open until it is closed."""

    def __init__(self) -> None:
        self._open: dict[tuple[ProjectFolder, str], OpenChat] = {}
        self._files = contextlib.ExitStack()

    def turn(self, project: ProjectFolder, chat_id: str, number: int) -> Turn | None:
        """None if there is no such turn, or it was rewound."""
        if (project, chat_id) not in self._open:
            if len(self._open) == _MOST_OPEN:
                self.close()
            self._open[project, chat_id] = self._files.enter_context(ChatFolder(project).chat(chat_id).opened())
        chat = self._open[project, chat_id]
        turns = chat.turns([number - 1] if 0 < number <= len(chat.outline) else [])
        return next((turn for turn in turns if not turn.rewound), None)

    def close(self) -> None:
        self._open.clear()
        self._files.close()


def version_before(project: ProjectFolder, moment: float) -> str:
    """The last one saved before `moment`, or else the first."""
    versions = project.index().versions
    earlier = (label for label in reversed(versions) if seconds_of(versions[label].created_at) <= moment)
    return next(earlier, next(iter(versions), ""))
