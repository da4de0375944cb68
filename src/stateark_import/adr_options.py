"""Which of a decision record's options were not taken. To call the chosen one rejected is worse than to say nothing."""

import re

from stateark_import.markdown import Note, without_links, words_of
from stateark_import.notes import LONGEST_ITEM, approach_and_reason

# The first sort of list includes the chosen option. The second seldom does.
_OPTIONS = ("considered options", "options considered", "検討した選択肢")
_ALTERNATIVES = ("alternatives", "alternatives considered", "rejected alternatives", "代替案")

_CHOSEN = (
    r"(?i)chosen option\W*?[:：][* ]*(?:[\"“「'`](?P<quoted>.+?)[\"”」'`](?!\w)|(?P<plain>.+?)(?:,| because|\.?$))"
)
_MARKED_AS_CHOSEN = r"(?i)(?<!not )\b(?:chosen|selected)\b|(?<!不)採用|✅"
_LABEL = r"(?i)^\W*(?:option|alternative) \w{1,2}\b\W*"
_DRAWBACK = r"(?i)bad, because (.+?)\.?$"


def other_options(note: Note, decision: str) -> list[tuple[str, str]] | None:
    """The name of each, with what spoke against it. None if the record has options, and that is not sure."""
    section = note.section(_OPTIONS + _ALTERNATIVES)
    if section is None:
        return []
    listed = [each.title for each in section.subsections] or [
        each for block in section.blocks for each in block.entries
    ]
    options = {
        each: approach_and_reason(re.sub(_LABEL, "", each) or each) for each in map(without_links, listed) if each
    }
    names = {entry: words_of(name) for entry, (name, _) in options.items()}
    if stated := re.search(_CHOSEN, decision):
        chosen = _called(words_of(stated["quoted"] or stated["plain"]), names)
    else:
        chosen = [entry for entry in options if re.search(_MARKED_AS_CHOSEN, entry)]
    if words_of(section.title) in _ALTERNATIVES:
        chosen += [entry for entry, name in names.items() if name in words_of(decision)]
    elif len(chosen) != 1:
        return None
    others = [
        (name, _drawbacks(note, entry, name) or remark)
        for entry, (name, remark) in options.items()
        if entry not in chosen
    ]
    return [(name, why if len(why) <= LONGEST_ITEM else "") for name, why in others] if options else None


def _called(wanted: str, names: dict[str, str]) -> list[str]:
    exact = [entry for entry, name in names.items() if wanted in (name, words_of(entry))]
    return exact or [
        entry
        for entry, name in names.items()
        if f" {wanted} " in f" {words_of(entry)} " or f" {name} " in f" {wanted} "
    ]


def _drawbacks(note: Note, entry: str, name: str) -> str:
    """What MADR lists as bad under the option's own heading."""
    own = note.section((words_of(entry), words_of(name)))
    points = (re.match(_DRAWBACK, point) for block in (own.blocks if own else ()) for point in block.entries)
    return "; ".join(point[1] for point in points if point)
