"""A form that the owner sent, and the project and version that its page showed."""

import functools
from typing import Any

from stateark_core import InvalidInputError, NotFoundError, SaveResult, Store
from stateark_http.access.tokens import Tokens
from stateark_http.language import gettext as _
from stateark_http.web.form import Form
from stateark_http.web.outcome import Outcome
from stateark_http.web.place import Place
from stateark_http.web.versions import MAIN

# The core treats a save from this source as a correction: unsaved chats and drift stay as they were.
SOURCE = "owner"
# These are about this very action, and may say that a part of it was not done.
_OF_THE_ACTION = ("edit_failed", "input_problem")


class Submission:
    def __init__(self, store: Store, tokens: Tokens, form: Form) -> None:
        self.store = store
        self.tokens = tokens
        self.form = form

    def optional(self, name: str) -> str:
        return self.form.fields.get(name, "")

    def required(self, name: str) -> str:
        if not self.optional(name).strip():
            raise InvalidInputError(_("A field that is needed was empty, so nothing was changed."))
        return self.optional(name)

    @functools.cached_property
    def place(self) -> Place:
        """The project may have been renamed since. It is the right one if it has the version that the page showed."""
        place = Place.of(self.store.find(self.required("project")))
        if not place.versions.with_identity(self.required("base")):
            raise NotFoundError(_("The project of that page is no longer at this address, so nothing was changed."))
        return place

    @functools.cached_property
    def base(self) -> str:
        return self.version("base")

    def version(self, field: str) -> str:
        info = self.place.versions.with_identity(self.required(field))
        if info is None:
            raise NotFoundError(_("That version no longer exists, so nothing was changed."))
        return info.version

    def save(self, title: str, *, anchor: str = "", file: str | None = None, **changes: Any) -> Outcome:
        """An ordinary savepoint from the version on the page, with `changes` as for `Project.save`."""
        project, info = self.place.project, self.place.versions.by_label[self.base]
        # A click must not carry to the mirror what a chat was told to keep on this machine.
        may_travel = all(project.get(each).sync_to_cloud for each in (self.base, info.merges_into or info.branch))
        result = project.save(base=self.base, title=title, source_platform=SOURCE, sync_to_cloud=may_travel, **changes)
        return self.outcome_of(result, title, anchor=anchor, file=file)

    def outcome_of(self, result: SaveResult, title: str, *, anchor: str = "", file: str | None = None) -> Outcome:
        slug, savepoint = self.place.slug, result.savepoint
        if result.conflicts:
            message = _("Someone changed the same file meanwhile. Your change is saved on a branch: choose a side.")
            names = [conflict.name for conflict in result.conflicts]
            return Outcome(message, (slug, savepoint.version, "merge"), needs_answer=True, conflicts=names)
        page = (slug,) if savepoint.branch == MAIN else (slug, savepoint.version)
        message = _("%(title)s. Saved as %(version)s.")
        if result.next_base != savepoint.version:
            message = _("%(title)s. Saved as %(version)s, together with what was saved meanwhile.")
        problems = [finding for finding in result.warnings if finding.code in _OF_THE_ACTION]
        if problems:
            message = _("Saved as %(version)s, with something to check:")
        return Outcome(
            message % {"title": title, "version": savepoint.version},
            (slug, savepoint.version, "files", file) if file else page,
            "" if problems else anchor,
            needs_answer=bool(problems),
            warnings=problems,
            change=(slug, savepoint.version),
        )
