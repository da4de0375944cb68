"""How firmly a text is meant. "Consider Redis" has all the words of "Use Redis", and is not the same."""

import re
from enum import Flag, auto


class Force(Flag):
    PLAIN = 0
    UNSETTLED = auto()  # a question, a possibility, or a thing of the past
    BINDING = auto()
    ADVISED = auto()
    EXCLUSIVE = auto()


_SIGNS = {
    Force.UNSETTLED: (
        r"\b(?:consider(?:ing)?|maybe|perhaps|possibly|probably|might|tentative(?:ly)?|formerly|previously"
        r"|(?:we|i) used to|optional(?:ly)?|tbd|vielleicht|peut-être|quizás?|возможно)\b|[?？]\s*$"
        r"|検討中|検討する|を検討|予定だった|はずだった|つもりだった|以前は|未定|考虑|可能会|검토"
    ),
    Force.BINDING: r"\b(?:must|shall|required|mandatory)\b|必須|必ず|なければ|必须",
    Force.ADVISED: r"\b(?:should|ideally|preferably|nice to have)\b|望ましい|できれば|なるべく|最好",
    Force.EXCLUSIVE: r"(?<![\w-])only\b|のみ|だけ",
}


def force_of(text: str) -> Force:
    force = Force.PLAIN
    for sign, pattern in _SIGNS.items():
        if re.search(pattern, text, re.IGNORECASE):
            force |= sign
    return force


def is_weakened(old: Force, new: Force) -> bool:
    gained, lost = new & ~old, old & ~new
    return Force.UNSETTLED in gained or Force.EXCLUSIVE in lost or (Force.BINDING in lost and Force.ADVISED in gained)
