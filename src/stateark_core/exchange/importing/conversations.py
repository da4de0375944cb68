"""Imported conversations go to the project's chats one at a time, so that an export of any size fits in memory."""

from collections import Counter

from stateark_core.chats.cleaning import Cleaner
from stateark_core.chats.files import ChatFolder, chat_id_of
from stateark_core.chats.lines import About
from stateark_core.chats.record import record
from stateark_core.chats.removal import oldest_kept
from stateark_core.context import Context
from stateark_core.model.chats import Turn
from stateark_core.model.importing import PLATFORM, ImportedChat
from stateark_core.model.purged import Eraser
from stateark_core.model.state import State
from stateark_core.model.text import count, fold, quote, seconds_of
from stateark_core.render.imported import chat_line, searching_step
from stateark_core.write.request import SaveRequest
from stateark_core.write.save import save


class Conversations:
    """`new` counts those that brought a turn, and a dry run describes each of them in `lines`."""

    def __init__(self, context: Context, name: str, *, match: str | None, dry_run: bool) -> None:
        self._context = context
        self._name = name
        self._match = match
        self._dry_run = dry_run
        self._outcomes: Counter[str] = Counter()
        self.lines: list[str] = []
        self.versions: list[str] = []

    @property
    def new(self) -> int:
        return self._outcomes["new"]

    @property
    def problems(self) -> list[str]:
        problems, unmatched = [], self._outcomes["unmatched"]
        if self._match and unmatched and unmatched == self._outcomes.total():
            problems.append(f"No conversation holds {quote(self._match)}, out of {unmatched:,}.")
        if too_old := self._outcomes["too_old"]:
            problems.append(f"Left out {count(too_old, 'conversation')} older than STATEARK_CHAT_KEEP_DAYS allows.")
        return problems

    def take(self, chat: ImportedChat) -> None:
        if turns := [each for each in chat.turns if isinstance(each, Turn)]:
            self._outcomes[self._outcome(chat, turns)] += 1

    def _outcome(self, chat: ImportedChat, turns: list[Turn]) -> str:
        texts = [chat.title or "", *(turn.text for turn in turns)]
        if self._match and not any(fold(self._match) in fold(text) for text in texts):
            return "unmatched"
        oldest = oldest_kept(self._context)
        if not (kept := [turn for turn in turns if not 0 < seconds_of(turn.at or "") < oldest]):
            return "too_old"
        if self._dry_run:
            return "new" if self._rehearse(chat, kept) else "known"
        if not (self.versions or self._context.catalog.exact(self._name)):
            # Chats belong to a project, and a project exists from its first version.
            state = State(next_steps=[searching_step(chat.host)])
            request = SaveRequest(add=state, title="Started from imported chats", source_platform=PLATFORM)
            self.versions.append(save(self._context, self._name, request).version)
        about = About(chat.host, chat.session_id, chat.title or "")
        return (
            "new" if record(self._context, self._name, about, chat.turns, place=None, imported=True).added else "known"
        )

    def _rehearse(self, chat: ImportedChat, turns: list[Turn]) -> bool:
        folder = self._context.catalog.exact(self._name)
        cleaner = Cleaner(Eraser(purged=folder.purged() if folder else None))
        if folder:
            stored = ChatFolder(folder).chat(chat_id_of(chat.host, chat.session_id))
            with stored.opened() as opened:
                turns = [turn for turn in turns if opened.outline.position_of(cleaner.turn_id(turn.id)) is None]
            if stored.is_deleted or not turns:
                return False
        title = cleaner.about(About(chat.host, chat.session_id, chat.title or turns[0].text)).title
        self.lines.append(chat_line(title, turns))
        return True
