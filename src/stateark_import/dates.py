"""The dates that other tools write. One that cannot be read costs only the date."""

import contextlib
import re
import time
import unicodedata
from datetime import UTC, datetime
from typing import Any

# The year comes first or the month is a word, so none of them can be read in two ways.
_YEAR_FIRST = r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)(?!\d)"
_WITH_A_MONTHS_NAME = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y")


def time_of(value: Any) -> str | None:
    """`value`, a written date or seconds since 1970, in ISO 8601. None if it is neither, or lies in the future."""
    try:
        moment = _from_text(value) if isinstance(value, str) else datetime.fromtimestamp(float(value), UTC)
        return moment.astimezone(UTC).isoformat() if moment.timestamp() <= time.time() else None
    except (ValueError, TypeError, OverflowError, OSError):
        return None


def _from_text(written: str) -> datetime:
    with contextlib.suppress(ValueError):
        return datetime.fromisoformat(written)
    written = unicodedata.normalize("NFKC", written)
    if day := re.search(_YEAR_FIRST, written):
        return datetime(int(day[1]), int(day[2]), int(day[3]))
    for form in _WITH_A_MONTHS_NAME:
        with contextlib.suppress(ValueError):
            return datetime.strptime(" ".join(re.findall(r"\w+", written)), form)
    raise ValueError(written)
