"""State that only says "as before". Saved as it stands, it would overwrite the real text."""

import re

from stateark_core.language.markers import find_marker
from stateark_core.model.text import fold

_LONGEST = 120
_FRAME = " \n.…。()[]<>*_-「」"
_STOCK_PHRASES = (
    r"(remains? |still )?(unchanged|(the )?same)( (as|from) (before|above|previous(ly)?|last time|v[\d.]+))?"
    r"|as before|no changes?|see (above|previous)|ditto"
    r"|変更(なし|無し|ありません)|同上|前回と同(じ|様)(です)?|省略|不变|同前|无变化|변경 없음|이전과 동일"
    r"|unverändert|wie zuvor|inchangée?s?|sin cambios|без изменений"
)


def is_placeholder(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    folded = fold(text).strip()
    if re.fullmatch(_STOCK_PHRASES, folded.strip(_FRAME)) or folded in ("...", "[...]", "(...)"):
        return True
    is_framed = folded.startswith("...") or (folded.startswith(("(", "[")) and folded.endswith((")", "]")))
    return is_framed and find_marker("state.txt", text) is not None
