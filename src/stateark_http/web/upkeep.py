"""The owner's actions on whole versions, projects and clients."""

from typing import Literal

from stateark_core import ConflictError, Resolution
from stateark_http.language import gettext as _
from stateark_http.web.outcome import Outcome
from stateark_http.web.submission import SOURCE, Submission

_SIDES: tuple[Literal["ours", "theirs"], ...] = ("ours", "theirs")


def restore(sent: Submission) -> Outcome:
    place, version = sent.place, sent.version("version")
    # A restore is no merge: it would undo a save that the owner has not seen.
    if place.project.get().version != sent.base:
        message = _("Someone saved meanwhile, so nothing was restored. This is what a restore would now change.")
        return Outcome(message, (place.slug, version, "restore"), needs_answer=True)
    result = place.project.restore(version, source_platform=SOURCE)
    return sent.outcome_of(result, _("Restored %(version)s") % {"version": version})


def merge(sent: Submission) -> Outcome:
    """A conflict's field `take-<name>` is the side to take."""
    place, theirs = sent.place, sent.version("theirs")
    branch, target = (place.versions.by_label[label].branch for label in (theirs, sent.base))
    resolutions = [
        Resolution(name.removeprefix("take-"), side)
        for name, chosen in sent.form.fields.items()
        for side in _SIDES
        if name.startswith("take-") and chosen == side
    ]
    # A choice between two copies does not hold for a third that was saved since.
    has_moved = (place.versions.heads[branch], place.versions.heads[target]) != (theirs, sent.base)
    try:
        result = place.project.merge(branch, () if has_moved else resolutions, into=target, source_platform=SOURCE)
    except ConflictError as error:
        message = _("Both sides changed the same files, so nothing is merged yet. Choose a side for each.")
        if has_moved and resolutions:
            message = _("Someone saved meanwhile, so nothing is merged yet. Look again, and choose a side for each.")
        return Outcome(message, (place.slug, theirs, "merge"), needs_answer=True, conflicts=error.names)
    message = _("Merged %(branch)s. Saved as %(version)s.") % {"branch": branch, "version": result.version}
    return Outcome(message, (place.slug,), change=(place.slug, result.version))


def paste(sent: Submission) -> Outcome:
    """The answer names the version that its handoff was of, and is saved from there."""
    imported = sent.store.import_reply(sent.required("text"), name=sent.place.slug)
    if imported.saved is None:
        return Outcome(_("This answer was already saved, so nothing was changed."), (sent.place.slug,))
    return sent.outcome_of(imported.saved, _("Took in the answer"))


def delete_chat(sent: Submission) -> Outcome:
    sent.place.project.chats.delete(sent.required("chat"))
    return Outcome(_("Deleted the chat."), (sent.place.slug, "-", "chats"))


def rename(sent: Submission) -> Outcome:
    renamed = sent.place.project.rename(sent.required("text"))
    return Outcome(_("Renamed to %(name)s.") % {"name": renamed.name}, (renamed.path.name,))


def trash(sent: Submission) -> Outcome:
    name = sent.place.project.name
    sent.place.project.trash()
    return Outcome(_("Moved %(name)s to the trash.") % {"name": name}, ("-", "trash"))


def untrash(sent: Submission) -> Outcome:
    project = sent.store.untrash(sent.required("name"))
    return Outcome(_("Brought back %(name)s.") % {"name": project.name}, (project.path.name,))


def revoke(sent: Submission) -> Outcome:
    token = sent.tokens.revoke(sent.required("name"))
    return Outcome(_("%(name)s no longer has access.") % {"name": token.name}, ("-", "clients"))
