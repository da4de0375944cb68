"""Small rules about text that every layer shares."""

import codecs
import functools
import re
import unicodedata
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal

_SHORT_LINE = 256
_LONG_RUN_OF_MARKS = r"((?:[^\w\s\x00-\x7f]|[\uff9e\uff9f]){32})"
# A folder's name may hold spaces, as long as a separator follows.
_ABSOLUTE_PATH = r"""(?x)
    (?<![^\s'"(=`]) (?:file://|[A-Za-z]:)? [\\/]+ (?=\S)
    (?: (?: (?![.:]\s) [^\\/\n'"`,;] ){0,255} [^\\/\s'"`,;] [\\/]+ )*
    [^\\/\s'"`)]*
"""


def scrub(text: str) -> str:
    """Replace lone surrogates, which UTF-8 cannot hold. Call it where text enters, and nowhere after."""
    if text.isascii():
        return text
    try:
        text.encode("utf-8")
    except UnicodeEncodeError:
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def normalized(form: Literal["NFC", "NFD", "NFKC"], text: str) -> str:
    """`unicodedata.normalize`, which alone would take quadratic time on a long run of combining marks."""
    if len(text) <= _SHORT_LINE or text.isascii():
        return unicodedata.normalize(form, text)
    if "\n" in text:
        return "\n".join([normalized(form, line) for line in text.split("\n")])
    return "".join(unicodedata.normalize(form, piece) for piece in re.split(_LONG_RUN_OF_MARKS, text))


def fold(text: str) -> str:
    """The form in which case, width and Unicode composition make no difference."""
    return text.lower() if text.isascii() else normalized("NFKC", text).casefold()


def one_line(text: str) -> str:
    """Text fit for a name or a title: single spaces and no control characters."""
    text = " ".join(text.split())
    if text.isprintable():
        return text
    return "".join("\ufffd" if unicodedata.category(character) == "Cc" else character for character in text)


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def clip(text: str, characters: int) -> str:
    return text if len(text) <= characters else text[: characters - 1] + "…"


def head_bytes(text: str, size: int) -> str:
    """The longest start of `text` that takes at most `size` bytes."""
    size = max(size, 0)
    return text[:size].encode()[:size].decode("utf-8", "ignore")


def quote(text: str, characters: int = 160) -> str:
    return f'"{clip(one_line(text[: characters * 4]), characters)}"'


def without_paths(message: str) -> str:
    """`message` with each absolute path cut to its last part, for an error that may leave this machine."""
    return re.sub(_ABSOLUTE_PATH, lambda path: "…/" + re.split(r"[\\/]", path[0].rstrip("\\/"))[-1], message)


def listing(names: Iterable[str], most: int = 10) -> str:
    """Names for a sentence, with a count for those past `most`."""
    everything = list(names)
    shown = ", ".join(everything[:most])
    return shown if len(everything) <= most else f"{shown} and {len(everything) - most} more"


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def human_size(size: int) -> str:
    if size < 1024:
        return count(size, "byte")
    return f"{size / 1024:.0f} KiB" if size < 1024 * 1024 else f"{size / 1024 / 1024:.1f} MiB"


def split_lines(text: str) -> list[str]:
    """Lines with their endings. Unlike `str.splitlines`, only a line feed ends one."""
    *whole, last = text.split("\n")
    lines = [line + "\n" for line in whole]
    return [*lines, last] if last else lines


def as_text(data: bytes, encoding: str | None = None) -> str | None:
    """The text in `data`, by the stated encoding, a byte order mark or else UTF-8. None if it holds none."""
    try:
        text = data.decode(encoding or marked_encoding(data) or "utf-8")
    except (ValueError, LookupError):
        return None
    return None if "\0" in text else scrub(text) if encoding else text


def marked_encoding(data: bytes) -> str | None:
    """What a byte order mark states. Writing the text back in it gives the same bytes, the mark included."""
    if data.startswith(codecs.BOM_UTF32_LE):
        return "utf-32"
    if data.startswith(codecs.BOM_UTF32_BE):
        return "utf-32-be"
    return {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16-be"}.get(data[:2])


def decode_document(data: bytes, errors: str = "strict") -> str:
    """Decode a file that an editor may have saved again, with a BOM or as UTF-16."""
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_utf16 else "utf-8-sig", errors)


def timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def time_for_a_name() -> str:
    """The time as a file name that sorts by age."""
    return datetime.now(UTC).strftime("%Y%m%dT%H%M%S%fZ")


# Resume goes through the time of every version.
@functools.lru_cache(maxsize=4096)
def seconds_of(moment: str) -> float:
    """A time as seconds since 1970, or 0 when it cannot be read."""
    try:
        return datetime.fromisoformat(moment).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0


def day_of(moment: str) -> str:
    """The date of a time where this machine is, which is the day that its user would name."""
    try:
        return datetime.fromisoformat(moment).astimezone().date().isoformat()
    except (ValueError, OverflowError, OSError):
        return "undated"


def short_time(moment: str) -> str:
    """`2026-03-01T09:30:12.000Z` as `2026-03-01 09:30Z`."""
    try:
        parsed = datetime.fromisoformat(moment)
        return (parsed.astimezone(UTC) if parsed.tzinfo else parsed).isoformat(" ")[:16] + "Z"
    except (ValueError, OverflowError):
        return "an unknown time"
