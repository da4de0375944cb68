"""One project's FTS5 index. It lives in memory, so no file is ever held open or half-changed."""

import json
import math
import operator
import sqlite3
import threading
import weakref
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import attrs

from stateark_core.errors import StateArkError
from stateark_core.language.terms import TERMS_VERSION, is_unspaced, plain, terms_of_words, words
from stateark_core.model import codec
from stateark_core.model.artifacts import FileEntry
from stateark_core.search.entries import Entry, split_serials

# Raise the number with any change to what is indexed, or how.
LAYOUT = f"StateArk word index 4, terms {TERMS_VERSION}"
_COLUMNS = [field.name for field in attrs.fields(Entry)]
_ROW_OF = operator.attrgetter(*_COLUMNS)
_SCHEMA = f"""
    PRAGMA page_size = 1024;
    CREATE TABLE about (facts, vocabulary);
    CREATE TABLE entries (id INTEGER PRIMARY KEY, {", ".join(f'"{column}"' for column in _COLUMNS[1:])});
    CREATE TABLE files (id INTEGER PRIMARY KEY, name, sha256, row_and_passages);
    CREATE VIRTUAL TABLE words USING fts5(terms, content='', tokenize="ascii tokenchars '.'");
"""
# What a connection takes beside its data.
_OVERHEAD_BYTES = 150_000
_LOADED_ROW_BYTES = 700
_MOST_REMEMBERED = 100_000
# Python cannot save and load a database where SQLite is older than 3.36.
CAN_BE_STORED = hasattr(sqlite3.Connection, "serialize")


class _Speller(dict[str, str]):
    """The terms of what stands between two spaces, worked out once. Most of a text is repeats."""

    def __init__(self) -> None:
        self.words: set[str] = set()

    def terms_of(self, text: str) -> str:
        return " ".join(map(self.__getitem__, text.split()))

    def __missing__(self, piece: str) -> str:
        spelled = words(piece)
        self.words.update(word for word in spelled if not is_unspaced(word))
        self[piece] = found = " ".join(terms_of_words(spelled))
        return found


class WordIndex:
    """Filled by one thread until `finish`, and only read from then on."""

    def __init__(self, stored: bytes | None = None, earlier: "WordIndex | None" = None) -> None:
        """If `earlier` proves to be a copy of the same index, what it has loaded is not loaded again."""
        self._database = database = sqlite3.connect(":memory:", check_same_thread=False)
        weakref.finalize(self, database.close)
        self._guard = threading.Lock()
        # What the index was built from, as `catch_up` left it.
        self.facts: dict[str, Any] = {}
        # Each word once, a line each, for finding parts of words.
        self.vocabulary = ""
        self.size = 0
        self._stored_bytes = len(stored or b"")
        # By id, the rows of entries that have been read or written. Fetching them is most of what a search takes.
        self._loaded: dict[int, tuple[Any, ...]] = {}
        self._speller = _Speller()
        self._new_terms: list[tuple[int, str]] = []
        if stored:
            database.deserialize(stored)
            facts, self.vocabulary = self._rows("SELECT * FROM about")[0]
            self.facts = json.loads(facts)
            self.size = self._rows("SELECT count(*) FROM entries")[0][0]
            if earlier and earlier.facts == self.facts:
                self._loaded = earlier._loaded.copy()
        # Stored text must not reach a temporary file, which no purge would find.
        database.executescript("PRAGMA temp_store = MEMORY; PRAGMA cache_size = -256;")
        if not stored:
            try:
                database.executescript(_SCHEMA)
            except sqlite3.OperationalError as error:
                raise StateArkError(f"Search needs a Python whose SQLite has FTS5 ({error}).") from error

    @property
    def memory_bytes(self) -> int:
        return self._stored_bytes + _OVERHEAD_BYTES + len(self._loaded) * _LOADED_ROW_BYTES

    def matches(self, term: str) -> dict[int, float]:
        """The entries that have `term`, each with BM25's weight for its count and the entry's length."""
        rows = self._rows("SELECT rowid, bm25(words) FROM words WHERE words MATCH ?", f'"{term}"')
        # FTS5 multiplies by the term's rarity in this project. Ranking uses that in all projects instead.
        rarity = math.log((self.size - len(rows) + 0.5) / (len(rows) + 0.5))
        return {entry: -score / (rarity if rarity > 0 else 1e-6) for entry, score in rows}

    def with_serial(self, part: str) -> list[int]:
        return [row[0] for row in self._rows("SELECT id FROM entries WHERE instr(serials, ?)", part)]

    def entries(self, ids: Collection[int] | None = None) -> list[Entry]:
        if ids is None and len(self._loaded) < self.size:
            self._loaded = {row[0]: row for row in self._rows("SELECT * FROM entries")}
        loaded = self._loaded
        if wanted := [each for each in ids or () if each not in loaded]:
            chosen = "SELECT * FROM entries WHERE id IN (SELECT value FROM json_each(?))"
            loaded |= {row[0]: row for row in self._rows(chosen, str(wanted))}
        return [Entry(*loaded[each]) for each in sorted(loaded if ids is None else ids) if each in loaded]

    def file(self, number: int) -> FileEntry:
        stored = self._rows("SELECT row_and_passages FROM files WHERE id = ?", number)[0][0]
        return codec.structure(json.loads(stored)[0], FileEntry)

    def files(self) -> dict[tuple[str, str], tuple[int, str]]:
        """By name and hash, each file's number, and JSON of its row in the manifest and its passages."""
        rows = self._rows("SELECT name, sha256, id, row_and_passages FROM files")
        return {(name, sha256): (number, stored) for name, sha256, number, stored in rows}

    def add_words(self, entry: Entry, text: str) -> None:
        text, serials = split_serials(text)
        entry.serials = " ".join(serials).lower()
        self._new_terms.append((entry.id, self._speller.terms_of(text)))
        if len(self._new_terms) >= 1000:
            self._write_terms()

    def remove_words(self, entry: Entry) -> None:
        """For a statement of an earlier build, before it changes."""
        spelled = self._speller.terms_of(split_serials(entry.whole_text)[0])
        self._database.execute("INSERT INTO words (words, rowid, terms) VALUES ('delete', ?, ?)", (entry.id, spelled))

    def finish(self, entries: Collection[Entry], new_files: Iterable[Sequence[object]], facts: dict[str, Any]) -> None:
        """`entries` are all that the index now has. An index that had some before must have given them all."""
        self._write_terms()
        known = self.vocabulary.split()
        self.vocabulary = "\n".join(sorted([*known, *set(map(plain, self._speller.words)).difference(known)]))
        self.facts, self.size, self._speller = facts, len(entries), _Speller()
        before, self._loaded = self._loaded, {row[0]: row for row in map(_ROW_OF, entries)}
        with self._database as database:
            database.executemany("DELETE FROM entries WHERE id = ?", zip(before.keys() - self._loaded.keys()))
            database.executemany(
                f"REPLACE INTO entries VALUES ({', '.join('?' * len(_COLUMNS))})",
                (row for number, row in self._loaded.items() if before.get(number) != row),
            )
            database.executemany("INSERT INTO files VALUES (?, ?, ?, ?)", new_files)
            database.execute("DELETE FROM about")
            database.execute("INSERT INTO about VALUES (?, ?)", (json.dumps(facts), self.vocabulary))
        self._stored_bytes = self._rows("PRAGMA page_count")[0][0] * 1024

    def to_bytes(self) -> bytes:
        with self._guard:
            return self._database.serialize()

    def _write_terms(self) -> None:
        self._database.executemany("INSERT INTO words (rowid, terms) VALUES (?, ?)", self._new_terms)
        self._new_terms.clear()
        if len(self._speller) > _MOST_REMEMBERED:
            self._speller.clear()

    def _rows(self, statement: str, *values: object) -> list[Any]:
        with self._guard:
            return self._database.execute(statement, values).fetchall()
