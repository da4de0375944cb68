"""From a free Markdown note to items. What no heading or category explains is named as unread, never guessed."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from stateark_core import ImportedFile, ImportedItem
from stateark_import.dates import time_of
from stateark_import.headings import REJECTED, TEXT_FIELDS, field_of
from stateark_import.markdown import Block, Note, Section, on_one_line, words_of

LONGEST_ITEM = 600
_LONGEST_TEXT = 1500
# What each entry of a list must repeat in order to stand alone, such as "Never do these".
_LONGEST_LEAD_IN = 80
_OPENING = "its opening"
_NOTHING = ("", "none", "none yet", "n a", "tbd", "なし", "特になし", "未定")

STAMP = r"\\?\[(?P<stamp>\d{4}-\d\d-\d\d[^\]\\\n]*)\\?\][ \t]*[-–:]?[ \t]*"
CATEGORY = r"\[(?P<category>[^\[\]()\d]{2,30})\][ \t]+"
_CHECKBOX = r"\[(?P<mark>[ xX])\][ \t]+"
_STRUCK_OUT = r"~~(?P<text>[^~]+)~~(?P<remark>.*)"
# These only hint that a step or an issue is over, so the model judges it.
_OVER = r"(?:\b(?:done|completed?|resolved|fixed)\b|(?<!未)完了|済)"
_OVER_IN_HEADING = rf"(?i)[✅✔✓☑]|{_OVER}"
_OVER_IN_ENTRY = rf"(?i)[✅✔✓☑]|[(（\[【][^()（）\[\]]{{0,4}}{_OVER}|(?:^|[-–—:：])[ *]*{_OVER}み?[ *]*(?:[:：.。]|$)"


def approach_and_reason(entry: str) -> tuple[str, str]:
    approach, *reason = re.split(r"(?<!\*\*):\*\* | [-–—]{1,2} |: |：", entry, maxsplit=1)
    return approach.strip("* "), "".join(reason).strip()


class NoteReader:
    """`scope` goes before each item, and `at` dates it.

    Only a note `about_the_project` can give its summary and current state. `categories` are the words in
    brackets that the format has beside the common headings, if it has categories at all.
    """

    def __init__(
        self,
        *,
        scope: str = "",
        at: str | None = None,
        about_the_project: bool = False,
        categories: Mapping[str, str] | None = None,
    ) -> None:
        self._scope = [scope] if scope else []
        self._at = at
        self._about_the_project = about_the_project
        self._categories = categories
        self._items: list[ImportedItem] = []
        self._unread: list[str] = []
        # The outermost heading of what is being read.
        self._part = _OPENING

    def read(self, path: Path, note: Note, *, opening: str | None = None) -> ImportedFile:
        """`opening` is the field of what stands under no heading but the title, if the format tells that."""
        self._blocks(note.top.blocks, opening, self._scope)
        for section in note.top.subsections:
            self._part = _OPENING if section is note.title else section.title
            if section is not note.title:
                self._section(section, self._scope)
                continue
            if field := field_of(section.title):
                self._blocks(section.blocks, field, self._scope)
            else:
                self._blocks(section.blocks, opening, [*self._scope, section.title])
            for inner in section.subsections:
                self._part = inner.title
                self._section(inner, self._scope)
        unread = list(dict.fromkeys(self._unread))
        return ImportedFile(path, self._items, unread if self._items or not unread else [""])

    def _section(self, section: Section, context: Sequence[str], inherited: str | None = None) -> None:
        own, inner = field_of(section.title), [*context, section.title]
        if own is None and inherited in ("decisions", REJECTED):
            # There, a heading names one item. In the other lists it names a group.
            parts = (Block("paragraph", f"{each.title}:") for each in section.walk())
            blocks = [block for part, each in zip(parts, section.walk(), strict=True) for block in (part, *each.blocks)]
            self._entry(on_one_line(blocks).removesuffix(":"), inherited, context)
            return
        field = own or inherited
        ends_in_prose = section.blocks and section.blocks[-1].kind == "paragraph"
        if ends_in_prose and section.subsections and field not in TEXT_FIELDS:
            # The prose may say what the subsections are, as in "Never do any of these".
            field = own = None
        self._blocks(section.blocks, field, context if own else inner)
        if own in TEXT_FIELDS:
            field = own = None
        for each in section.subsections:
            self._section(each, context if own else inner, field)

    def _blocks(self, blocks: Sequence[Block], field: str | None, context: Sequence[str]) -> None:
        if field in TEXT_FIELDS:
            self._text(blocks, field, context)
            return
        is_prose = all(each.kind in ("paragraph", "rule") and not each.text.endswith((":", "：")) for each in blocks)
        lead_in = ""
        for block, following in zip(blocks, [*blocks[1:], Block("rule")], strict=False):
            if block.kind == "rule":
                # What follows a line across the page is no longer under the heading.
                field = None
            elif block.kind == "list":
                self._list(block, field, context, lead_in)
            elif block.kind == "other":
                self._unread.append(self._part)
            elif re.match(STAMP, block.text):
                # A log's lines are appended under whichever heading comes last.
                self._entry(block.text, field if field == "decisions" else None, context)
            elif following.kind == "list":
                lead_in = block.text
                continue
            else:
                self._entry(block.text, field if is_prose else None, context)
            lead_in = ""

    def _list(self, block: Block, field: str | None, context: Sequence[str], lead_in: str) -> None:
        if (named := field_of(lead_in)) and named not in TEXT_FIELDS:
            field = named
        elif lead_in and (field is None or len(lead_in) > _LONGEST_LEAD_IN):
            field = None
            self._unread.append(self._part)
        elif lead_in:
            context = [*context, lead_in]
        for entry in block.entries:
            self._entry(entry, field, context)

    def _text(self, blocks: Sequence[Block], field: str, context: Sequence[str]) -> None:
        own = next((blocks[:number] for number, each in enumerate(blocks) if _ends_a_text(each)), blocks)
        lines = [line for each in own for line in ([f"- {entry}" for entry in each.entries] or [each.text])]
        text = "\n".join(lines)
        fits = self._about_the_project and not context and all(each.text for each in own) and len(text) <= _LONGEST_TEXT
        if fits and words_of(text) not in _NOTHING:
            self._items.append(ImportedItem(field, text, at=self._at))
        if any(each.kind != "rule" for each in (blocks[len(own) :] if fits else blocks)):
            self._unread.append(self._part)

    def _entry(self, text: str, field: str | None, context: Sequence[str]) -> None:
        at, retired = self._at, None
        if self._categories is not None and (marked := re.match(CATEGORY, text)):
            category, text, context = marked["category"], text[marked.end() :], self._scope
            field = self._categories.get(words_of(category)) or field_of(category)
        if not text or len(text) > LONGEST_ITEM or field is None or field in TEXT_FIELDS:
            self._unread.append(self._part)
            return
        if box := re.match(_CHECKBOX, text):
            is_ticked, has_open_part = box["mark"] != " ", "[ ] " in text[box.end() :]
            if not (is_ticked and has_open_part):
                text = text[box.end() :]
                retired = "ticked off" if is_ticked and field in ("next_steps", "open_questions") else None
        if stamped := re.match(STAMP, text):
            text, at = text[stamped.end() :], time_of(stamped["stamp"]) or at
        if struck := re.fullmatch(_STRUCK_OUT, text):
            text, retired = struck["text"], struck["remark"].strip(" -–—:") or "struck out"
        if not (box or retired) and _may_be_over(text, field, context):
            self._unread.append(self._part)
        elif words_of(text) not in _NOTHING:
            text, reason = approach_and_reason(text) if field == REJECTED else (text, "")
            prefix = "".join(f"{each.strip('*').rstrip(':：.。*')}: " for each in context)
            self._items.append(ImportedItem(field, prefix + text, reason, at=at, retired=retired))


def _may_be_over(text: str, field: str, context: Sequence[str]) -> bool:
    hints = [re.search(_OVER_IN_ENTRY, text), *(re.search(_OVER_IN_HEADING, each) for each in context)]
    return field in ("next_steps", "open_questions", "validated_findings") and any(hints)


def _ends_a_text(block: Block) -> bool:
    return block.kind in ("rule", "other") or bool(re.match(STAMP, block.text))
