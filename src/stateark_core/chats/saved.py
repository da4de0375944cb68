"""How much of a chat is saved.

A savepoint takes in the chat in which it was made, and those that a Resume had told of. One that was made in no
recorded chat takes in every chat that was at rest.
"""

import json
import math
import time
from collections.abc import Mapping

from stateark_core.chats.files import TOLD, ChatFolder
from stateark_core.chats.outline import Outline
from stateark_core.disk.folder import ProjectFolder
from stateark_core.logs import suppress_and_log
from stateark_core.model.importing import PLATFORM
from stateark_core.model.sources import OWNER
from stateark_core.model.text import seconds_of

# A correction and an import know nothing of any chat.
_NO_SAVEPOINTS = (OWNER, PLATFORM)
# FAT rounds a file's time by this many seconds.
_FILE_TIME_ERROR = 2


def savepoint_times(project: ProjectFolder) -> list[float]:
    """Oldest first. On any branch, since a chat does not say which it is about."""
    versions = project.index().versions.values()
    return sorted(seconds_of(info.created_at) for info in versions if info.source_platform not in _NO_SAVEPOINTS)


class Saved:
    """It keeps what the last Resume told. Without that file, chats are only told of once more."""

    def __init__(self, folder: ChatFolder) -> None:
        self._folder = folder
        self._path = f"{folder.path}/{TOLD}"
        self._now = time.time()
        # A time in the future would follow every Resume until then.
        self._savepoints = [moment for moment in savepoint_times(folder.project) if moment <= self._now]
        # By a chat's id, the time of the last turn that was told of, and of the last that a savepoint then followed.
        self._told_at, self._told, self._taken_in = self._read()
        self._made_in_a_chat: dict[float, bool] = {}
        if self._savepoints and self._savepoints[-1] >= self._told_at:
            self._taken_in |= {each: max(until, self._taken_in.get(each, 0)) for each, until in self._told.items()}

    def until(self, chat_id: str, outline: Outline) -> float:
        """The time up to which the chat is saved."""
        saved = max(self._taken_in.get(chat_id, 0), outline.last_within_an_exchange(self._savepoints))
        at_rest = [moment for moment in reversed(self._savepoints) if moment > saved and outline.was_at_rest(moment)]
        # Finding out where a savepoint was made opens other chats, which a saved chat has no need of.
        if not (at_rest and outline.begun_after(saved)):
            return saved
        return next((moment for moment in at_rest if not self._was_made_in_a_chat(moment)), saved)

    def _was_made_in_a_chat(self, moment: float) -> bool:
        if moment not in self._made_in_a_chat:
            written = sorted((at / 1e9, each) for each, (_, at) in self._folder.stamps().items())
            since = (each for at, each in written if at > moment - _FILE_TIME_ERROR)
            self._made_in_a_chat[moment] = any(self._was_answering(each, moment) for each in since)
        return self._made_in_a_chat[moment]

    def _was_answering(self, chat_id: str, moment: float) -> bool:
        with self._folder.chat(chat_id).opened() as opened:
            return bool(opened.outline.last_within_an_exchange([moment]))

    def in_doubt(self) -> list[str]:
        """The chats that were unsaved at the last Resume, or were written to since. No other needs to be opened."""
        # A cloud drive may bring a chat late, with the time at which another machine wrote it.
        since = min([self._told_at, *self._savepoints[-1:]]) - _FILE_TIME_ERROR
        return [each for each, (_, at) in self._folder.stamps().items() if at / 1e9 > since or each in self._told]

    def keep_told(self, told: Mapping[str, float]) -> None:
        """`told` has every unsaved chat, with the time up to which it was told of. Any writer's file is true."""
        row = {"at": self._now, "told": told, "taken_in": self._taken_in}
        with suppress_and_log(OSError):
            self._folder.disk.replace(self._path, [json.dumps(row).encode()], durable=False)

    def _read(self) -> tuple[float, dict[str, float], dict[str, float]]:
        with suppress_and_log(ValueError, TypeError, KeyError, AttributeError):
            row = json.loads(self._folder.disk.read(self._path) or b"{}")
            told, taken_in = ({each: float(at) for each, at in row[key].items()} for key in ("told", "taken_in"))
            if float(row["at"]) <= time.time():
                return float(row["at"]), told, taken_in
        return -math.inf, {}, {}
