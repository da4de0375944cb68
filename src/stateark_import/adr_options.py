"""Which of a decision record's options were not taken. To call the chosen one rejected is worse than to say nothing."""

import re

from attrs import frozen

from stateark_import.markdown import Note, Section, without_links, words_of
from stateark_import.notes import LONGEST_ITEM, approach_and_reason

# Headings of two sorts of list. The first sort includes the chosen option; the second seldom does.
_OPTIONS = ("considered options", "options considered", "検討した選択肢")
_ALTERNATIVES = ("alternatives", "alternatives considered", "rejected alternatives", "代替案")

_CHOSEN = (
    r"(?i)chosen option\W*?[:：][* ]*(?:[\"“「'`](?P<quoted>.+?)[\"”」'`](?!\w)|(?P<plain>.+?)(?:,| because|\.?$))"
)
# A mark stands by itself. The same word in "採用しない" or "only selected rows" is no more than a hint.
_MARK = r"(?i)(?:[(（\[【]|\s[-–—])[ *✅]*(?:chosen|selected|採用)[ *]*(?:[)）\]】]|$)|^[ *]*✅|✅[ *]*$"
_HINT = r"(?i)(?<!not )\b(?:chosen|selected|accepted|recommended)\b|(?<!不)採用"
_REFUSAL = r"(?i)[(\[](?:rejected|not chosen)[)\]]|\b(?:rejected|not chosen) because|why rejected|不採用"
# Japanese has no spaces, so there a word is a run of katakana or of kanji.
_WORD = r"[a-z\d]{3,}|[ァ-ー]{2,}|[一-鿿]{2,}"
_LABEL = r"(?i)^\W*(?:option|alternative) \w{1,2}\b\W*"
_SHORT_LABEL = r"^\W*(?:(?i:option|alternative)|選択肢|案)? ?([A-Z\d])(?![A-Za-z\d])"
_DRAWBACK = r"(?i)bad, because (.+?)\.?$"


@frozen
class Options:
    """`rejected` has each name with what spoke against it. Unless `all_sure`, some are left to the model."""

    chosen: str = ""
    rejected: tuple[tuple[str, str], ...] = ()
    all_sure: bool = True


def options_of(note: Note, decision: str, in_full: Section | None) -> Options:
    """`decision` is as its item states it, and `in_full` the section that it comes from."""
    section = note.section(_OPTIONS + _ALTERNATIVES)
    if section is None:
        return Options()
    listed = {without_links(each.title): _text_of(each) for each in section.subsections} or {
        without_links(each): each for block in section.blocks for each in block.entries
    }
    options = {each: approach_and_reason(re.sub(_LABEL, "", each) or each) for each in listed if each}
    if stated := re.search(_CHOSEN, decision):
        names = {entry: words_of(name) for entry, (name, _) in options.items()}
        chosen = _called(words_of(stated["quoted"] or stated["plain"]), names)
    else:
        chosen = [entry for entry in options if re.search(_MARK, entry)]
    others = [entry for entry in options if entry not in chosen]
    doubted = set() if len(chosen) == 1 else set(others)
    if words_of(section.title) in _ALTERNATIVES and in_full:
        said = f"{decision} {_text_of(in_full, without=section)}"
        doubted = {each for each in others if _may_be_taken(each, options[each][0], listed[each], said)}
    refused = {each for each in others if re.search(_REFUSAL, listed[each]) and not re.search(_HINT, listed[each])}
    sure = [each for each in others if each in refused or each not in doubted]
    reasons = ((options[each][0], _drawbacks(note, each, options[each][0]) or options[each][1]) for each in sure)
    return Options(
        re.sub(_MARK, "", options[chosen[0]][0]).strip() if len(chosen) == 1 else "",
        tuple((name, why if len(why) <= LONGEST_ITEM else "") for name, why in reasons),
        all_sure=bool(options) and sure == others,
    )


def _text_of(section: Section, without: Section | None = None) -> str:
    inner = (_text_of(each, without) for each in section.subsections if each is not without)
    return " ".join([section.title, *(block.text or " ".join(block.entries) for block in section.blocks), *inner])


def _may_be_taken(entry: str, name: str, text: str, decision: str) -> bool:
    """Whether its own `text` hints so, or the decision has its label or any word of its name."""
    label = re.match(_SHORT_LABEL, entry)
    words = words_of(decision)
    return bool(
        re.search(_HINT, text)
        or (label and re.search(rf"(?<![A-Za-z\d]){label[1]}(?![A-Za-z\d])", decision))
        or any(word in words for word in re.findall(_WORD, words_of(name)) or [words_of(name)])
    )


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
