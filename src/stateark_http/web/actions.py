"""The one door through which the viewer writes: it checks the form, acts once, and redirects."""

from collections.abc import Callable, Mapping

import falcon
from falcon import Request, Response

from stateark_core import Store
from stateark_http.access import csrf
from stateark_http.access.once import Once
from stateark_http.access.tokens import Tokens
from stateark_http.language import gettext as _
from stateark_http.site import Site
from stateark_http.web import edits, upkeep
from stateark_http.web.form import action_form
from stateark_http.web.outcome import Outcome
from stateark_http.web.pages import Pages
from stateark_http.web.submission import Submission

_TYPED = ("text", "reason")
_ACTIONS: Mapping[str, Callable[[Submission], Outcome]] = {
    "add": edits.add,
    "reword": edits.reword,
    "confirm": edits.confirm,
    "retire": edits.retire,
    "tick": edits.tick,
    "write": edits.write,
    "dismiss": edits.dismiss,
    "review": edits.review,
    "replace-file": edits.replace_file,
    "remove-file": edits.remove_file,
    "state-encoding": edits.state_encoding,
    "restore": upkeep.restore,
    "merge": upkeep.merge,
    "paste": upkeep.paste,
    "delete-chat": upkeep.delete_chat,
    "rename": upkeep.rename,
    "trash": upkeep.trash,
    "untrash": upkeep.untrash,
    "revoke": upkeep.revoke,
}


class Actions:
    def __init__(self, store: Store, site: Site, pages: Pages, tokens: Tokens) -> None:
        # A file that the owner hands over has the limit of an upload, not that of a model's call.
        self._store = store.with_settings(max_artifact_bytes=store.settings.max_upload_bytes)
        self._site = site
        self._pages = pages
        self._tokens = tokens
        self._once: Once[Outcome] = Once()

    def on_post(self, req: Request, resp: Response, action: str) -> None:
        if action not in _ACTIONS:
            raise falcon.HTTPRouteNotFound
        with action_form(req, self._store.settings.max_upload_bytes) as form:
            # Should the action fail, the error page hands these back.
            req.context.typed = [text for name, text in form.fields.items() if text and name.startswith(_TYPED)]
            if not csrf.is_good(self._site.key, form.fields.get("csrf", "")):
                raise falcon.HTTPBadRequest(
                    description=_("The page had expired, so nothing was changed. Load it again.")
                )
            submission = Submission(self._store, self._tokens, form)
            outcome = self._once.run((action, form.digest()), lambda: _ACTIONS[action](submission))
        raise falcon.HTTPSeeOther(self._pages.address_of(req, outcome))
