"""The pages about the past: of one item, of one file, and of all that was retired."""

import falcon
from falcon import Request, Response

from stateark_core import Item, Savepoint
from stateark_http.language import gettext as _
from stateark_http.web.labels import REJECTED
from stateark_http.web.paging import rows_shown
from stateark_http.web.place import ProjectPages
from stateark_http.web.stories import file_story, item_story, listed_items, retired_items, retirements


class HistoryPages(ProjectPages):
    def on_get_item(self, req: Request, resp: Response, slug: str, version: str, item_id: str) -> None:
        place = self._place(req, slug)
        savepoint = place.project.get(version)
        item = ({each.id: each for each in retired_items(savepoint)} | _held_in(savepoint)).get(item_id)
        if item is None:
            raise falcon.HTTPNotFound(description=_("This version has no such item."))
        events = item_story(place.versions, savepoint.version, item)
        tip = place.project.get(place.versions.tip_of(savepoint.version))
        # Actions start from the newest version, so the page says what the item is there.
        earlier, in_tip = place.versions.ancestors(savepoint.version), _held_in(tip)
        later = [event.item for event in reversed(events) if event.version not in earlier and not event.is_end]
        now = next((in_tip[each.id] for each in (item, *later) if each.id in in_tip), None)
        # The record of a retired approach lacks why it was rejected. The earlier events have that.
        last = next(iter(later or [event.item for event in events if event.item.id == item.id][-1:]), item)
        self._show(
            req,
            resp,
            place,
            "item.html",
            item=now or last,
            is_held=now is not None,
            events=events[::-1],
            version=tip.version,
        )

    def on_get_retired(self, req: Request, resp: Response, slug: str) -> None:
        place = self._place(req, slug)
        latest = place.project.get()
        items, retired = place.project.items(latest.version), retirements(place.versions)
        page, rejected = rows_shown(req, len(retired)), set(listed_items(latest, [REJECTED]))
        self._show(
            req,
            resp,
            place,
            "retired.html",
            version=latest.version,
            rejected=[each for each in items if each.item in rejected],
            retired=page.of(retired),
            total=len(retired),
            held={each.item.id for each in items},
            page=page,
        )

    def on_get_file(self, req: Request, resp: Response, slug: str, version: str, name: str) -> None:
        place = self._place(req, slug)
        label = place.project.get(version).version
        events = file_story(place.versions, place.versions.tip_of(label), name)[::-1]
        if not events:
            raise falcon.HTTPNotFound(description=_("No version has a file of this name."))
        page = rows_shown(req, len(events))
        self._show(req, resp, place, "file_history.html", version=label, file=name, events=page.of(events), page=page)


def _held_in(savepoint: Savepoint) -> dict[str, Item]:
    return {item.id: item for item in (*savepoint.unconfirmed, *listed_items(savepoint))}
