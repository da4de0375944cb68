"""The dates that other tools write. One that cannot be read costs only the date."""

import re
import unicodedata
from datetime import UTC, datetime

# The year comes first or the month is a word, so none of them can be read in two ways.
_YEAR_FIRST = r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)"
_WITH_A_MONTHS_NAME = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")


def time_of(value: object) -> str | None:
    """`value`, a written date or seconds since 1970, in ISO 8601. None if it is neither, or lies in the future."""
    for read in (_from_seconds,) if isinstance(value, int | float) else (datetime.fromisoformat, _from_words):
        try:
            moment = read(value).astimezone(UTC)  # type: ignore[arg-type]
        except (ValueError, TypeError, OverflowError, OSError):
            continue
        return moment.isoformat() if moment <= datetime.now(UTC) else None
    return None


def _from_seconds(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _from_words(written: str) -> datetime:
    written = unicodedata.normalize("NFKC", written)
    if day := re.search(_YEAR_FIRST, written):
        return datetime(int(day[1]), int(day[2]), int(day[3]))
    for form in _WITH_A_MONTHS_NAME:
        try:
            return datetime.strptime(" ".join(re.findall(r"\w+", written)), form)
        except ValueError:
            continue
    raise ValueError(written)
