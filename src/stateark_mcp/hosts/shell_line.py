"""A command as one line for a host's shell: PowerShell on Windows, and a POSIX shell elsewhere."""

import re
import shlex
from collections.abc import Sequence

# Without it, PowerShell takes a quoted program for a string to print.
_CALL = "& "
# PowerShell ends a string at a typographic quote too.
_QUOTE = "['‘’‚‛]"


def join(words: Sequence[str], *, is_windows: bool) -> str:
    return _CALL + " ".join(map(_for_powershell, words)) if is_windows else shlex.join(words)


def split(line: str) -> list[str]:
    """The words that `join` was given. A line with an open quote has none."""
    if line.startswith(_CALL):
        found = re.finditer(rf"'((?:{_QUOTE}{{2}}|[^'])*)'|\S+", line.removeprefix(_CALL))
        return [word[0] if word[1] is None else re.sub(f"{_QUOTE}({_QUOTE})", r"\1", word[1]) for word in found]
    try:
        return shlex.split(line)
    except ValueError:
        return []


def _for_powershell(word: str) -> str:
    return word if re.fullmatch(r"[A-Za-z-]+", word) else "'" + re.sub(_QUOTE, r"\g<0>\g<0>", word) + "'"
