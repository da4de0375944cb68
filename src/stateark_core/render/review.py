"""A review as text."""

from collections.abc import Mapping, Sequence

from stateark_core.model.results import DatedItem
from stateark_core.model.savepoint import Savepoint
from stateark_core.model.state import TEXT_FIELDS, Unconfirmed, item_label
from stateark_core.model.text import byte_length, clip, one_line
from stateark_core.render.folding import bullet
from stateark_core.render.pages import paginate
from stateark_core.render.savepoint import FIELD_TITLES, age_of

_PAGE_FRAME_BYTES = 100
_TASK = """\
Judge every line, then answer with one savepoint: base_version={version}, reviewed: true.
Retire by id, with the reason, whatever is outdated, done, answered or said twice. Of two that disagree, the newer \
wins unless you know better. Add an unconfirmed item's id if it holds, and rewrite a text that no longer does. \
Ask the user where you cannot tell.
"""


def review_pages(
    project: str,
    savepoint: Savepoint,
    dated: Sequence[DatedItem],
    groups: Sequence[Sequence[DatedItem]],
    marks: Mapping[DatedItem, str],
    budget: int,
) -> list[str]:
    """`marks` say which items name a file that is gone."""
    grouped = {each for group in groups for each in group}
    alone = [each for each in dated if each not in grouped and each not in marks]
    doubts = [each for each in alone if isinstance(each.item, Unconfirmed)]
    current = [each for each in alone if not isinstance(each.item, Unconfirmed)]

    def lines(*fields: str) -> str:
        return "".join(_line(each) for field in fields for each in current if each.item.field == field)

    asked_about = ("next_steps", "open_questions", *TEXT_FIELDS)
    sections = {
        "These name files that are gone: reword or retire each": "".join(_line(*pair) for pair in marks.items()),
        "Related items, oldest first in each group: do they agree?": "\n".join("".join(map(_line, g)) for g in groups),
        "Next steps: which are done?": lines("next_steps"),
        "Open questions: which are answered?": lines("open_questions"),
        "Texts: are they still true?": lines(*TEXT_FIELDS),
        "Unconfirmed: add or retire each": "".join(map(_line, doubts)),
        "Other items: do they still hold?": lines(*(field for field in FIELD_TITLES if field not in asked_about)),
    }
    task = _TASK.format(version=savepoint.version) if dated else "The state is empty, so there is nothing to judge.\n"
    text = f"# Review of {clip(one_line(project), 60)} {savepoint.version}\n{task}"
    text += "".join(f"\n## {title}\n{body}" for title, body in sections.items() if body)
    if byte_length(text) <= budget:
        return [text]
    pages = paginate(text, budget - _PAGE_FRAME_BYTES, limit_lines=True)
    onward = [f" Read page={number} before you answer." for number in range(2, len(pages) + 1)] + [""]
    return [f"{page}\n(Page {number} of {len(pages)}.{onward[number - 1]})\n" for number, page in enumerate(pages, 1)]


def _line(dated: DatedItem, mark: str = "") -> str:
    item, age = dated.item, "; ".join(filter(None, [age_of(dated), mark]))
    if item.field in TEXT_FIELDS and not isinstance(item, Unconfirmed):
        return bullet(f"{item.field} ({age}): {item}")
    kind = f"unconfirmed {item_label(item.field)}" if isinstance(item, Unconfirmed) else item_label(item.field)
    return bullet(f"[{item.id}] ({kind}) {item} ({age})")
