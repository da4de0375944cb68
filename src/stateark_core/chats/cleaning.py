"""Taking out of a chat what must never reach the disk."""

import re

from attrs import evolve
from blake3 import blake3

from stateark_core.chats.lines import About
from stateark_core.checks.secrets import mask_secrets
from stateark_core.model.chats import Rewind, Turn
from stateark_core.model.limits import MAX_TITLE_CHARS
from stateark_core.model.purged import Eraser
from stateark_core.model.text import clip, one_line

LEFT_OUT = "[private]"
# A Japanese input method types the brackets and the slash at full width.
_PRIVATE_TAG = re.compile(r"[<\uff1c]([/\uff0f]?)private(?:\s[^<>\uff1c\uff1e]{0,200})?[>\uff1e]", re.IGNORECASE)


def without_private(text: str) -> str:
    """The tags may nest. One that is never closed hides the rest of the text."""
    pieces, depth, shown_from = [], 0, 0
    for tag in _PRIVATE_TAG.finditer(text):
        if not tag[1]:
            if depth == 0:
                pieces += [text[shown_from : tag.start()], LEFT_OUT]
            depth += 1
        elif depth:
            depth, shown_from = depth - 1, tag.end()
    return "".join(pieces) + ("" if depth else text[shown_from:])


class Cleaner:
    """Leaves out private text, masks keys, and erases what `eraser` knows to be purged."""

    def __init__(self, eraser: Eraser) -> None:
        self._eraser = eraser

    def turn(self, turn: Turn) -> Turn:
        text, files = self._text(turn.text).strip(), map(self._text, turn.files)
        return evolve(turn, id=self.turn_id(turn.id), text=text, files=files)

    def rewind(self, rewind: Rewind) -> Rewind:
        return Rewind(self.turn_id(rewind.turn_id))

    def about(self, about: About) -> About:
        title = clip(one_line(self._text(about.title)), MAX_TITLE_CHARS)
        return About(self._erased(about.host), self._erased(about.session_id), title)

    def turn_id(self, turn_id: str) -> str:
        """A placeholder in an id would make different turns the same."""
        return turn_id if self._erased(turn_id) == turn_id else blake3(turn_id.encode()).hexdigest(12)

    def _text(self, text: str) -> str:
        return self._erased(mask_secrets(without_private(text)))

    def _erased(self, text: str) -> str:
        return self._eraser.in_text(text) if self._eraser.active else text
