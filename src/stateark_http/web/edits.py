"""The owner's changes to a state and its files. Each is one savepoint.

A title never quotes an item: Resume shows titles, and must not repeat what was retired.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve

from stateark_core import Artifact, InvalidInputError, Item, NotFoundError, Rejected, State, Unconfirmed
from stateark_http.language import gettext as _
from stateark_http.web.destinations import question_about
from stateark_http.web.labels import LIST_FIELDS, REJECTED, STEPS, TEXT_FIELDS, field_title
from stateark_http.web.outcome import Outcome
from stateark_http.web.submission import Submission

_ATTENTION = "attention"


def add(sent: Submission) -> Outcome:
    item = Item(_field(sent, LIST_FIELDS), sent.required("text").strip(), sent.optional("reason").strip())
    return sent.save(_in(_("Added an item: %(list)s"), item.field), anchor=item.field, add=_lists([item]))


def reword(sent: Submission) -> Outcome:
    item, text = _item(sent), sent.required("text").strip()
    # A rewording with no reason keeps the old reason, so the page must not say that it was removed.
    reason = sent.required("reason") if item.reason else sent.optional("reason")
    wording = Rejected(text, reason.strip()) if item.field == REJECTED else text
    return sent.save(_in(_("Reworded an item: %(list)s"), item.field), anchor=item.field, reword={item.id: wording})


def confirm(sent: Submission) -> Outcome:
    item, field = _item(sent), _field(sent, LIST_FIELDS + TEXT_FIELDS)
    title = _in(_("Confirmed an item: %(list)s"), field)
    if field in TEXT_FIELDS:
        return sent.save(title, anchor=field, state=_state({field: item.id}))
    return sent.save(title, anchor=_ATTENTION, add=_lists([Item(field, item.id)]))


def retire(sent: Submission) -> Outcome:
    item = _item(sent)
    anchor = _ATTENTION if isinstance(item, Unconfirmed) else item.field
    return sent.save(_("Retired an item"), anchor=anchor, retire={item.id: _reason(sent.optional("reason"))})


def tick(sent: Submission) -> Outcome:
    return sent.save(_("Ticked off a step"), anchor=STEPS, retire={_item(sent).id: _("Done")})


def write(sent: Submission) -> Outcome:
    field, text = _field(sent, TEXT_FIELDS), sent.optional("text")
    old = getattr(sent.place.project.get(sent.base).state, field)
    # A text that only vanishes would come back as an unconfirmed item.
    emptied = {Item(field, old).id: _reason("")} if old.strip() and not text.strip() else {}
    title = _in(_("Edited a text: %(list)s"), field)
    return sent.save(title, anchor=field, state=_state({field: text}), retire=emptied)


def dismiss(sent: Submission) -> Outcome:
    return sent.save(_("Dismissed a warning"), anchor=_ATTENTION, retire={sent.required("warning"): _reason("")})


def review(sent: Submission) -> Outcome:
    """An item's field `verdict-<id>` is `retire`, or the list to confirm it in."""
    fields = sent.form.fields
    verdicts = {name.removeprefix("verdict-"): each for name, each in fields.items() if name.startswith("verdict-")}
    project, versions = sent.place.project, sent.place.versions
    head = versions.tip_of(sent.base)
    seen = {each.item.id for each in project.items(sent.base)}
    # A review marks every older item as checked, so it counts only if the page showed them all.
    is_whole = all(each.item.id in seen for each in project.items(head) if each.item.field not in TEXT_FIELDS)
    outcome = sent.save(
        _("Reviewed the state"),
        reviewed=is_whole,
        retire={id_: _reason(sent.optional(f"reason-{id_}")) for id_, each in verdicts.items() if each == "retire"},
        add=_lists(Item(each, id_) for id_, each in verdicts.items() if each in LIST_FIELDS),
    )
    if is_whole:
        return outcome
    message = _("Your marks are saved, but items came in meanwhile. Look at them, and finish the review again.")
    return evolve(outcome, message=message, page=(sent.place.slug, head, "review"), needs_answer=True)


def replace_file(sent: Submission) -> Outcome:
    name = sent.required("name")
    if len(sent.form.files) != 1:
        raise InvalidInputError(_("Choose one file."))
    if _has_been_uploaded_since(sent):
        return _look_again(sent)
    artifact = Artifact.binary(name, sent.form.files[0].stream)
    files = sent.place.project.get(sent.base).files
    doubt = question_about(sent.form.files[0], name, files, was_named=True, other_project=None)
    outcome = sent.save(_("Replaced %(name)s") % {"name": name}, file=name, artifacts=[artifact])
    # The version before keeps the old file, so the question can come afterwards.
    return evolve(outcome, message=f"{outcome.message} {doubt.text}", needs_answer=True) if doubt else outcome


def remove_file(sent: Submission) -> Outcome:
    name = sent.required("name")
    if _has_been_uploaded_since(sent):
        return _look_again(sent)
    was_pending = any(entry.name == name for entry in sent.place.project.get(sent.base).pending_files)
    title = _("Gave up on %(name)s") if was_pending else _("Removed %(name)s")
    return sent.save(title % {"name": name}, delete=[name])


def state_encoding(sent: Submission) -> Outcome:
    name = sent.required("name")
    artifact = Artifact(name=name, encoding=sent.required("encoding"))
    return sent.save(_("Stated the encoding of %(name)s") % {"name": name}, file=name, artifacts=[artifact])


def _has_been_uploaded_since(sent: Submission) -> bool:
    """An upload changes a version in place, so no merge would notice it. `shown` is the hash that the page had."""
    files = sent.place.project.get(sent.base).files
    return any(each.name == sent.required("name") and (each.sha256 or "") != sent.optional("shown") for each in files)


def _look_again(sent: Submission) -> Outcome:
    message = _("This file was uploaded after the page was loaded, so nothing was changed.")
    page = (sent.place.slug, sent.base, "files", sent.required("name"))
    return Outcome(message, page, needs_answer=True)


def _item(sent: Submission) -> Item:
    wanted = sent.required("item")
    for dated in sent.place.project.items(sent.base):
        if dated.item.id == wanted:
            return dated.item
    raise NotFoundError(_("This version has no such item."))


def _field(sent: Submission, allowed: tuple[str, ...]) -> str:
    if sent.optional("field") not in allowed:
        raise InvalidInputError(_("A state has no such part, so nothing was changed."))
    return sent.optional("field")


def _in(title: str, field: str) -> str:
    return title % {"list": field_title(field)}


def _reason(given: str) -> str:
    return given.strip() or _("The owner's decision")


def _lists(items: Iterable[Item]) -> State:
    lists: dict[str, list[str | Rejected]] = {}
    for item in items:
        value = Rejected(item.text, item.reason) if item.field == REJECTED else str(item)
        lists.setdefault(item.field, []).append(value)
    return _state(lists)


def _state(fields: Mapping[str, Any]) -> State:
    return State(**fields)
