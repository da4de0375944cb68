"""Architecture decision records, in Nygard's style or as MADR."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from stateark_core import ImportedFile, ImportedItem, Importer, InputProblem, Progress, read_document
from stateark_import.dates import time_of
from stateark_import.headings import REJECTED
from stateark_import.markdown import Note, Section, on_one_line, parse, without_links, words_of
from stateark_import.notes import LONGEST_ITEM, approach_and_reason
from stateark_import.places import entries, is_markdown, located, start_of

_FOLDERS = [
    f"{above}{name}"
    for above in ("", "doc/", "docs/", "doc/architecture/", "docs/architecture/")
    for name in ("adr", "adrs", "decisions")
]
_FILE_NAME = r"(?i)(?:adr[-_ ]?)?0*(?P<number>\d{4}-\d\d-\d\d|\d+)(?:[-_ .]|$)"
_NUMBER_IN_TITLE = r"(?i)^(?:adr[-_ ]?\d+[ .:：\-–—]*|\d+[.:：] *|\d{3,} *[-–—] *)"

_STATUS, _DATE = ("status", "ステータス", "状態"), ("date", "日付")
_DECISION = ("decision", "decision outcome", "決定", "決定事項", "決定内容")
_OPTIONS = ("considered options", "options considered", "検討した選択肢")
_ALTERNATIVES = ("alternatives", "alternatives considered", "rejected alternatives", "代替案")

# Matched at the start of a clause of the status, as `words_of` spells it.
_ENDED = r"super[sc]eded|deprecated|廃止|非推奨|置き換え済|置換済"
_REPLACES = r"super[sc]edes"
_STANDINGS = {
    "accepted": r"accepted|approved|承認(?!待)|採用",
    "proposed": r"proposed|draft|提案",
    "rejected": r"rejected|却下|不採用",
}
_CHOSEN = (
    r"(?i)chosen option\W*?[:：][* ]*(?:[\"“「'`](?P<quoted>.+?)[\"”」'`](?!\w)|(?P<plain>.+?)(?:,| because|\.?$))"
)
_MARKED_AS_CHOSEN = r"(?i)(?<!not )\b(?:chosen|selected)\b|(?<!不)採用|✅"
_OPTION_LABEL = r"(?i)^\W*(?:option|alternative) \w{1,2}\b\W*"


def find(path: Path) -> list[Path]:
    stated = [start_of(each).strip() for each in located(path, ".adr-dir")]
    folders = [*located(path, *_FOLDERS), *(path / each for each in stated if each and not os.path.isabs(each))]
    loose = [each for each in entries(path) or [path] if _has_a_records_name(each)]
    if path.name.lower() not in _FOLDERS:
        loose = [each for each in loose if _looks_like_a_record(start_of(each))]
    return [*loose, *(each for folder in folders for each in entries(folder) if _has_a_records_name(each))]


def _has_a_records_name(path: Path) -> bool:
    is_template = words_of(path.stem).removeprefix("adr ").strip("0 ") in ("template", "adr template")
    return is_markdown(path) and bool(re.match(_FILE_NAME, path.stem)) and not is_template


def _looks_like_a_record(text: str) -> bool:
    return any(words_of(line) in _DECISION for line in text.split("\n"))


def read(path: Path, _: Progress) -> Iterator[ImportedFile | InputProblem]:
    record = _Record(path, read_document(path))
    items = list(record.items())
    yield ImportedFile(path, items, record.unread)
    if record.written_date and not record.at:
        message = f'"{record.written_date[:40]}" is no past date that can be read in only one way. Write YYYY-MM-DD.'
        yield InputProblem("date", message)


class _Record:
    def __init__(self, path: Path, text: str) -> None:
        self._text = text
        self._note: Note = parse(text)
        number = re.match(_FILE_NAME, path.stem)
        self._label = f"ADR {number['number'] if number else path.stem}"
        self._title = re.sub(_NUMBER_IN_TITLE, "", self._heading() or path.stem)
        status = without_links(re.sub(r"~~.*?~~", "", self._property(_STATUS)))
        self._clauses = [
            each.strip(" *_.") for each in re.split(r"[\n;,(→、（]|\. (?=[Ss]uper)", status) if words_of(each)
        ]
        self.written_date = self._property(_DATE)
        self.at = time_of(self.written_date or status)
        self.unread: list[str] = []

    def _heading(self) -> str:
        """The last one before the record's own sections, since an editor may have put another above it."""
        titles = (each for each in self._note.top.subsections if each.level == 1 and each is not self._note.title)
        main = self._note.title
        if main is None or words_of(main.title) in (*_STATUS, *_DECISION, "context"):
            main = next(titles, None)
        return self._note.front_matter.get("title") or (main.title if main else "")

    def _section(self, names: tuple[str, ...]) -> Section | None:
        return next((each for each in self._note.top.walk() if words_of(each.title) in names), None)

    def _property(self, names: tuple[str, ...]) -> str:
        """From the front matter, a section, or a line such as `* Status: accepted` or a table's row above them."""
        if value := self._note.front_matter.get(names[0]):
            return value
        if section := self._section(names):
            return "\n".join(line for block in section.blocks for line in block.entries or [block.text])
        line = re.search(rf"(?im)^[-*+•|_ \t]*(?:{'|'.join(names)})[*_ \t]*[:：|][*_ \t]*([^|\n]*)", self._text)
        return line[1].strip() if line else ""

    def _clause(self, pattern: str) -> str | None:
        return next((each.rstrip(")）") for each in self._clauses if re.match(pattern, words_of(each))), None)

    def items(self) -> Iterator[ImportedItem]:
        ended, replaces = self._clause(_ENDED), self._clause(_REPLACES)
        standing = next((name for name, pattern in _STANDINGS.items() if self._clause(pattern)), None)
        decision = self._section(_DECISION)
        if ended or (decision and not self._clauses):
            standing = "accepted"
        if standing is None:
            self.unread.append("")
            return
        # Such as "amended by", which only a reader can weigh.
        if not ended and any(not time_of(each) and each != replaces for each in self._clauses[1:]):
            self.unread.append("Status")
        over = None if standing == "proposed" else f"{self._label} is no longer a proposal"
        yield ImportedItem(
            "open_questions", f"Proposed, not decided: {self._title} ({self._label})", at=self.at, retired=over
        )
        if standing == "rejected":
            yield ImportedItem(REJECTED, self._title, f"{self._label} was rejected", at=self.at)
        elif standing == "accepted":
            gist = self._gist(decision)
            source = f"{self._label}; {replaces[0].lower()}{replaces[1:]}" if replaces and not ended else self._label
            statement = f"{self._title}: {gist}" if gist else self._title
            yield ImportedItem("decisions", f"{statement} ({source})", at=self.at, retired=ended)
            for approach, reason in self._other_options(gist):
                yield ImportedItem(REJECTED, approach, reason, at=self.at, retired=ended)

    def _gist(self, decision: Section | None) -> str:
        """As many whole blocks as an item has room for. The file has the rest."""
        blocks = decision.blocks if decision else []
        starts = (on_one_line(blocks[:number]) for number in range(min(len(blocks), 10), 0, -1))
        gist = next((each for each in starts if 0 < len(each) <= LONGEST_ITEM and not each.endswith((":", "："))), "")
        if not gist or gist != on_one_line(blocks):
            self.unread.append(decision.title if decision else "")
        return without_links(gist)

    def _other_options(self, gist: str) -> Iterator[tuple[str, str]]:
        """None at all unless it is sure which one was chosen."""
        section = self._section(_OPTIONS + _ALTERNATIVES)
        if section is None:
            return
        listed = [each.title for each in section.subsections] or [e for block in section.blocks for e in block.entries]
        options = {
            each: approach_and_reason(re.sub(_OPTION_LABEL, "", without_links(each)) or each) for each in listed if each
        }
        chosen = _chosen(options, gist)
        if words_of(section.title) in _ALTERNATIVES and not chosen:
            said = words_of(f"{self._title} {gist}")
            chosen = [
                each
                for each, (name, _) in options.items()
                if words_of(name) in said or re.search(_MARKED_AS_CHOSEN, each)
            ]
        elif len(chosen) != 1:
            options = {}
        if not options:
            self.unread.append(section.title)
        for entry, (name, remark) in options.items():
            if entry not in chosen:
                why = self._drawbacks(entry, name) or remark
                yield name, f'not chosen in {self._label}, "{self._title}"' + (f": {why}" if why else "")

    def _drawbacks(self, entry: str, name: str) -> str:
        """What MADR lists as bad under the option's own heading."""
        own = (each for each in self._note.top.walk() if words_of(each.title) in (words_of(entry), words_of(name)))
        points = (point for section in own for block in section.blocks for point in block.entries)
        drawbacks = "; ".join(bad[1] for point in points if (bad := re.match(r"(?i)bad, because (.+?)\.?$", point)))
        return drawbacks if len(drawbacks) <= LONGEST_ITEM else ""


def _chosen(options: dict[str, tuple[str, str]], gist: str) -> list[str]:
    stated = re.search(_CHOSEN, gist)
    if not stated:
        return []
    wanted = words_of(stated["quoted"] or stated["plain"])
    exact = [each for each, (name, _) in options.items() if wanted in (words_of(name), words_of(without_links(each)))]
    return exact or [
        each
        for each, (name, _) in options.items()
        if f" {wanted} " in f" {words_of(each)} " or f" {words_of(name)} " in f" {wanted} "
    ]


IMPORTER = Importer("ADR or MADR decision records", find, read, offer=find)
