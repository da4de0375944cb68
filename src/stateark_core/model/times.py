"""The time at which something was first said, as a caller gives it."""

from datetime import UTC, date, datetime, timedelta

from stateark_core.errors import InvalidInputError

# Another machine's clock or time zone may be this far ahead.
_LEEWAY = timedelta(days=1)


def original_time(value: str | date) -> str:
    """`value` as a stored timestamp. A day, or a time without a zone, is where this machine is."""
    try:
        moment = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else value.strip()).astimezone(UTC)
    except (ValueError, OverflowError, OSError, AttributeError, TypeError):
        raise InvalidInputError(f"at must be a day or a time, such as 2026-03-01, not {value!r:.60}.") from None
    if moment > datetime.now(UTC) + _LEEWAY:
        raise InvalidInputError(f"at is {moment.date()}, which is in the future.")
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
