"""A search's arguments, checked."""

import math
from datetime import date, datetime, time, timedelta

from attrs import frozen

from stateark_core.errors import InvalidInputError
from stateark_core.language.terms import plain, terms_of_words, words
from stateark_core.model import strict
from stateark_core.model.state import LIST_FIELDS, REJECTED, TEXT_FIELDS
from stateark_core.model.text import fold, quote
from stateark_core.search.entries import CHAT, Entry, split_serials

_MAX_QUERY_CHARS = 500
_FIELDS_BY_KIND = {
    "decision": ("decisions",),
    "requirement": ("requirements",),
    "constraint": ("constraints",),
    "assumption": ("assumptions",),
    "finding": ("validated_findings",),
    "rejected": (REJECTED,),
    "question": ("open_questions",),
    "step": ("next_steps",),
    "risk": ("risk",),
    "summary": TEXT_FIELDS,
    "state": TEXT_FIELDS + LIST_FIELDS,
    "note": ("journal",),
    "title": ("title",),
    "project": ("project",),
    "file": ("file",),
    "chat": (CHAT,),
}
# Whatever a hit has as its `where` is a kind too.
_KINDS = {field: (field,) for fields in _FIELDS_BY_KIND.values() for field in fields} | _FIELDS_BY_KIND


@frozen
class Query:
    text: str
    # The text in the form of `plain`, with single spaces.
    phrase: str
    words: list[str]
    terms: list[str]
    serials: list[str]
    fields: tuple[str, ...]
    # In seconds since 1970. The end is not part of the period.
    period: tuple[float, float] | None

    def admits(self, entry: Entry) -> bool:
        if self.fields and entry.field not in self.fields and entry.origin not in self.fields:
            return False
        return self.period is None or self.time_of(entry) is not None

    def time_of(self, entry: Entry) -> float | None:
        """When in the period the entry was last said or retired."""
        start, end = self.period or (-math.inf, math.inf)
        return max(
            (at for at in (entry.said_at, entry.retired_at) if at is not None and start <= at < end), default=None
        )


def parse_query(text: str | None, since: str | date | None, until: str | date | None, kind: str | None) -> Query:
    text = strict.optional_text(text, "query") or ""
    start, end = _moment(since, "since", days_later=0), _moment(until, "until", days_later=1)
    if len(text) > _MAX_QUERY_CHARS or not (text or start is not None or end is not None):
        raise InvalidInputError(f"A search needs a query of 1 to {_MAX_QUERY_CHARS} characters, or since or until.")
    period = (-math.inf if start is None else start, math.inf if end is None else end)
    if period[0] >= period[1]:
        raise InvalidInputError("since is later than until. For a single day, give both the same date.")
    rest, serials = split_serials(text)
    spelled = list(dict.fromkeys(words(rest)))
    # "Why not SQLite?" asks about SQLite.
    spelled = [word for word in spelled if terms_of_words([word]) != ["not"]] or spelled
    return Query(
        text,
        " ".join(plain(text).split()),
        spelled,
        list(dict.fromkeys(terms_of_words(spelled))),
        list(dict.fromkeys(map(str.lower, serials))),
        _fields(strict.optional_text(kind, "kind")),
        None if start is None and end is None else period,
    )


def _fields(kind: str | None) -> tuple[str, ...]:
    if kind is None:
        return ()
    name = fold(kind).replace(" ", "_")
    if fields := _KINDS.get(name) or _KINDS.get(name.removesuffix("s")) or _KINDS.get(f"{name}s"):
        return fields
    raise InvalidInputError(f"kind must be one of {', '.join(_FIELDS_BY_KIND)}, not {quote(kind, 40)}.")


def _moment(value: str | date | None, name: str, *, days_later: int) -> float | None:
    """A day is the user's own, so it is taken in this machine's time zone, as is a time that names none."""
    text = value.isoformat() if isinstance(value, date) else strict.optional_text(value, name)
    if text is None:
        return None
    try:
        text = fold(text).upper()
        if len(text) > len("2026-03-01"):
            return datetime.fromisoformat(text).timestamp() + days_later / 1000
        return datetime.combine(date.fromisoformat(text) + timedelta(days_later), time()).timestamp()
    except (ValueError, OverflowError, OSError) as error:
        today = date.today()
        raise InvalidInputError(
            f"{name} must be a date such as {today} (today, a {today:%A}), "
            f"or a date and time, not {quote(str(value), 40)}."
        ) from error
