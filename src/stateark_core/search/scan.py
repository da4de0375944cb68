"""Search across projects, versions, retired items, journals and text files."""

import functools
import os
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from attrs import evolve

from stateark_core.context import Context
from stateark_core.disk.contents import read_verified
from stateark_core.disk.folder import ProjectFolder
from stateark_core.disk.journal import Journal
from stateark_core.disk.revision import unfinished_revisions
from stateark_core.errors import BusyError, DamagedError, InvalidInputError
from stateark_core.language.terms import terms as search_terms
from stateark_core.logs import suppress_and_log
from stateark_core.model.artifacts import FileEntry, artifact_path
from stateark_core.model.file_names import is_contained
from stateark_core.model.journal import as_unconfirmed
from stateark_core.model.results import SearchHit
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.state import item_key, text_key
from stateark_core.model.text import as_text, fold, one_line
from stateark_core.model.versions import is_label, numbers
from stateark_core.read.head import branch_head
from stateark_core.search.cache import Corpus, statements_of

Status = Literal["current", "unconfirmed", "retired", "past"]
_STATUS_ORDER = ("current", "unconfirmed", "retired", "past")
_SNIPPET_CHARS = 240
_MAX_QUERY_CHARS = 500
# In "why did we drop Redis?", such a word says what kind of hit is wanted, not what it contains.
_INTENT = ("drop", "retir", "reject", "abandon", "decid", "choos", "chose", "pick", "stop", "remov", "switch")
_INTENT_JA = ("理由", "却下", "廃止", "中止", "採用", "決定")


class _Query(NamedTuple):
    phrase: str
    terms: Sequence[str]

    def matches(self, folded: str) -> int:
        return sum(map(folded.__contains__, self.terms))


class _Scored(NamedTuple):
    matched: int
    has_phrase: bool
    hit: SearchHit


def search(context: Context, folders: Sequence[ProjectFolder], text: str) -> list[SearchHit]:
    """Hits that have every term, or failing those, the most. Current ones come first."""
    if not text.strip() or len(text) > _MAX_QUERY_CHARS:
        raise InvalidInputError(f"A search needs a query of 1 to {_MAX_QUERY_CHARS} characters.")
    phrase = " ".join(fold(text).split())
    terms = search_terms(text) or [phrase]
    subjects = [term for term in terms if not (term in _INTENT_JA or (term.startswith(_INTENT) and len(term) < 10))]
    is_question = len(phrase.split()) > 2 or phrase.endswith("?") or not phrase.isascii()
    query = _Query(phrase, subjects if subjects and is_question else terms)

    scored = [each for folder in folders for each in _ProjectSearch(context, folder, query).hits()]
    best = max((each.matched for each in scored), default=0)
    scored = [each for each in scored if each.matched == best]
    scored.sort(key=lambda each: numbers(each.hit.last_version), reverse=True)
    scored.sort(key=lambda each: (_STATUS_ORDER.index(each.hit.status), each.hit.where == "file", not each.has_phrase))
    return [each.hit for each in scored]


class _ProjectSearch:
    def __init__(self, context: Context, folder: ProjectFolder, query: _Query) -> None:
        self._context = context
        self._folder = folder
        self._query = query
        self._index, self._notes = Journal(folder).pending()

    def hits(self) -> Iterator[_Scored]:
        if not self._index.versions:
            return
        corpus = Corpus(self._folder, self._index)
        if corpus.changed and os.access(self._folder.path, os.W_OK):
            with suppress_and_log(BusyError, OSError), self._context.locks.hold(self._folder.slug, wait=False):
                if not unfinished_revisions(self._folder.index().other_names):
                    corpus.write()
        for note in self._notes:
            corpus.add(as_unconfirmed(note), self._index.latest, "journal")
        for field, text, reasons, first, last, origin, folded in corpus.statements.values():
            if (matched := self._query.matches(folded)) and is_label(first) and is_label(last):
                status = self._statuses.get((field, text_key(text))) or ("retired" if origin == "retired" else "past")
                snippet = _snippet(" — ".join(map(str, [text, *reasons])), self._query)
                where = "journal" if origin == "journal" else field
                yield _Scored(matched, self._query.phrase in folded, self._hit(status, where, snippet, first, last))
        yield from self._file_hits(list(corpus.files.values()))

    @functools.cached_property
    def _head(self) -> Savepoint:
        try:
            return branch_head(self._folder, self._index).savepoint
        except DamagedError:
            return Savepoint()

    @functools.cached_property
    def _statuses(self) -> dict[tuple[str, str], Status]:
        doubts = [*self._head.unconfirmed, *map(as_unconfirmed, self._notes)]
        statuses: dict[tuple[str, str], Status] = dict.fromkeys(map(item_key, doubts), "unconfirmed")
        return statuses | dict.fromkeys(map(item_key, statements_of(self._head)), "current")

    @functools.cached_property
    def _current_files(self) -> set[tuple[str, str]]:
        return {(entry.name, entry.sha256 or "") for entry in self._head.files}

    def _hit(self, status: Status, where: str, snippet: str, first: str, last: str) -> SearchHit:
        index = self._index
        return SearchHit(
            project=index.name,
            slug=index.slug,
            status=status,
            where=where,
            snippet=snippet,
            first_version=first,
            last_version=last,
        )

    def _file_hits(self, rows: Sequence[list[Any]]) -> Iterator[_Scored]:
        """One hit for each file and matching line, however many versions of the file have that line."""
        found: dict[tuple[str, str], _Scored] = {}
        scans: dict[str, _Scan | None] = {}
        folded_names = {name: fold(name) for name in {row[0] for row in rows} if is_contained(name)}
        labels = self._index.versions
        for name, sha256, size, first, last in rows:
            if name not in folded_names or first not in labels or last not in labels:
                continue
            if sha256 and sha256 not in scans:
                scans[sha256] = self._scan(name, sha256, size, last)
            scan = scans.get(sha256)
            in_text = scan.terms if scan else ()
            if not (matched := sum([term in folded_names[name] or term in in_text for term in self._query.terms])):
                continue
            status: Status = "current" if (name, sha256) in self._current_files else "past"
            snippet = scan.snippet if scan else "(its name matches)"
            hit = evolve(self._hit(status, "file", snippet, first, last), name=name, line=scan and scan.line)
            if earlier := found.get((name, snippet)):
                newest = max(last, earlier.hit.last_version, key=numbers)
                shown = earlier.hit if earlier.hit.status == "current" else hit
                hit = evolve(shown, first_version=earlier.hit.first_version, last_version=newest)
            found[name, snippet] = _Scored(matched, self._query.phrase in fold(f"{name} {snippet}"), hit)
        yield from found.values()

    def _scan(self, name: str, sha256: str, size: int, label: str) -> "_Scan | None":
        data = self._folder.disk.read_unless_binary(f"{self._folder.version_path(label)}/{artifact_path(name)}")
        looks_whole = data is not None and len(data) == size
        if data == b"" or (looks_whole and not self._query.matches(fold(as_text(data or b"") or ""))):
            return None
        entry = FileEntry(name, size_bytes=size, sha256=sha256)
        try:
            # What a hit quotes is always verified.
            text = as_text(read_verified(self._folder, entry, [label])[0]) or ""
        except DamagedError:
            return None
        folded = fold(text)
        terms = [term for term in self._query.terms if term in folded]
        if not terms:
            return None
        lines = folded.split("\n")
        number = max(
            (place for place, line in enumerate(lines) if any(term in line for term in terms)),
            key=lambda place: (self._query.phrase in lines[place], self._query.matches(lines[place]), -place),
            default=0,
        )
        return _Scan(terms, number + 1, _snippet(text.split("\n")[number], self._query))


class _Scan(NamedTuple):
    terms: Sequence[str]
    line: int
    snippet: str


def _snippet(text: str, query: _Query) -> str:
    if len(text) <= _SNIPPET_CHARS:
        return one_line(text)
    folded = fold(text)
    first = min((place for term in query.terms if (place := folded.find(term)) >= 0), default=0)
    # Folding can change a text's length, so the place is scaled back.
    start = max(first * len(text) // max(len(folded), 1) - _SNIPPET_CHARS // 4, 0)
    end = start + _SNIPPET_CHARS
    return ("…" if start else "") + one_line(text[start:end]) + ("…" if end < len(text) else "")
