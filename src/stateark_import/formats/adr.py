"""Architecture decision records, in Nygard's style or as MADR."""

import contextlib
import functools
import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, ImportedItem, Importer, InputProblem, Progress, read_document
from stateark_import.adr_options import options_of
from stateark_import.dates import time_of
from stateark_import.headings import REJECTED
from stateark_import.markdown import on_one_line, parse, without_links, words_of
from stateark_import.notes import LONGEST_ITEM
from stateark_import.places import entries, is_markdown, located, start_of

_FOLDERS = [
    f"{above}{name}"
    for above in ("", "doc/", "docs/", "doc/architecture/", "docs/architecture/")
    for name in ("adr", "adrs", "decisions")
]
_FILE_NAME = r"(?i)(?:adr[-_ ]?)?0*(?P<number>\d{4}-\d\d-\d\d|\d+)(?:[-_ .]|$)"
_NUMBER_IN_TITLE = r"(?i)^(?:adr[-_ ]?\d+[ .:：\-–—]*|\d+[.:：] +|\d{3,} *[-–—] *|0\d+ +)"

_STATUS, _DATE = ("status", "ステータス", "状態"), ("date", "日付")
_CONTEXT = ("context", "context and problem statement", "背景", "コンテキスト")
_DECISION = ("decision", "decision outcome", "決定", "決定事項", "決定内容")

# Each is matched at the start of a clause of the status, as `words_of` spells it.
_ENDED = r"super[sc]eded|deprecated|廃止|非推奨|置き換え済|置換済"
_REPLACES = r"super[sc]edes"
# Matches only where one record's name ends the line. Any other words may mean just a part of that record.
_ONE_RECORD = r"(?i)[\W_]*?(?:\[(?:adr[-_ ]?)?0*(\d+)\b[^\]]*\]\([^)]*\)|(?:adr[-_ ]?)?0*(\d+))[\W_]*"
_STANDINGS = {
    "accepted": r"accepted|approved|承認(?:済|\b)|採用(?:済|\b)",
    "proposed": r"proposed|draft|提案",
    "rejected": r"rejected|却下|不採用",
}
_BETWEEN_CLAUSES = r"[\n;,(→、（]|\. (?=[Ss]uper)"


def find(path: Path) -> list[Path]:
    stated = [start_of(each).strip() for each in located(path, ".adr-dir")]
    folders = [*located(path, *_FOLDERS), *(path / each for each in stated if each and not Path(each).anchor)]
    loose = [each for each in entries(path) or [path] if _has_a_records_name(each)]
    if path.name.lower() not in _FOLDERS:
        loose = [each for each in loose if any(words_of(line) in _DECISION for line in start_of(each).split("\n"))]
    return [*loose, *(each for folder in folders for each in entries(folder) if _has_a_records_name(each))]


def _has_a_records_name(path: Path) -> bool:
    is_template = re.fullmatch(r"(?i)(?:adr|[\W\d_])*template", path.stem)
    return is_markdown(path) and bool(re.match(_FILE_NAME, path.stem)) and not is_template


def read(path: Path, _: Progress) -> Iterator[ImportedFile | InputProblem]:
    record = _Record(path, read_document(path))
    items = list(record.items(_successors(path.parent).get(record.label)))
    yield ImportedFile(path, items, record.unread)
    if record.written_date and not record.at:
        message = f'"{record.written_date[:40]}" is no past date that can be read in only one way. Write YYYY-MM-DD.'
        yield InputProblem("date", message)


def _successors(folder: Path) -> dict[str, str]:
    """The label of the record that supersedes each other one. People often leave the old record as it was."""
    files = []
    with contextlib.suppress(OSError), os.scandir(folder) as found:
        files = [(each.name, each.stat()) for each in found if each.is_file(follow_symlinks=False)]
    return _read_successors(folder, tuple(sorted((name, stat.st_size, stat.st_mtime_ns) for name, stat in files)))


@functools.lru_cache(maxsize=1)
def _read_successors(folder: Path, files: tuple[tuple[str, int, int], ...]) -> dict[str, str]:
    """`files` has each one's name, size and time, so that a folder is read again only when it has changed."""
    texts = {path: start_of(path) for path in (folder / name for name, _, _ in files) if _has_a_records_name(path)}
    labels = [_label_of(path) for path in texts]
    records = [_Record(path, text) for path, text in texts.items() if re.search(_REPLACES, text.lower())]
    # Two branches may have taken the same number.
    return {old: each.label for each in records for old in each.superseded() if labels.count(old) == 1}


def _label_of(path: Path) -> str:
    number = re.match(_FILE_NAME, path.stem)
    return f"ADR {number['number'] if number else path.stem}"


def _label_in(reference: str) -> str | None:
    named = re.fullmatch(_ONE_RECORD, reference)
    return f"ADR {named[1] or named[2]}" if named else None


class _Record:
    """An item's text holds nothing that a later status changes, so that a later import can retire it."""

    def __init__(self, path: Path, text: str) -> None:
        self._text = text
        self._note = parse(text)
        self._decision = self._note.section(_DECISION)
        self.label = _label_of(path)
        self._title = re.sub(_NUMBER_IN_TITLE, "", self._heading() or path.stem)
        status = without_links(re.sub(r"~~.*?~~", "", self._property(_STATUS)))
        self._clauses = [each.strip(" *_.)）") for each in re.split(_BETWEEN_CLAUSES, status) if words_of(each)]
        self.written_date = self._property(_DATE)
        self.at = time_of(self.written_date or status)
        self.unread: list[str] = []

    def _heading(self) -> str:
        """The last main one before the record's own sections, since an editor may have put another above it."""
        sections = list(self._note.top.walk())[1:]
        before = list(
            itertools.takewhile(lambda each: words_of(each.title) not in _STATUS + _CONTEXT + _DECISION, sections)
        )
        main = min(reversed(before), key=lambda each: each.level, default=None)
        return main.title if main else self._note.front_matter.get("title", "")

    def _property(self, names: tuple[str, ...]) -> str:
        """From the front matter, a section, or a line such as `* Status: accepted`, which may be a table's row."""
        if value := self._note.front_matter.get(names[0]):
            return value
        if section := self._note.section(names):
            return "\n".join(line for block in section.blocks for line in block.entries or [block.text])
        pattern = rf"(?im)^(?:[^\w\n]|[\d_]){{0,12}}(?:{'|'.join(names)})[*_ \t]*[:：|][*_ \t]*(.*)"
        line = re.search(pattern, self._text)
        return line[1].strip(" |") if line else ""

    def _clause(self, pattern: str) -> str | None:
        return next((each for each in self._clauses if re.match(pattern, words_of(each))), None)

    def _standing(self) -> str | None:
        """The last that the status names. A clause that names several is the template's own list."""
        for clause in map(words_of, reversed(self._clauses)):
            named = [name for name, pattern in _STANDINGS.items() if re.search(rf"\b(?:{pattern})", clause)]
            if len(named) == 1 and re.match(_STANDINGS[named[0]], clause):
                return named[0]
        is_implied = self._clause(_REPLACES) == self._clauses[0] if self._clauses else self._decision
        return "accepted" if is_implied else None

    def superseded(self) -> list[str]:
        """The labels of the records that this one wholly replaces. A proposal replaces nothing yet."""
        in_status = re.findall(rf"(?im)(?:^|[.,;(])[ *_]*{_REPLACES}(.*)", self._property(_STATUS))
        labels = map(_label_in, [*in_status, self._property(("supersedes",))])
        was_accepted = self._clause(_ENDED) or self._standing() == "accepted"
        return [each for each in labels if each and each != self.label and was_accepted]

    def items(self, successor: str | None) -> Iterator[ImportedItem]:
        """`successor` is a record that says it supersedes this one."""
        stated = self._property(("superseded-by", "superseded_by", "superseded by"))
        successor = _label_in(stated) or successor
        ended = self._clause(_ENDED) or (f"Superseded by {successor}" if successor else None)
        replaces = self._clause(_REPLACES)
        standing = "accepted" if ended else self._standing()
        if standing is None:
            self.unread.append("")
            return
        # Such as "amended by", which only a reader can weigh.
        says_more = any(not time_of(each) and each != replaces for each in self._clauses[1:])
        if not ended and (says_more or re.search(r"\d", stated)):
            self.unread.append("its status")
        proposal = f"Proposed, not decided: {self._title} ({self.label})"
        settled = None if standing == "proposed" else f"{self.label} is no longer a proposal"
        yield ImportedItem("open_questions", proposal, at=self.at, retired=settled)
        if standing == "rejected":
            yield ImportedItem(REJECTED, self._title, f"{self.label} was rejected", at=self.at)
        elif standing == "accepted":
            yield from self._decided(ended, replaces)

    def _decided(self, ended: str | None, replaces: str | None) -> Iterator[ImportedItem]:
        gist = self._gist()
        statement = f"{self._title}: {gist}" if gist else self._title
        source = f"{self.label}; {replaces}" if replaces else self.label
        options = options_of(self._note, statement, self._decision)
        if words_of(options.chosen) not in words_of(statement):
            # "We take option B" does not stand alone.
            source += f"; chosen: {options.chosen}"
        yield ImportedItem("decisions", f"{statement} ({source})", at=self.at, retired=ended)
        if not options.all_sure:
            self.unread.append("its options")
        for name, why in options.rejected:
            reason = f'not chosen in {self.label}, "{self._title}"' + (f": {why}" if why else "")
            yield ImportedItem(REJECTED, name, reason, at=self.at, retired=ended)
        if ended:
            self.unread.clear()

    def _gist(self) -> str:
        """As many whole blocks as an item has room for. The file has the rest."""
        blocks = self._decision.blocks if self._decision else []
        starts = (on_one_line(blocks[:number]) for number in range(min(len(blocks), 10), 0, -1))
        gist = next((each for each in starts if 0 < len(each) <= LONGEST_ITEM and not each.endswith((":", "："))), "")
        if not gist or gist != on_one_line(blocks):
            self.unread.append("its decision")
        return without_links(gist)


IMPORTER = Importer("ADR or MADR decision records", find, read, offer=find)
