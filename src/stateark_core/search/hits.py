"""Turning ranked entries into hits. What a hit quotes of a file is read from the version, and verified."""

import math
import re
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING

from attrs import evolve

from stateark_core.errors import DamagedError
from stateark_core.language.terms import plain, terms
from stateark_core.logs import suppress_and_log
from stateark_core.model.chats import Turn
from stateark_core.model.file_names import is_contained
from stateark_core.model.results import SearchHit
from stateark_core.model.text import clip, one_line
from stateark_core.model.versions import is_label, numbers
from stateark_core.search.entries import split_serials
from stateark_core.search.indexes import Indexed
from stateark_core.search.passages import text_of
from stateark_core.search.query import Query
from stateark_core.search.ranking import Candidate, order

if TYPE_CHECKING:
    from stateark_core.search.turns import TurnReader

_SNIPPET_CHARS, _CONTEXT_CHARS = 240, 120
_NAME_MATCHES = "(its name matches)"
# So many of the best entries are read, to see whether they have the query just as it was written.
_LOOKED_AT_CLOSELY = 30
_HAS_THE_PHRASE = 1.3
_END_OF_SENTENCE = re.compile("[\n。]")
_REMEMBERED_CHARS = 16_000_000


class Texts:
    """The texts of entries, for the length of one search."""

    def __init__(self) -> None:
        self._files: dict[tuple[Indexed, int], str] = {}
        self._chars = 0
        self._turns: TurnReader | None = None

    def turn(self, candidate: Candidate, later: int = 0) -> Turn | None:
        """The turn that `candidate` is, or the one so many turns `later`."""
        from stateark_core.search.turns import TurnReader

        self._turns = self._turns or TurnReader()
        return self._turns.turn(candidate.project.folder, candidate.entry.chat, candidate.entry.line + later)

    def close(self) -> None:
        if self._turns:
            self._turns.close()

    def of(self, candidate: Candidate) -> str:
        """Empty for a passage of a file that is damaged or gone."""
        project, entry = candidate.project, candidate.entry
        if entry.chat:
            return _words_of(self.turn(candidate))
        if not entry.name:
            return entry.whole_text
        key = project, entry.file
        if key not in self._files:
            if self._chars > _REMEMBERED_CHARS:
                self._files, self._chars = {}, 0
            self._files[key], file = "", project.index.file(entry.file)
            if entry.end and is_label(entry.last) and is_contained(file.name):
                with suppress_and_log(DamagedError):
                    self._files[key] = text_of(project.folder, file, entry.last)
            self._chars += len(self._files[key])
        return self._files[key][entry.start : entry.end]


class QueryTerms(dict[str, set[str]]):
    """Which of the query's terms each piece of text between spaces has, worked out once."""

    def __init__(self, rarities: dict[str, float]) -> None:
        self.rarities = rarities

    def rarity_in(self, text: str) -> float:
        return math.fsum(map(self.rarities.__getitem__, set().union(*map(self.__getitem__, text.split()))))

    def __missing__(self, piece: str) -> set[str]:
        rest, serials = split_serials(piece)
        self[piece] = found = self.rarities.keys() & [*terms(rest), *map(str.lower, serials)]
        return found


def looked_at_closely(ranked: list[Candidate], query: Query, wanted: QueryTerms, texts: Texts) -> list[Candidate]:
    """The index knows nothing of which words stand together, or of signs, as in `C++`."""
    best, whole = ranked[:_LOOKED_AT_CLOSELY], sum(wanted.rarities.values())
    for candidate in best:
        text = f"{texts.of(candidate)}\n{candidate.entry.name}"
        if len(wanted.rarities) > 1:
            candidate.score *= 1 + max(map(wanted.rarity_in, _END_OF_SENTENCE.split(text))) / whole
        if query.phrase in " ".join(plain(text).split()):
            candidate.score *= _HAS_THE_PHRASE
    return sorted(best, key=order) + ranked[_LOOKED_AT_CLOSELY:]


class HitWriter:
    def __init__(self, query: Query, wanted: QueryTerms, texts: Texts) -> None:
        self._query = query
        self._wanted = wanted
        self._texts = texts
        self._turns_shown: set[object] = set()
        self._parts = [*(plain(word) for word in query.words if terms(word)), *query.serials]

    def hits(self, ranked: Iterable[Candidate], most: int | None, most_partial: int) -> list[SearchHit]:
        """At most `most`. Past the first `most_partial`, only those that have every term."""
        found: dict[object, SearchHit] = {}
        for candidate in ranked:
            if len(found) == most:
                break
            if (candidate.has_every_term or len(found) < most_partial) and (hit := self._hit(candidate)):
                # A line is shown once, however many versions of its passage there were.
                key = (hit.slug, hit.name, hit.snippet) if hit.name else candidate
                if key in found and found[key].status == hit.status == "current" and found[key].line != hit.line:
                    key = candidate
                found[key] = _merged(found[key], hit) if key in found else hit
        return list(found.values())

    def _hit(self, candidate: Candidate) -> SearchHit | None:
        entry, line = candidate.entry, None
        if entry.chat:
            return self._turn_hit(candidate)
        if not entry.name:
            reasons = [entry.reason, *entry.retirements.split("\n")]
            snippet = " — ".join(self._shortened(text) for text in [entry.text, *reasons] if text)
        elif best := self._best_line(candidate):
            line, snippet = best
        elif not entry.start and (self._worth(entry.name) or not self._query.text):
            snippet = _NAME_MATCHES if self._query.text else "(no text)"
        else:
            return None
        return SearchHit(
            project=candidate.project.index.facts["name"],
            slug=candidate.project.folder.slug,
            status=entry.status,
            where="journal" if entry.origin == "journal" else entry.field,
            snippet=snippet,
            first_version=entry.first,
            last_version=entry.last,
            name=entry.name or None,
            line=line,
            by_meaning_alone=candidate.by_meaning_alone,
            date=_day(entry.said_at),
            retired_date=_day(entry.retired_at) if entry.status == "retired" else None,
            reason=(entry.status == "retired" and clip(entry.retirement_reason, 1000)) or None,
        )

    def _turn_hit(self, candidate: Candidate) -> SearchHit | None:
        from stateark_core.search.turns import version_before

        if (turn := self._texts.turn(candidate)) is None:
            return None
        folder, entry, text = candidate.project.folder, candidate.entry, _words_of(turn)
        # Unless the other one adds more of the query, the neighbour shown is the rest of the exchange.
        sides = (self._texts.turn(candidate, later) for later in ((1, -1) if turn.role == "user" else (-1, 1)))
        unseen = (each for each in sides if each and (folder, entry.chat, each.number) not in self._turns_shown)
        self._turns_shown.add((folder, entry.chat, turn.number))
        beside = max(unseen, key=lambda each: self._wanted.rarity_in(f"{text} {each.text}"), default=None)
        version = version_before(folder, entry.said_at or 0)
        return SearchHit(
            project=folder.name() or folder.slug,
            slug=folder.slug,
            status=entry.status,
            where=entry.field,
            snippet=self._shortened(text),
            first_version=version,
            last_version=version,
            date=_day(entry.said_at),
            chat=entry.chat,
            turn=turn.number,
            role=turn.role,
            context=self._context(beside) if beside else None,
        )

    def _context(self, turn: Turn) -> str:
        return f"#{turn.number} {turn.role}: {self._shortened(_words_of(turn), _CONTEXT_CHARS)}"

    def _best_line(self, candidate: Candidate) -> tuple[int, str] | None:
        lines = self._texts.of(candidate).split("\n")
        rated = [(self._worth(line), -place) for place, line in enumerate(lines) if line.strip()]
        worth, place = max(rated, default=(None, 0))
        # A passage that was found by its date or its meaning is shown by its first line.
        if worth is None or (not worth and not candidate.entry.start and self._worth(candidate.entry.name)):
            return None
        return candidate.entry.line - place, self._shortened(lines[-place])

    def _worth(self, text: str) -> float:
        """How much of the query `text` has."""
        if not self._query.text:
            return 0
        unaccented = plain(text)
        parts = sum(map(unaccented.__contains__, self._parts))
        return self._wanted.rarity_in(text) + 0.01 * parts + (self._query.phrase in unaccented)

    def _shortened(self, text: str, most: int = _SNIPPET_CHARS) -> str:
        if len(text) <= most:
            return one_line(text)
        starts = range(0, len(text) - most // 2, most // 2)
        start = max(starts, key=lambda start: self._worth(text[start : start + most]))
        end = start + most
        return ("…" if start else "") + one_line(text[start:end]) + ("…" if end < len(text) else "")


def _words_of(turn: Turn | None) -> str:
    return "\n".join([turn.text, *turn.files]).strip() if turn else ""


def _merged(one: SearchHit, other: SearchHit) -> SearchHit:
    shown = max(one, other, key=lambda hit: (hit.status == "current", numbers(hit.last_version)))
    oldest = min(one, other, key=lambda hit: numbers(hit.first_version))
    newest = max(one.last_version, other.last_version, key=numbers)
    return evolve(shown, first_version=oldest.first_version, date=oldest.date, last_version=newest)


def _day(seconds: float | None) -> str | None:
    try:
        return None if seconds is None else datetime.fromtimestamp(seconds).date().isoformat()
    except (ValueError, OverflowError, OSError):
        return None
